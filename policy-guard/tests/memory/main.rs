//! Peak memory. Each case has a process of its own, since an allocator keeps what was freed.

#![cfg(target_os = "linux")]
#![expect(clippy::unwrap_used, reason = "test helpers fail by panicking")]

use std::{env, iter, process::Command};

use policy_guard::{Guard, Invocation, Mode, Policy};

const CASE: &str = "GAVEL_MEMORY_CASE";
const TEST: &str = "a_large_call_that_is_denied_or_observed_takes_little";

fn peak_mebibytes() -> u64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
    line.trim_end_matches("kB").trim().parse::<u64>().unwrap() >> 10
}

/// About 4 MB.
fn text(case: &str) -> String {
    let list =
        |item, count| [r#"{"a":["#].into_iter().chain(iter::repeat_n(item, count)).chain(["0]}"]);
    match case {
        "zeros" => list("0,", 2_000_000).collect(),
        "keys" => {
            let keys = (0..400_000).map(|n| format!(r#""{n:x}":0,"#));
            iter::once("{".into()).chain(keys).chain([r#""z":0}"#.into()]).collect()
        }
        _ => list(r#"{"a":1},"#, 500_000).collect(),
    }
}

#[tokio::test]
async fn a_large_call_that_is_denied_or_observed_takes_little() {
    let Ok(case) = env::var(CASE) else {
        for case in ["zeros", "keys", "objects", "observed"] {
            let mut child = Command::new(env::current_exe().unwrap());
            let output = child.args([TEST, "--nocapture"]).env(CASE, case).output().unwrap();
            let report = String::from_utf8_lossy(&output.stderr);
            let peak: u64 = report.trim().parse().expect(&report);
            println!("{case}: {peak} MiB");
            assert!(peak < 64);
        }
        return;
    };
    let mode = if case == "observed" { Mode::Observe } else { Mode::default() };
    let policy = Policy::compile("a.policy", "deny t").unwrap();
    let guard = Guard::builder(policy).mode(mode).build().unwrap();
    let call = Invocation::new("t").args_text(&text(&case));
    match guard.run(call, async |_| Ok::<_, String>(())).await {
        Ok(()) => assert_eq!(mode, Mode::Observe),
        Err(error) => assert!(error.to_string().contains("the policy denies it"), "{error}"),
    }
    eprintln!("{}", peak_mebibytes());
}
