//! The crate's tests, in one binary so that it links once.

#![cfg(test)]

mod bounds;
mod language;
mod patterns;
mod programs;
#[cfg(unix)]
mod real_bash;

use policy_shell::{Directories, Kind, Step, glob};

fn steps(line: &str) -> Vec<Step> {
    policy_shell::steps(Some(line), Directories { workdir: Some("/app"), home: Some("/home/ana") })
}

fn has_unknown_command(steps: &[Step]) -> bool {
    steps.iter().any(|step| step.command.program().is_none())
}

/// Each step but the guesses, once, as `run ls | read /app`. An unknown command is `?`.
fn summary(line: &str) -> String {
    let mut shown = Vec::new();
    for step in steps(line).iter().filter(|step| !step.is_guess) {
        let argument = glob::show(&step.argument);
        let text = match step.kind {
            _ if step.command.program().is_none() => "?".to_owned(),
            Kind::Run => format!("run {}", step.command.program().unwrap()),
            Kind::Read => format!("read {argument}"),
            Kind::Write if step.argument.ends_with(glob::WHOLE) => format!("remove {argument}"),
            Kind::Write => format!("write {argument}"),
            Kind::Fetch => format!("fetch {argument}"),
            Kind::Set => format!("set {argument}"),
        };
        if !shown.contains(&text) {
            shown.push(text);
        }
    }
    shown.join(" | ").trim_end().to_owned()
}

/// Holds each line's summary to what `is_right` wants of it.
#[track_caller]
fn check_with(cases: &[(&str, &str)], is_right: fn(&str, &str) -> bool) {
    let wrong = cases.iter().filter(|(line, wanted)| !is_right(&summary(line), wanted));
    let wrong: Vec<_> = wrong
        .map(|(line, wanted)| format!("{line:?}\n   got {}\n  want {wanted}", summary(line)))
        .collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[track_caller]
fn check(cases: &[(&str, &str)]) {
    check_with(cases, |got, wanted| got == wanted);
}

/// Each line has this step among others.
#[track_caller]
fn check_has(cases: &[(&str, &str)]) {
    check_with(cases, |got, wanted| got.split(" | ").any(|step| step == wanted));
}

#[track_caller]
fn check_unknown(lines: &[&str]) {
    check_has(&Vec::from_iter(lines.iter().map(|&line| (line, "?"))));
}
