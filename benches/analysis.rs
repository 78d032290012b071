//! The cost of `check` and `diff` from policy text, at two sizes, and the ratio between them.
//!
//! `cargo bench -p policy-eval --bench analysis [FILTER]`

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

/// Policies that are hard to analyse, each before and after a change to all of its statements.
type Hard = fn(usize, usize) -> String;
const HARD: [(&str, Hard); 5] = [
    ("ranges", |size, shift| {
        let mut random = Rng::with_seed(7);
        lines(size, |at| {
            let verdict = ["allow", "ask", "deny"].get((at + shift) % 3).unwrap_or(&"deny");
            let [x, y] = ["x", "y"].map(|key| {
                let low = random.usize(..1000);
                format!("args.{key} >= {low} and args.{key} < {}", low + random.usize(1..500))
            });
            format!("{verdict} a where {x} and {y}")
        })
    }),
    ("limits", |size, shift| {
        "allow a\n".to_owned()
            + &lines(size, |at| format!("limit a where user = u{at} to {}", 5 + shift))
    }),
    ("defaults", |size, shift| {
        lines(size, |at| {
            format!("default {} for s{at}.*", if shift == 0 { "ask" } else { "allow" })
        })
    }),
    ("shared list", |size, shift| {
        let users = (0..size + shift).map(|at| format!("u{at}")).collect::<Vec<_>>().join(", ");
        format!("let users = [{users}]\n")
            + &lines(size, |at| format!("allow a{at} where user in $users"))
    }),
    ("shared paths", |size, shift| {
        let paths =
            (0..size + shift).map(|at| format!("\"/p{at}\"")).collect::<Vec<_>>().join(", ");
        format!("let paths = [{paths}]\n")
            + &lines(size, |at| format!("allow a{at} where args.p under $paths"))
    }),
];

fn lines(count: usize, line: impl FnMut(usize) -> String) -> String {
    (0..count).map(line).collect::<Vec<_>>().join("\n")
}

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
    let row = |name: String, job: &dyn Fn(usize) -> Measure| {
        if name.contains(&filter) {
            let [small, large] = SIZES.map(job);
            let ratio = large.time.div_duration_f64(small.time);
            println!("{name:<28}{}{}{ratio:>7.1}", small.cells(), large.cells());
        }
    };
    for (shape_name, shape) in SHAPES {
        for (job_name, job) in JOBS {
            row(format!("{shape_name}/{job_name}"), &|size| job(&policy_text(shape(size)), size));
        }
    }
    for (name, text) in HARD {
        row(format!("{name}/check"), &|size| time_check(&text(size, 0)));
        row(format!("{name}/diff"), &|size| time_pair(&text(size, 0), &text(size, 1)));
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
    time_pair(old, &change_verdicts(old, changed))
}

fn time_pair(old: &str, new: &str) -> Measure {
    let compile =
        |text| Policy::builder().host_enforces_limits().layer("bench.policy", text).build();
    Measure::fastest(|| {
        let [old, new] = [old, new].map(|text| compile(text).expect("it compiles"));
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
