//! `gavel import`: prints a coding agent's own rules as a policy.

use std::io::Write;
use std::path::PathBuf;

use super::Status;
use crate::error::Error;
use crate::import::{Invalid, claude, codex};
use crate::input::read_text;
use crate::output::{Output, warn};

/// Print Claude Code's or Codex's own rules as a policy
#[derive(clap::Args)]
#[command(
    after_help = "A rule that cannot be carried over exactly becomes stricter, with a warning.

Examples:
  gavel import claude .claude/settings.json > agent.policy
  gavel import codex ~/.codex/rules/default.rules > agent.policy"
)]
pub(crate) struct Args {
    /// Whose rules they are
    host: Host,
    /// Claude Code's settings.json, or a .rules file of Codex
    #[arg(value_name = "FILE")]
    path: PathBuf,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Host {
    Claude,
    Codex,
}

pub(super) fn run(args: &Args, out: &mut Output) -> Result<Status, Error> {
    let text = read_text(&args.path, Error::ConfigTooLarge)?;
    let text = text.trim_start_matches('\u{feff}');
    let draft = match args.host {
        Host::Claude => claude::import(text, &args.path),
        Host::Codex => codex::import(text),
    };
    let draft = draft.map_err(|Invalid { line, cause }| Error::Config {
        path: args.path.clone(),
        line,
        cause,
    })?;
    out.write_all(draft.policy()?.as_bytes())?;
    draft.warnings().iter().for_each(warn);
    Ok(Status::Success)
}
