//! `gavel hook`: guards a coding agent's own tools.

mod answer;
mod decide;
pub(super) mod install;

use std::path::PathBuf;
use std::time::Duration;

use agent_hooks::Host;
use clap::{Args as _, FromArgMatches};

use super::Status;
use crate::config::parse_span;
use crate::error::Error;
use crate::output::Output;
use crate::store::StoreArgs;

/// Guard a coding agent's own tools, through its hooks
#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Add the hook to a coding agent's settings
    Install(install::Args),
    /// Remove the hook from a coding agent's settings
    Uninstall(install::Target),
    /// Answer one of Claude Code's events, from standard input
    Claude(Options),
    /// Answer one of Codex's events
    Codex(Options),
    /// Answer one of Gemini CLI's events
    Gemini(Options),
    /// Answer one of Copilot CLI's events
    Copilot(Options),
}

#[derive(Clone, clap::Args)]
pub(crate) struct Options {
    /// A policy file; repeat it for each layer
    #[arg(short, long = "policy", value_name = "FILE")]
    pub(crate) policies: Vec<PathBuf>,
    /// A gavel.toml; the other options add to it or override it
    #[arg(long, value_name = "FILE")]
    pub(crate) config: Option<PathBuf>,
    /// A policy to try beside the one in force, which changes nothing; repeat it for each layer
    #[arg(long, value_name = "FILE")]
    pub(crate) shadow: Vec<PathBuf>,
    /// Record every call and enforce nothing
    #[arg(long)]
    pub(crate) observe: bool,
    /// Skip the host's own prompt for a call that may run, where the host has a way
    #[arg(long, conflicts_with = "observe")]
    pub(crate) grant: bool,
    /// Never use the host's prompt for an ask; open an approval, as for a headless run
    #[arg(long)]
    pub(crate) no_prompt: bool,
    /// How long a call waits for an approval; keep it 10 s below the host's timeout [default: 15s]
    #[arg(long, value_name = "TIME", value_parser = parse_span)]
    pub(crate) wait: Option<Duration>,
    /// `cwd` in the policy [default: the project's root, as the host gives it]
    #[arg(long, value_name = "DIR")]
    pub(crate) cwd: Option<PathBuf>,
    /// An MCP server's name, for a tool's name that splits in several ways; repeat it for more
    #[arg(long = "server", value_name = "NAME")]
    pub(crate) servers: Vec<String>,
    #[command(flatten)]
    pub(crate) store: StoreArgs,
}

/// Answers a host without building the parser of every command, which takes a tenth of a hook's
/// time. `None` leaves the arguments, and any mistake in them, to that parser.
pub(crate) fn answer_quickly() -> Option<Result<Status, Error>> {
    let mut words = std::env::args_os().skip(1);
    words.next().filter(|word| word == "hook")?;
    let name = words.next()?;
    let host = Host::ALL.into_iter().find(|host| name == host.name())?;
    let parser = Options::augment_args(clap::Command::new("hook").no_binary_name(true));
    let options = Options::from_arg_matches(&parser.try_get_matches_from(words).ok()?).ok()?;
    Some(answer::run(host, options))
}

pub(super) fn run(args: Args, out: &mut Output) -> Result<Status, Error> {
    match args.action {
        Action::Install(args) => install::install(args, out),
        Action::Uninstall(target) => install::uninstall(&target, out),
        Action::Claude(options) => answer::run(Host::Claude, options),
        Action::Codex(options) => answer::run(Host::Codex, options),
        Action::Gemini(options) => answer::run(Host::Gemini, options),
        Action::Copilot(options) => answer::run(Host::Copilot, options),
    }
}
