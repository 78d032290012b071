//! `check` and `diff`, against brute force and by example.

mod brute_force;
mod budget;
mod changes;
mod everyday;
mod exact;
mod limits;
mod rules;
mod tools;
mod universe;
mod whole_language;

use std::collections::BTreeSet;

use policy_eval::tooling::{self, Catalogs};

use crate::support::compile;

/// The lines that each lint names.
#[derive(Debug, Default, PartialEq)]
struct Report {
    dead: BTreeSet<u32>,
    redundant: BTreeSet<u32>,
    undecided: BTreeSet<u32>,
}

fn report(text: &str) -> Report {
    compile(&[text]);
    let findings = tooling::check("test.policy", text, &Catalogs::default());
    let lines = |code| {
        findings.diagnostics.iter().filter(|it| it.code() == code).map(|it| it.line()).collect()
    };
    let undecided = findings.undecided.iter().map(|it| it.line()).collect();
    Report { dead: lines("dead-rule"), redundant: lines("redundant-rule"), undecided }
}

/// Whether the change widens access, and whether undoing it does.
fn widens(old: &str, new: &str) -> [Option<bool>; 2] {
    let (old, new) = (compile(&[old]), compile(&[new]));
    [tooling::diff(&old, &new).widens, tooling::diff(&new, &old).widens]
}

const WIDER: [Option<bool>; 2] = [Some(true), Some(false)];
const SAME: [Option<bool>; 2] = [Some(false), Some(false)];
const NEITHER_CONTAINS: [Option<bool>; 2] = [Some(true), Some(true)];
