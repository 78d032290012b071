//! The `gavel` command: arguments in, rendering out.

mod commands;
mod config;
mod error;
mod guarding;
mod identity;
mod input;
mod lsp;
mod output;
mod render;
mod report;
mod servers;
mod store;
mod suggestion;
mod warnings;

use std::io::Write;
use std::process::ExitCode;

use clap::Parser;

use crate::commands::{Command, Status};
use crate::output::Output;

/// Decides whether an AI agent's tool call may run: allow, ask or deny.
#[derive(Parser)]
// clap echoes bad arguments, and strips terminal escapes from them only when colour is off.
#[command(name = "gavel", version, color = clap::ColorChoice::Never)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

fn main() -> ExitCode {
    let command = Cli::parse().command;
    let mut out = Output::stdout();
    let result = command.run(&mut out);
    // What was decided before a failure is still delivered.
    let flushed = out.flush();
    match result.and_then(|status| Ok(flushed.map(|()| status)?)) {
        Ok(status) => status.into(),
        Err(error) => {
            error.report();
            Status::Failed.into()
        }
    }
}
