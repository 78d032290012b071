//! Tests of the `gavel` binary, the example policies and the benchmark workloads.

#![cfg(test)]

#[path = "../benches/adapter.rs"]
mod adapter;
#[path = "../benches/workloads/mod.rs"]
mod workloads;

mod allocations;
mod cli;
mod policies;
mod wrap;
