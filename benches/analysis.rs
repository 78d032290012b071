//! The cost of `check` and `diff` from policy text, at two sizes, and the ratio between them.
//!
//! `cargo bench -p policy-cli --bench analysis [FILTER]`

#![expect(clippy::expect_used, reason = "timing a workload that fails would mislead")]

mod adapter;
#[expect(dead_code, reason = "only the rules are needed, not the requests")]
mod workloads;

use std::env;
use std::time::{Duration, Instant};

use fastrand::Rng;
use policy_eval::tooling::{Catalogs, check, diff};
use policy_eval::{Policy, Severity};

use adapter::policy_text;
use workloads::Workload;

const SIZES: [usize; 2] = [1_000, 10_000];
const RUNS: usize = 3;

type Shape = fn(usize) -> Workload;
const SHAPES: [(&str, Shape); 3] = [
    ("spread", Workload::Spread),
    ("crowded", Workload::Crowded),
    ("patterns", Workload::Patterns),
];

type Job = fn(&str, usize) -> Measure;
const JOBS: [(&str, Job); 4] = [
    ("check", |text, _| time_check(text)),
    ("diff, 3 changed", |text, _| time_diff(text, 3)),
    ("diff, 1% changed", |text, size| time_diff(text, size / 100)),
    ("diff, all changed", time_diff),
];

/// The counts stand beside the time, since giving up is quick.
struct Measure {
    time: Duration,
    found: usize,
    undecided: usize,
}

fn main() {
    let filter = env::args().skip(1).find(|it| !it.starts_with('-')).unwrap_or_default();
    let heads = SIZES
        .map(|size| format!("{:>14}{:>7}{:>10}", format!("{size} rules"), "found", "undecided"));
    println!("{:<28}{}{:>7}", format!("fastest of {RUNS} runs"), heads.concat(), "ratio");
    for (shape_name, shape) in SHAPES {
        for (job_name, job) in JOBS {
            let name = format!("{shape_name}/{job_name}");
            if name.contains(&filter) {
                let [small, large] = SIZES.map(|size| job(&policy_text(shape(size)), size));
                let ratio = large.time.div_duration_f64(small.time);
                println!("{name:<28}{}{}{ratio:>7.1}", small.cells(), large.cells());
            }
        }
    }
}

fn time_check(text: &str) -> Measure {
    Measure::fastest(|| {
        let findings = check("bench.policy", text, &Catalogs::default());
        assert!(findings.diagnostics.iter().all(|it| it.severity() == Severity::Warning));
        (findings.diagnostics.len(), findings.undecided.len())
    })
}

fn time_diff(old: &str, changed: usize) -> Measure {
    let new = change_verdicts(old, changed);
    Measure::fastest(|| {
        let [old, new] =
            [old, &new].map(|text| Policy::compile("bench.policy", text).expect("it compiles"));
        let diff = diff(&old, &new);
        (diff.changes.len(), diff.undecided.len())
    })
}

/// Gives another verdict to `count` rules, the same ones on every run.
fn change_verdicts(text: &str, count: usize) -> String {
    let mut lines: Vec<_> = text.lines().map(str::to_owned).collect();
    for line in Rng::with_seed(7).choose_multiple(&mut lines, count) {
        *line = match line.split_once(' ').expect("a rule has an action") {
            ("allow", rest) => format!("ask {rest}"),
            ("ask", rest) => format!("deny {rest}"),
            (_, rest) => format!("allow {rest}"),
        };
    }
    lines.join("\n")
}

impl Measure {
    fn fastest(work: impl Fn() -> (usize, usize)) -> Self {
        let run = |_| {
            let start = Instant::now();
            let (found, undecided) = work();
            Self { time: start.elapsed(), found, undecided }
        };
        (0..RUNS).map(run).min_by_key(|it| it.time).expect("there is a run")
    }

    fn cells(&self) -> String {
        let milliseconds = self.time.as_secs_f64() * 1e3;
        format!("{milliseconds:>11.1} ms{:>7}{:>10}", self.found, self.undecided)
    }
}
