//! The targets that are not about one decision beside a peer's: text, compiling and threads.

use std::hint::black_box;
use std::io::{self, Write};
use std::process::{Command, Stdio};
use std::{env, fs, thread};

use serde_json::Value;

use crate::Fallible;
use crate::adapter::policy_text;
use crate::engines::compile_gavel;
use crate::targets::{Goal, Target};
use crate::timing::{REQUESTS, ROUNDS, batch_median, median, nanoseconds};
use crate::workloads::Workload;

/// Makes this program the child that `peak_memory` starts.
pub(crate) const MEMORY_FLAG: &str = "--peak-memory";

/// The median of each of two measures, taken in turn.
fn interleaved(first: impl Fn() -> f64, second: impl Fn() -> f64) -> (f64, f64) {
    let (firsts, seconds): (Vec<_>, Vec<_>) = (0..ROUNDS).map(|_| (first(), second())).unzip();
    (median(firsts), median(seconds))
}

pub(crate) fn json_text() -> Fallible<Target> {
    let policy = compile_gavel(&policy_text(Workload::Real))?;
    let requests = Workload::Real.requests(4 * REQUESTS);
    let texts = requests.iter().map(|request| request.to_json().to_string());
    let texts = Vec::from_iter(texts.filter(|text| text.len().abs_diff(200) <= 25).take(REQUESTS));
    for text in &texts {
        let _ = policy.decide_json(text)?;
    }
    let (gavel, serde) = interleaved(
        || batch_median(&texts, |text| policy.decide_json(text)),
        || batch_median(&texts, |text| serde_json::from_str::<Value>(text)),
    );
    let bytes = texts.iter().map(String::len).sum::<usize>() / texts.len().max(1);
    let detail =
        format!("{serde:.0} ÷ {gavel:.0} ns; {} real calls, mean {bytes} bytes", texts.len());
    let measure = "`serde_json` text to `Value` ÷ gavel text to verdict";
    Ok(Target::new(measure, Goal::TimesAtLeast(1.0), serde / gavel, detail))
}

pub(crate) fn compile(only_fast: bool) -> Fallible<Vec<Target>> {
    let usual = Workload::Spread(10_000);
    let (small, large) = (policy_text(usual), policy_text(Workload::Spread(100_000)));
    compile_gavel(&small)?;
    compile_gavel(&large)?;
    let time = |text: &str| nanoseconds(|| compile_gavel(text)) / 1e6;
    let ratio = |measure, goal, (over, under): (f64, f64), unit| {
        Target::new(measure, goal, over / under, format!("{over:.1} ÷ {under:.1} {unit}"))
    };

    let mut targets = Vec::new();
    #[cfg(feature = "slow-peers")]
    if !only_fast && let crate::workloads::Rules::Generated(rules) = usual.rules() {
        use cedar_policy::PolicySet;

        let text = crate::engines::cedar::policy_text(&rules);
        text.parse::<PolicySet>()?;
        let cedar = || nanoseconds(|| text.parse::<PolicySet>().ok()) / 1e6;
        let times = interleaved(cedar, || time(&small));
        targets.push(ratio(
            "Compile 10,000 rules: Cedar ÷ gavel",
            Goal::TimesAtLeast(5.0),
            times,
            "ms",
        ));
    }
    let linear = Goal::TimesAtMost(12.0);
    let times = interleaved(|| time(&large), || time(&small));
    targets.push(ratio("Compile time: 100,000 rules ÷ 10,000", linear, times, "ms"));
    if cfg!(target_os = "linux") {
        let peaks = (peak_memory(&large)?, peak_memory(&small)?);
        targets.push(ratio("Compile peak memory: 100,000 rules ÷ 10,000", linear, peaks, "MiB"));
    } else {
        eprintln!("memory is measured only on Linux");
    }
    Ok(targets)
}

/// Uses a fresh process, since this one would reuse memory that it has freed.
fn peak_memory(text: &str) -> Fallible<f64> {
    let mut command = Command::new(env::current_exe()?);
    let mut child =
        command.arg(MEMORY_FLAG).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    child.stdin.take().ok_or("no pipe to the child")?.write_all(text.as_bytes())?;
    Ok(String::from_utf8(child.wait_with_output()?.stdout)?.trim().parse()?)
}

/// Prints how far compiling standard input raises resident memory, in MiB.
pub(crate) fn print_peak_memory() -> Fallible<()> {
    let text = io::read_to_string(io::stdin())?;
    let before = status_mebibytes("VmRSS:")?;
    let _policy = compile_gavel(&text)?;
    println!("{}", status_mebibytes("VmHWM:")? - before);
    Ok(())
}

fn status_mebibytes(field: &str) -> Fallible<f64> {
    let status = fs::read_to_string("/proc/self/status")?;
    let line =
        status.lines().find_map(|line| line.strip_prefix(field)).ok_or("no memory figure")?;
    Ok(line.trim_end_matches("kB").trim().parse::<f64>()? / 1024.0)
}

pub(crate) fn threads() -> Fallible<Target> {
    const PASSES: usize = 16;
    let workload = Workload::Spread(1_000);
    let policy = compile_gavel(&policy_text(workload))?;
    let requests = workload.requests(REQUESTS);
    let work = || {
        for request in requests.iter().cycle().take(PASSES * REQUESTS) {
            let _ = black_box(policy.decide(black_box(request)));
        }
    };
    let millions_a_second = |threads: usize| {
        let elapsed = nanoseconds(|| {
            thread::scope(|scope| {
                for _ in 0..threads {
                    scope.spawn(work);
                }
            });
        });
        (threads * PASSES * REQUESTS) as f64 / elapsed * 1e3
    };
    let (two, one) = interleaved(|| millions_a_second(2), || millions_a_second(1));
    let detail = format!("{two:.1} ÷ {one:.1} million a second, {}", workload.name());
    Ok(Target::new("Decisions: two threads ÷ one", Goal::TimesAtLeast(1.8), two / one, detail))
}
