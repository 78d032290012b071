//! `gavel wrap`: guards one stdio server.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use mcp_binding::Binding;
use mcp_gateway::ServerCommand;
use policy_guard::{Caller, Guard, Mode};

use super::Status;
use crate::error::Error;
use crate::input::load_layers;
use crate::store::StoreArgs;

/// Guards one stdio MCP server, or only records how it is used
#[derive(clap::Args)]
pub(crate) struct Args {
    /// The server's name in actions: its tools are SERVER.TOOL
    #[arg(long, value_name = "SERVER")]
    name: String,
    /// A policy file; repeat it for each layer
    #[arg(short, long = "policy", value_name = "FILE", required_unless_present = "observe")]
    policies: Vec<PathBuf>,
    /// Record every call and enforce nothing
    #[arg(long)]
    observe: bool,
    /// `user` in the policy [default: the operating system's user]
    #[arg(long, value_name = "NAME")]
    user: Option<String>,
    /// One of `roles` in the policy; repeat it for more
    #[arg(long = "role", value_name = "NAME")]
    roles: Vec<String>,
    /// `cwd` in the policy: where the server resolves relative paths from [default: unknown]
    #[arg(long, value_name = "DIR")]
    cwd: Option<PathBuf>,
    /// Keep no range or median of numeric arguments
    #[arg(long)]
    no_numbers: bool,
    #[command(flatten)]
    store: StoreArgs,
    /// The server to start, with its arguments
    #[arg(last = true, required = true, value_name = "COMMAND")]
    command: Vec<OsString>,
}

pub(crate) fn run(args: &Args) -> Result<Status, Error> {
    mcp_gateway::log_to_stderr();
    let guard = guard(args)?;
    let binding = Binding::builder(&args.name, guard.clone()).caller(caller(args)?).build()?;
    let enforced = (!args.observe).then(|| guard.policy());
    let command = ServerCommand::new(args.command.clone());
    let served = mcp_gateway::wrap(command, &binding, &args.name, enforced);
    if let Err(error) = guard.flush() {
        tracing::warn!("the last calls were not recorded: {error}");
    }
    served?;
    Ok(Status::Success)
}

fn guard(args: &Args) -> Result<Guard, Error> {
    let mode = if args.observe { Mode::Observe } else { Mode::Enforce };
    let mut builder = Guard::builder(load_layers(&args.policies)?).mode(mode);
    // No verdict depends on the inventory, so the server works without it.
    match args.store.open() {
        Ok(store) => builder = builder.store(store),
        Err(error) => tracing::warn!("NOTHING IS BEING RECORDED: {error}"),
    }
    if args.no_numbers {
        builder = builder.without_numbers();
    }
    Ok(builder.build()?)
}

/// What cannot be found out stays unknown, which never loosens a verdict.
fn caller(args: &Args) -> Result<Caller, Error> {
    let mut caller = Caller::new().roles(&args.roles);
    if let Some(user) = args.user.clone().or_else(|| whoami::username().ok()) {
        caller = caller.user(user);
    }
    if let Some(home) = std::env::home_dir().as_deref().and_then(Path::to_str) {
        caller = caller.home(home);
    }
    if let Some(given) = &args.cwd
        && let Some(cwd) = std::path::absolute(given).map_err(Error::reading(given))?.to_str()
    {
        caller = caller.cwd(cwd);
    }
    Ok(caller)
}
