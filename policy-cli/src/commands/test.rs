//! `gavel test`: runs the `expect` lines of policy files.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::PathBuf;

use policy_eval::{Expectation, Policy};

use super::Status;
use crate::error::Error;
use crate::input::{find_policies, load_layers};
use crate::output::{Output, Tone};
use crate::render::{Ruling, cite, paint_verdict, write_limit};

/// Run the `expect` lines of policy files
#[derive(clap::Args)]
#[command(after_help = "Exits 1 if an expectation fails, or if there is none to run.")]
pub(crate) struct Args {
    /// A policy file, or a folder: the .policy files below it
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
}

#[derive(Default)]
struct Tally {
    passed: usize,
    failed: usize,
    /// Files that could not be read or compiled.
    broken: usize,
}

pub(super) fn run(args: &Args, out: &mut Output) -> Result<Status, Error> {
    let mut tally = Tally::default();
    for path in find_policies(&args.paths)? {
        match load_layers(&[path]) {
            Ok(policy) => test_policy(&policy, &mut tally, out)?,
            Err(error) => {
                tally.broken += 1;
                out.flush()?;
                error.report();
            }
        }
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
