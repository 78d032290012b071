//! `gavel wrap`: guards one stdio server.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use mcp_gateway::{Enforced, Reloads, ServerCommand};
use policy_guard::{Caller, Mode};

use super::Status;
use crate::config::Config;
use crate::error::Error;
use crate::guarding::GuardArgs;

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
    /// `user` in the policy [default: the operating system's user]
    #[arg(long, value_name = "NAME")]
    user: Option<String>,
    /// One of `roles` in the policy; repeat it for more
    #[arg(long = "role", value_name = "NAME")]
    roles: Vec<String>,
    /// `cwd` in the policy: where the server resolves relative paths from [default: unknown]
    #[arg(long, value_name = "DIR")]
    cwd: Option<PathBuf>,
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

    let binding = config.binding(&args.name, guard.clone(), None)?.caller(caller(args)?);
    let enforced = (guard.mode() != Mode::Observe).then(|| Enforced {
        policy: guard.policy(),
        actions: actions
            .iter()
            .map(|(tools, action)| ((*tools).into(), (*action).into()))
            .collect(),
        reloads,
    });
    let command = ServerCommand::new(args.command.clone()).withholding(config.secret_variables());
    mcp_gateway::wrap(command, &binding.build()?, &args.name, enforced)?;
    Ok(Status::Success)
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
