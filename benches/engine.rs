//! The cost of deciding and of compiling, on every workload.
//!
//! `cargo bench -p policy-cli --bench engine [FILTER]`

#![expect(clippy::expect_used, reason = "timing a workload that fails would mislead")]

mod adapter;
mod workloads;

use std::cell::LazyCell;
use std::hint::black_box;
use std::time::Duration;

use criterion::{Bencher, Criterion, SamplingMode};
use policy_eval::Policy;
use serde_json::Value;

use adapter::policy_text;
use workloads::Workload;
use workloads::request::Request;

/// Enough to spill out of the cache: a thousand requests would flatter any engine.
const REQUESTS: usize = 65_536;

fn main() {
    let mut criterion = Criterion::default()
        .warm_up_time(Duration::from_millis(250))
        .measurement_time(Duration::from_secs(1))
        .sample_size(30)
        .nresamples(10_000)
        .configure_from_args();
    for workload in Workload::all() {
        decide(&mut criterion, workload);
    }
    parse_and_compile(&mut criterion);
    criterion.final_summary();
}

fn decide(criterion: &mut Criterion, workload: Workload) {
    // Lazy, so that a filtered run builds only what it measures.
    let policy = LazyCell::new(|| compile(&policy_text(workload)));
    let structs = LazyCell::new(|| workload.requests(REQUESTS));
    let values = LazyCell::new(|| Vec::from_iter(structs.iter().map(Request::to_json)));
    let texts = LazyCell::new(|| Vec::from_iter(values.iter().map(Value::to_string)));

    // Criterion calls a benchmark once a sample. The position outlives those calls, or every
    // sample would replay the same first few requests.
    let next = &mut 0;
    let mut group = criterion.benchmark_group(format!("decide/{}", workload.name()));
    group.bench_function("struct", |bencher| {
        let policy = &*policy;
        cycle(bencher, &structs, next, |request| policy.decide(request));
    });
    group.bench_function("value", |bencher| {
        let policy = &*policy;
        cycle(bencher, &values, next, |value| policy.decide_value(value).expect("a request"));
    });
    group.bench_function("json", |bencher| {
        let policy = &*policy;
        cycle(bencher, &texts, next, |text| policy.decide_json(text).expect("a request"));
    });
    // The yardstick for `json`: parsing the same text, and deciding nothing.
    group.bench_function("serde_parse_only", |bencher| {
        cycle(bencher, &texts, next, |text| serde_json::from_str::<Value>(text).expect("JSON"));
    });
    group.finish();
}

fn cycle<I, O>(bencher: &mut Bencher<'_>, inputs: &[I], next: &mut usize, run: impl Fn(&I) -> O) {
    bencher.iter(|| {
        *next = (*next + 1) % REQUESTS;
        run(black_box(inputs.get(*next).expect("REQUESTS inputs")))
    });
}

fn parse_and_compile(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("compile");
    group.sample_size(10).sampling_mode(SamplingMode::Flat);
    for workload in Workload::all().chain([Workload::Spread(100_000)]) {
        let text = LazyCell::new(|| policy_text(workload));
        group.bench_function(workload.name(), |bencher| {
            let text = text.as_str();
            bencher.iter_with_large_drop(|| compile(black_box(text)));
        });
    }
    group.finish();
}

fn compile(text: &str) -> Policy {
    Policy::compile("workload.policy", text).expect("a valid policy")
}
