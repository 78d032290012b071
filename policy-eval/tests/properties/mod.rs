//! Seeded properties. `PROPTEST_CASES` sets how many policies each one tries, and
//! `PROPTEST_RNG_SEED` which.

mod agreement;
mod laws;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestCaseResult, TestError, TestRunner};
use serde_json::Value;

use crate::generate;

/// Each layer's statements.
type Layers = Vec<Vec<String>>;

/// Compiling costs more than deciding, so each policy meets many requests.
const REQUESTS: std::ops::Range<usize> = 1..50;

fn varied_cases() -> impl Strategy<Value = (Layers, Vec<Value>)> {
    let layers = prop_oneof![2 => vec(generate::varied(), 1), 1 => vec(generate::varied(), 2..4)];
    (layers, vec(generate::request(), REQUESTS))
}

fn crowded_cases() -> impl Strategy<Value = (Layers, Vec<Value>)> {
    let layers = prop_oneof![5 => vec(generate::crowded(), 1), 1 => vec(generate::crowded(), 2)];
    (layers, vec(generate::crowded_request(), REQUESTS))
}

fn all_cases() -> impl Strategy<Value = (Layers, Vec<Value>)> {
    prop_oneof![varied_cases(), crowded_cases(), cases_with_additions()]
}

fn cases_with_additions() -> impl Strategy<Value = (Layers, Vec<Value>)> {
    let layer =
        prop_oneof![generate::varied_with_additions(), generate::crowded_with_additions(5..25)];
    (vec(layer, 1), vec(generate::crowded_request(), REQUESTS))
}

fn texts(layers: &[Vec<String>]) -> Vec<String> {
    layers.iter().map(|statements| statements.join("\n")).collect()
}

/// Tries at least `cases` inputs.
pub(crate) fn check<S: Strategy>(
    cases: u32,
    inputs: S,
    property: impl Fn(S::Value) -> TestCaseResult,
) {
    let mut config =
        Config { failure_persistence: None, max_shrink_iters: 4000, ..Config::default() };
    let raised = std::env::var_os("PROPTEST_CASES").is_some();
    config.cases = if raised { config.cases.max(cases) } else { cases };
    if config.rng_seed == RngSeed::Random {
        config.rng_seed = RngSeed::Fixed(1);
    }
    let seed = config.rng_seed;
    match TestRunner::new(config).run(&inputs, property) {
        Ok(()) => {}
        // The reason holds the policy and the one request that matters.
        Err(TestError::Fail(reason, _) | TestError::Abort(reason)) => panic!("{seed:?}: {reason}"),
    }
}
