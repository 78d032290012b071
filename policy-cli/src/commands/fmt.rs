//! `gavel fmt`

use std::io::Write;
use std::path::{Path, PathBuf};

use policy_eval::{printable, tooling};

use super::Status;
use crate::error::Error;
use crate::input::{find_policies, read_policy, replace_file};
use crate::output::Output;

/// Rewrite policy files in the standard layout
#[derive(clap::Args)]
pub(crate) struct Args {
    /// Write nothing; name the files that would change, and exit 1 if there is one
    #[arg(long)]
    check: bool,
    /// Policy files, or folders that hold them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
}

pub(super) fn run(args: &Args, out: &mut Output) -> Result<Status, Error> {
    let (mut failed, mut changed) = (false, false);
    let verb = if args.check { "would reformat" } else { "formatted" };
    for path in find_policies(&args.paths)? {
        match format_file(&path, args.check) {
            Ok(false) => {}
            Ok(true) => {
                changed = true;
                writeln!(out, "{verb} {}", printable(&path.to_string_lossy()))?;
            }
            Err(error) => {
                failed = true;
                error.report();
            }
        }
    }
    Ok(match (failed, changed && args.check) {
        (true, _) => Status::Failed,
        (false, true) => Status::Found,
        (false, false) => Status::Success,
    })
}

/// Whether the file was not in the layout.
fn format_file(path: &Path, check: bool) -> Result<bool, Error> {
    let text = read_policy(path)?;
    let formatted =
        tooling::format(&path.to_string_lossy(), &text).map_err(Error::Unformattable)?;
    let differs = formatted != text;
    if differs && !check {
        replace_file(path, &formatted)?;
    }
    Ok(differs)
}
