//! `gavel test`: runs the `expect` lines of policy files.

use std::collections::{BTreeMap, HashSet};
use std::io::{self, Write};
use std::path::PathBuf;

use policy_eval::tooling::Catalogs;
use policy_eval::{Expectation, Policy, Request, Rule, RuleKind, printable};

use super::Status;
use crate::error::Error;
use crate::input::{find_policies, load_layers};
use crate::output::{Output, Tone};
use crate::render::{Ruling, cite, cite_rule, paint_verdict, write_limit};
use crate::servers::ServerArgs;
use crate::words::{count, number};

/// Run the `expect` lines of policy files
#[derive(clap::Args)]
#[command(after_help = "Exits 1 if an expectation fails, or if there is none to run.")]
pub(crate) struct Args {
    /// A policy file, or a folder: the .policy files below it
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,

    #[command(flatten)]
    servers: ServerArgs,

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
    let (mut tally, catalogs) = (Tally::default(), args.servers.catalogs()?);
    for path in find_policies(&args.paths)? {
        match load_layers(&[path]) {
            Ok(policy) => {
                let fired = test_policy(&policy, &catalogs, &mut tally, out)?;
                if args.coverage {
                    list_untested(&policy, &fired, &mut tally, out)?;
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

/// Returns the places of the rules that fired.
fn test_policy(
    policy: &Policy,
    catalogs: &Catalogs,
    tally: &mut Tally,
    out: &mut Output,
) -> Result<HashSet<usize>, Error> {
    let (mut limits, mut fired) = (BTreeMap::new(), HashSet::new());
    for expectation in policy.expectations() {
        let request = catalogs.complete(expectation.json());
        let request = Request::from_value(&request)?;
        let applying = policy.limits(&request).into_iter();
        limits.extend(applying.map(|limit| (limit.line(), limit)));
        fired.extend(policy.fired(&request).into_iter().map(Rule::index));
        if policy.decide(&request).verdict() == expectation.verdict()
            && expectation.channels().is_none_or(|wanted| wanted == policy.channels(&request))
        {
            tally.passed += 1;
        } else {
            tally.failed += 1;
            write_failure(policy, &expectation, &request, out)?;
        }
    }
    limits.values().try_for_each(|rule| write_limit(out, rule))?;
    Ok(fired)
}

/// Defaults and limits are left out: neither fires.
fn list_untested(
    policy: &Policy,
    fired: &HashSet<usize>,
    tally: &mut Tally,
    out: &mut Output,
) -> io::Result<()> {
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
    request: &Request<'_>,
    out: &mut Output,
) -> io::Result<()> {
    let label = out.paint(Tone::Bad, "FAIL");
    let statement = cite(expectation.file(), expectation.line(), &expectation.text());
    let expected = paint_verdict(out, expectation.verdict());
    write!(out, "{label} {statement}\nexpected {expected}")?;
    if let Some(wanted) = expectation.channels() {
        write!(out, " via {}", printable(&wanted.join(", ")))?;
    }
    write!(out, ", got ")?;
    Ruling::new(policy, request, true)
        .naming_channels(expectation.channels().is_some())
        .write_text(out)?;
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
