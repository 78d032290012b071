//! `gavel completions`: prints a shell's completion script.

use std::io::Write;

use clap::CommandFactory;
use clap_complete::Shell;

use super::Status;
use crate::Cli;
use crate::error::Error;
use crate::output::Output;

/// Print a shell's completion script
#[derive(clap::Args)]
#[command(after_help = "Example:
  gavel completions bash > ~/.local/share/bash-completion/completions/gavel")]
pub(crate) struct Args {
    /// The shell to complete in
    shell: Shell,
}

pub(super) fn run(args: &Args, out: &mut Output) -> Result<Status, Error> {
    // `generate` panics if a write fails, so it writes to memory.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "gavel", &mut script);
    out.write_all(&script)?;
    Ok(Status::Success)
}
