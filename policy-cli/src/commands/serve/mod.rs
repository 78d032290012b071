//! `gavel serve`: the gateway.

mod generation;
pub(super) mod reload;

use std::path::PathBuf;
use std::sync::mpsc;
use std::thread;

use mcp_gateway::Remote;

use self::generation::ConfigGeneration;
use super::Status;
use crate::error::Error;
use crate::guarding::{GuardArgs, review};
use crate::identity::CallerArgs;

/// Serve many MCP servers from one endpoint, behind one policy
#[derive(clap::Args)]
pub(crate) struct Args {
    /// The servers, policies and listener; reloaded when it changes
    #[arg(long, value_name = "FILE", default_value = "gavel.toml")]
    config: PathBuf,
    #[command(flatten)]
    guard: GuardArgs,
    #[command(flatten, next_help_heading = "On stdio")]
    caller: CallerArgs,
}

pub(crate) fn run(args: &Args) -> Result<Status, Error> {
    args.guard.start_log();
    let (remote, updates) = Remote::new();
    let (generation, (plan, guard)) = ConfigGeneration::load(args, None, &remote)?;
    review(&guard);
    drop(guard);
    let (stop, stopped) = mpsc::channel();
    thread::scope(|scope| {
        let load =
            |earlier: &ConfigGeneration| ConfigGeneration::load(args, Some(earlier), &remote);
        let apply = |(plan, guard)| {
            remote.replace(plan);
            review(&guard);
        };
        let watch = move || reload::follow(&args.config, generation, load, apply, &stopped);
        let watcher = thread::Builder::new().name("gavel-config".into()).spawn_scoped(scope, watch);
        watcher.map_err(mcp_gateway::Error::from)?;
        let served = mcp_gateway::serve(plan, updates);
        drop(stop);
        served
    })?;
    Ok(Status::Success)
}
