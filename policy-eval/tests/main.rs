//! The evaluator's tests, in one binary so that it links once.

#![cfg(test)]

mod analysis;
mod examples;
mod generate;
mod interpreter;
mod lints;
mod properties;
mod support;
