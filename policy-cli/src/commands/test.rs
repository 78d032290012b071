//! `gavel test`: runs the `expect` lines of policy files.

use std::collections::{BTreeMap, HashSet};
use std::io::{self, Write};
use std::path::PathBuf;

use policy_eval::{Expectation, Policy, Rule, RuleKind};

use super::Status;
use crate::error::Error;
use crate::input::{find_policies, load_layers};
use crate::output::{Output, Tone};
use crate::render::{Ruling, cite, cite_rule, paint_verdict, write_limit};
use crate::words::{count, number};

/// Run the `expect` lines of policy files
#[derive(clap::Args)]
#[command(after_help = "Exits 1 if an expectation fails, or if there is none to run.")]
pub(crate) struct Args {
    /// A policy file, or a folder: the .policy files below it
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,

    /// List the rules that fire for no `expect`; this never changes the exit status
    #[arg(long)]
    coverage: bool,
}

#[derive(Default)]
struct Tally {
    passed: usize,
    failed: usize,
    /// Files that could not be read or compiled.
    broken: usize,
    rules: u64,
    exercised: u64,
}

pub(super) fn run(args: &Args, out: &mut Output) -> Result<Status, Error> {
    let mut tally = Tally::default();
    for path in find_policies(&args.paths)? {
        match load_layers(&[path]) {
            Ok(policy) => {
                test_policy(&policy, &mut tally, out)?;
                if args.coverage {
                    list_untested(&policy, &mut tally, out)?;
                }
            }
            Err(error) => {
                tally.broken += 1;
                out.flush()?;
                error.report();
            }
        }
    }
    if args.coverage {
        writeln!(out, "{} of {} exercised", number(tally.exercised), count(tally.rules, "rule"))?;
    }
    conclude(&tally, out)
}

fn test_policy(policy: &Policy, tally: &mut Tally, out: &mut Output) -> io::Result<()> {
    let mut limits = BTreeMap::new();
    for expectation in policy.expectations() {
        let request = expectation.request();
        let applying = policy.limits(&request).into_iter();
        limits.extend(applying.map(|limit| (limit.line(), limit)));
        if policy.decide(&request).verdict() == expectation.verdict() {
            tally.passed += 1;
        } else {
            tally.failed += 1;
            write_failure(policy, &expectation, out)?;
        }
    }
    limits.values().try_for_each(|rule| write_limit(out, rule))
}

/// Defaults and limits are left out: neither fires.
fn list_untested(policy: &Policy, tally: &mut Tally, out: &mut Output) -> io::Result<()> {
    let fired = policy.expectations().flat_map(|expectation| policy.fired(&expectation.request()));
    let fired: HashSet<_> = fired.map(Rule::index).collect();
    for rule in policy.rules().filter(|rule| rule.kind() == RuleKind::Rule) {
        tally.rules += 1;
        if fired.contains(&rule.index()) {
            tally.exercised += 1;
        } else {
            writeln!(out, "{} {}", out.paint(Tone::Caution, "UNTESTED"), cite_rule(rule))?;
        }
    }
    Ok(())
}

fn write_failure(
    policy: &Policy,
    expectation: &Expectation<'_>,
    out: &mut Output,
) -> io::Result<()> {
    let label = out.paint(Tone::Bad, "FAIL");
    let statement = cite(expectation.file(), expectation.line(), &expectation.text());
    let expected = paint_verdict(out, expectation.verdict());
    write!(out, "{label} {statement}\nexpected {expected}, got ")?;
    Ruling::new(policy, &expectation.request(), true).write_text(out)?;
    writeln!(out)
}

fn conclude(tally: &Tally, out: &mut Output) -> Result<Status, Error> {
    write!(out, "{} passed, {} failed", tally.passed, tally.failed)?;
    let (status, note) = match *tally {
        Tally { broken: 1, .. } => (Status::Failed, ", 1 file not run".to_owned()),
        Tally { broken: 2.., .. } => (Status::Failed, format!(", {} files not run", tally.broken)),
        Tally { failed: 1.., .. } => (Status::Found, String::new()),
        Tally { passed: 0, .. } => (Status::Found, ": no `expect` line to run".to_owned()),
        Tally { .. } => (Status::Success, String::new()),
    };
    writeln!(out, "{note}")?;
    Ok(status)
}
