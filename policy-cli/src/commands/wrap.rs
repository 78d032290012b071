//! `gavel wrap`: guards one stdio server.

use std::ffi::OsString;
use std::path::PathBuf;

use mcp_gateway::{Enforced, Reloads, ServerCommand};
use policy_guard::Mode;

use super::Status;
use crate::config::Config;
use crate::error::Error;
use crate::guarding::GuardArgs;
use crate::identity::CallerArgs;

/// Guards one stdio MCP server, or only records how it is used
#[derive(clap::Args)]
pub(crate) struct Args {
    /// The server's name in actions: its tools are SERVER.TOOL
    #[arg(long, value_name = "SERVER")]
    name: String,
    /// A gavel.toml; the other options add to it or override it
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    #[command(flatten)]
    guard: GuardArgs,
    #[command(flatten)]
    caller: CallerArgs,
    /// The server to start, with its arguments
    #[arg(last = true, required = true, value_name = "COMMAND")]
    command: Vec<OsString>,
}

pub(crate) fn run(args: &Args) -> Result<Status, Error> {
    mcp_gateway::log_to_stderr();
    let config = Config::load(args.config.as_deref())?;
    let (reloads, actions) = (Reloads::default(), config.actions(&args.name));
    let running = args.guard.start(&config, reloads.announcer())?;
    let guard = &running.guard;

    let binding = config.binding(&args.name, guard.clone(), None).caller(args.caller.caller()?);
    let enforced = (guard.mode() != Mode::Observe).then(|| Enforced {
        policy: guard.policy(),
        actions,
        reloads,
    });
    let command = ServerCommand::new(args.command.clone()).withholding(config.secret_variables());
    mcp_gateway::wrap(command, &binding.build()?, &args.name, enforced)?;
    Ok(Status::Success)
}
