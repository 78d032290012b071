//! `gavel tools`: prints a server's catalog.

use std::path::PathBuf;

use super::Status;
use crate::config::Config;
use crate::endpoint::EndpointArgs;
use crate::error::Error;
use crate::output::Output;
use crate::render::write_json_text;

/// Print a server's catalog of tools
#[derive(clap::Args)]
#[command(mut_arg("command", |command| command.required_unless_present("upstream")))]
pub(crate) struct Args {
    #[command(flatten)]
    server: EndpointArgs,

    /// The upstream of --config to ask, with its settings and credentials
    #[arg(long, value_name = "SERVER", requires = "config")]
    #[arg(conflicts_with_all = ["command", "url", "token_env"])]
    upstream: Option<String>,

    /// The gavel.toml that names --upstream
    #[arg(long, value_name = "FILE", requires = "upstream", conflicts_with_all = ["command", "url"])]
    config: Option<PathBuf>,
}

pub(crate) fn run(args: &Args, out: &mut Output) -> Result<Status, Error> {
    mcp_gateway::log_to_stderr(false);
    let endpoint = match &args.upstream {
        Some(name) => Config::load(args.config.as_deref())?.upstream(name)?.plan()?.endpoint,
        None => args.server.endpoint()?,
    };
    let list = mcp_gateway::catalog("the server", endpoint, None)?;
    write_json_text(out, &String::from_utf8_lossy(list.catalog().bytes()))?;
    Ok(Status::Success)
}
