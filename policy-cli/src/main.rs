//! The `gavel` command: arguments in, rendering out.

#![cfg_attr(not(feature = "full"), allow(dead_code, reason = "the full build finds what is dead"))]

mod commands;
mod config;
mod error;
mod help;
mod input;
mod lsp;
mod output;
mod render;
mod servers;
mod small;
mod warnings;
mod words;

#[cfg(feature = "full")]
mod approvers;
#[cfg(feature = "full")]
mod endpoint;
#[cfg(feature = "full")]
mod flaws;
#[cfg(feature = "full")]
mod guarding;
#[cfg(feature = "full")]
mod identity;
#[cfg(feature = "full")]
mod import;
#[cfg(feature = "full")]
mod report;
#[cfg(feature = "full")]
mod store;
#[cfg(feature = "full")]
mod suggestion;

use std::io::Write;
use std::process::ExitCode;

use clap::builder::Resettable;
use clap::{CommandFactory, FromArgMatches, Parser};

use crate::commands::{Command, Status};
use crate::output::Output;

/// Decide whether an AI agent's tool call may run: allow, ask or deny.
#[derive(Parser)]
// clap echoes bad arguments, and strips terminal escapes from them only when colour is off.
#[command(name = "gavel", version, color = clap::ColorChoice::Never)]
#[command(after_help = Resettable::from(small::after_help().map(Into::into)))]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

fn parse() -> Result<Cli, clap::Error> {
    Cli::from_arg_matches(&help::grouped(Cli::command()).try_get_matches()?)
}

fn main() -> ExitCode {
    let mut out = Output::stdout();
    #[cfg(feature = "full")]
    let answered = commands::answer_quickly();
    #[cfg(not(feature = "full"))]
    let answered = None;
    let parse_and_run = || match parse() {
        Ok(cli) => cli.command.run(&mut out),
        Err(error) => Err(small::missing_command(&error).unwrap_or_else(|| error.exit())),
    };
    let result = answered.into_iter().next().unwrap_or_else(parse_and_run);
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
