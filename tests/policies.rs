//! The language's cases and the example policies pass their own `expect` lines.

use std::fs;
use std::path::Path;

use crate::cli::Sandbox;

fn read(path: &str) -> String {
    fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path)).unwrap()
}

/// Runs the file as it is, and as other editors would have saved it.
fn assert_passes(path: &str) {
    let text = read(path);
    let expected = text.lines().filter(|line| line.starts_with("expect ")).count();
    for saved in [
        text.clone(),
        format!("\u{feff}{}", text.replace('\n', "\r\n").trim_end()),
        text.replace('\n', "\r"),
        text.replace("\nexpect ", "\n\tEXPECT\t"),
    ] {
        let run = Sandbox::with_policy(saved).run("test a.policy");
        let summary = format!("{expected} passed, 0 failed");
        assert_eq!(run.stdout.lines().last(), Some(&*summary), "{run:#?}");
        assert_eq!(run.status, 0);
    }
}

#[test]
fn doubt_cases() {
    assert_passes("tests/cases/doubt.policy");
}

#[test]
fn host_cases() {
    assert_passes("tests/cases/hosts.policy");
}

#[test]
fn name_cases() {
    assert_passes("tests/cases/names.policy");
}

#[test]
fn path_cases() {
    assert_passes("tests/cases/paths.policy");
}

#[test]
fn precedence_cases() {
    assert_passes("tests/cases/precedence.policy");
}

#[test]
fn shell_cases() {
    assert_passes("tests/cases/shell.policy");
}

#[test]
fn coding_agent_example() {
    assert_passes("docs/examples/coding-agent.policy");
}

#[test]
fn support_agent_example() {
    assert_passes("docs/examples/support-agent.policy");
}
