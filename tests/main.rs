//! Tests of the `gavel` binary, the example policies and the benchmark workloads.

#![cfg(test)]

#[path = "../benches/adapter.rs"]
mod adapter;
#[path = "../benches/workloads/mod.rs"]
mod workloads;

mod allocations;
mod cli;
mod desk;
#[cfg(unix)]
mod docs;
#[cfg(unix)]
mod hooks;
mod policies;
#[cfg(unix)]
mod proxy;
#[cfg(unix)]
mod serve;
mod wrap;
