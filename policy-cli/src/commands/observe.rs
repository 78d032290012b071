//! `gavel observe`: adds calls that already happened to the inventory.

use std::io::Write;
use std::path::PathBuf;

use policy_eval::printable;
use policy_guard::{Guard, Mode};

use super::Status;
use crate::error::Error;
use crate::input::{Line, RequestLines, load_layers};
use crate::output::{Output, warn};
use crate::store::StoreArgs;
use crate::words::count;

/// Add recorded calls to the inventory
#[derive(clap::Args)]
#[command(after_help = "Exits 1 if a line is bad; the other lines are still recorded.

Example:
  gavel observe -p agent.policy --requests calls.jsonl")]
pub(crate) struct Args {
    /// A policy to decide the calls with; repeat for each layer
    #[arg(short, long = "policy", value_name = "FILE")]
    policies: Vec<PathBuf>,

    /// A JSON Lines file with a request on each line; - is standard input
    #[arg(long, value_name = "FILE")]
    requests: PathBuf,

    /// Keep no range or median of numeric arguments
    #[arg(long)]
    no_numbers: bool,

    #[command(flatten)]
    store: StoreArgs,
}

pub(super) fn run(args: &Args, out: &mut Output) -> Result<Status, Error> {
    let policy = load_layers(&args.policies)?;
    let mut lines = RequestLines::open(&args.requests)?;
    let builder = Guard::builder(policy).mode(Mode::Observe).store(args.store.open()?);
    let guard = if args.no_numbers { builder.without_numbers() } else { builder }.build()?;

    let (mut calls, mut status) = (0, Status::Success);
    while let Some(line) = lines.read()? {
        match line {
            Line::Blank => {}
            Line::Request(request) => {
                guard.record(&request.to_value())?;
                calls += 1;
            }
            Line::Bad(line) => {
                status = Status::Found;
                warn(format_args!("skipped {}", line.without_keys()));
            }
        }
    }
    guard.flush()?;

    let (calls, path) = (count(calls, "call"), args.store.path()?);
    let path = path.to_string_lossy();
    writeln!(out, "Recorded {calls} in {}. Nothing was enforced.", printable(&path))?;
    Ok(status)
}
