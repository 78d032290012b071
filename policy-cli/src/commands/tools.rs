//! `gavel tools`: prints a server's catalog.

use std::ffi::OsString;

use mcp_gateway::ServerCommand;

use super::Status;
use crate::error::Error;
use crate::output::Output;
use crate::render::write_json_line;

/// Prints a server's catalog: its `tools/list` result, with all pages joined
#[derive(clap::Args)]
pub(crate) struct Args {
    /// The stdio server to start, with its arguments
    #[arg(last = true, required = true, value_name = "COMMAND")]
    command: Vec<OsString>,
}

pub(crate) fn run(args: &Args, out: &mut Output) -> Result<Status, Error> {
    mcp_gateway::log_to_stderr();
    let catalog = mcp_gateway::catalog(ServerCommand::new(args.command.clone()))?;
    write_json_line(out, &catalog)?;
    Ok(Status::Success)
}
