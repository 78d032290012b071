//! `gavel wrap`: guards one server for a client on stdio.

use std::path::PathBuf;

use mcp_calls::GuardedServer;
use mcp_gateway::{Endpoint, ProxiedServer, Reloads};

use super::Status;
use crate::config::password_variables;
use crate::endpoint::EndpointArgs;
use crate::error::Error;
use crate::guarding::GuardArgs;
use crate::identity::CallerArgs;

/// Guard one MCP server, or only record how it is used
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
    #[command(flatten)]
    server: EndpointArgs,
}

pub(crate) fn run(args: &Args) -> Result<Status, Error> {
    args.guard.start_log();
    let endpoint = args.server.endpoint()?;
    let config = args.caller.config(args.config.as_deref())?;
    let (name, reloads) = (&args.name, Reloads::default());
    let running = args.guard.start(&config, reloads.announcer())?;
    let caller = args.caller.caller(&config)?;
    let guarded = GuardedServer::new(name, running.guard.clone(), config.settings(name, None))?;
    let mut renames = config.renames(name);
    if guarded.is_observing() && !renames.is_empty() {
        tracing::warn!("`name` has no effect: `gavel wrap` changes nothing while it observes");
        renames.clear();
    }
    let store = args.guard.store_of(&config).ok().flatten();
    let secrets: Vec<_> = config.secret_variables().collect();
    let secrets = secrets.iter().map(String::as_str).chain(password_variables(store.as_deref()));
    let server = ProxiedServer::new(guarded, None, renames);
    match endpoint {
        Endpoint::Command(command) => {
            mcp_gateway::wrap(&command.withholding(secrets), &server, caller, &reloads)
        }
        Endpoint::Http(url) => mcp_gateway::wrap_url(url, &server, caller, &reloads),
    }?;
    Ok(Status::Success)
}
