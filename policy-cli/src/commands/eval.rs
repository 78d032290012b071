//! `gavel eval`: decides one call, or a stream of them.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use policy_eval::{Call, Policy, Request, Verdict, printable, request_from_assignments};

use super::Status;
use crate::error::Error;
use crate::input::{BadLine, Line, RequestLines, load_layers};
use crate::output::{Format, Output};
use crate::render::{Ruling, paint_verdict, write_json_line};

/// Decide one call, or a stream of calls
#[derive(clap::Args)]
#[command(
    override_usage = "gavel eval -p <FILE> [OPTIONS] <ACTION> [ATTR=VALUE]...
       gavel eval -p <FILE> [OPTIONS] --requests <FILE>",
    after_help = "Exits 0 whatever the verdict, and 1 if a line of --requests is bad.

Example:
  gavel eval -p agent.policy git.push user=ana args.force=true"
)]
pub(crate) struct Args {
    /// A policy file; repeat for each layer
    #[arg(short, long = "policy", value_name = "FILE", required = true)]
    policies: Vec<PathBuf>,

    #[command(flatten)]
    calls: Calls,

    /// The call's attributes; VALUE is JSON, a list such as [a, b], or else a string
    #[arg(value_name = "ATTR=VALUE")]
    assignments: Vec<String>,

    /// Show every rule that covers the action, with each test's result
    #[arg(long)]
    explain: bool,

    /// How to print decisions [default: text, or json with --requests]
    #[arg(long)]
    format: Option<Format>,
}

#[derive(clap::Args)]
#[group(required = true, multiple = false)]
struct Calls {
    /// The action to decide, such as git.push
    action: Option<String>,

    /// Decide each line of a JSON Lines file; - is standard input
    #[arg(long, value_name = "FILE")]
    requests: Option<PathBuf>,
}

pub(super) fn run(args: &Args, out: &mut Output) -> Result<Status, Error> {
    let usual_format = match args.calls.requests {
        Some(_) => Format::Json,
        None => Format::Text,
    };
    let evaluator = Evaluator {
        policy: load_layers(&args.policies)?,
        explain: args.explain,
        format: args.format.unwrap_or(usual_format),
    };
    if let Some(path) = &args.calls.requests {
        return evaluator.stream(path, out);
    }
    if let Some(action) = &args.calls.action {
        let request = request_from_assignments(action, &args.assignments)?;
        evaluator.decide(&Request::from_value(&request)?, out)?;
    }
    Ok(Status::Success)
}

struct Evaluator {
    policy: Policy,
    explain: bool,
    format: Format,
}

impl Evaluator {
    fn stream(&self, path: &Path, out: &mut Output) -> Result<Status, Error> {
        let mut lines = RequestLines::open(path)?;
        let mut status = Status::Success;
        while !out.is_closed() {
            match lines.read()? {
                None => break,
                Some(Line::Blank) => {}
                Some(Line::Request(request)) => self.decide(&request, out)?,
                Some(Line::Bad(line)) => {
                    status = Status::Found;
                    self.refuse(&line, out)?;
                }
            }
            // The writer may be waiting for this answer before it sends another request.
            if lines.may_block() {
                out.flush()?;
            }
        }
        Ok(status)
    }

    fn decide(&self, call: &impl Call, out: &mut Output) -> io::Result<()> {
        let ruling = Ruling::new(&self.policy, call, self.explain);
        match self.format {
            Format::Text => ruling.write_text(out),
            Format::Json => write_json_line(out, &ruling),
        }
    }

    fn refuse(&self, line: &BadLine, out: &mut Output) -> io::Result<()> {
        #[derive(serde::Serialize)]
        struct Refusal<'a> {
            verdict: &'a str,
            error: &'a str,
        }

        let message = line.to_string();
        let error = &*printable(&message);
        match self.format {
            Format::Text => {
                let verdict = paint_verdict(out, Verdict::Deny);
                writeln!(out, "{verdict}\n  error   {error}")
            }
            Format::Json => {
                let verdict = Verdict::Deny.as_str();
                write_json_line(out, &Refusal { verdict, error })
            }
        }
    }
}
