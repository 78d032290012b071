//! The evaluator's tests, in one binary so that it links once.

#![cfg(test)]

mod examples;
mod generate;
mod interpreter;
mod properties;
mod support;
