//! `gavel check`: compiles and lints policy files.

use std::path::PathBuf;

use policy_eval::tooling::check;

use super::Status;
use crate::error::Error;
use crate::input::{CatalogArgs, find_policies, read_policy};
use crate::output::Output;
use crate::render::findings::{Level, Outcome, write_github, write_json, write_sarif, write_text};

/// Compile and lint policy files
#[derive(clap::Args)]
#[command(after_help = "Exits 1 on an error, or on a warning with --deny-warnings.\n\n\
    Example:\n  gavel check policies --tools git=git.json")]
pub(crate) struct Args {
    /// A policy file, or a folder: the .policy files below it
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,

    #[command(flatten)]
    catalogs: CatalogArgs,

    /// Exit 1 on a warning too
    #[arg(long)]
    deny_warnings: bool,

    /// How to print the findings
    #[arg(long, default_value = "text")]
    format: Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    Sarif,
    Github,
}

pub(super) fn run(args: &Args, out: &mut Output) -> Result<Status, Error> {
    let catalogs = args.catalogs.load()?;
    let mut outcome = Outcome::default();
    for path in find_policies(&args.paths)? {
        match read_policy(&path) {
            Ok(text) => outcome.add(check(&path.display().to_string(), &text, &catalogs)),
            Err(error) => {
                error.report();
                outcome.unread.push(error.to_string());
            }
        }
    }
    if outcome.checked == 0 {
        return Ok(Status::Failed);
    }
    match args.format {
        Format::Text => write_text(&outcome, out),
        Format::Json => write_json(&outcome, out),
        Format::Sarif => write_sarif(&outcome, out),
        Format::Github => write_github(&outcome, out),
    }?;
    let has = |level| outcome.count(level) > 0;
    Ok(if !outcome.unread.is_empty() {
        Status::Failed
    } else if has(Level::Error) || (args.deny_warnings && has(Level::Warning)) {
        Status::Found
    } else {
        Status::Success
    })
}
