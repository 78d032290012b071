//! `gavel tools`: prints a server's catalog.

use std::ffi::OsString;
use std::path::PathBuf;

use mcp_gateway::{Endpoint, ServerCommand, ServerUrl};

use super::Status;
use crate::config::Config;
use crate::error::Error;
use crate::output::Output;
use crate::render::write_json_text;

/// Prints a server's catalog: its `tools/list` result, with all pages joined
#[derive(clap::Args)]
pub(crate) struct Args {
    /// The Streamable HTTP server to ask, instead of a command
    #[arg(long, conflicts_with = "command")]
    url: Option<String>,

    /// The environment variable that holds a bearer token for --url
    #[arg(long, value_name = "VAR", conflicts_with = "command")]
    token_env: Option<String>,

    /// The upstream of --config to ask, with its settings and credentials
    #[arg(long, value_name = "SERVER", requires = "config")]
    #[arg(conflicts_with_all = ["command", "url", "token_env"])]
    upstream: Option<String>,

    /// The gavel.toml that names --upstream
    #[arg(long, value_name = "FILE", requires = "upstream", conflicts_with_all = ["command", "url"])]
    config: Option<PathBuf>,

    /// The stdio server to start, with its arguments
    #[arg(last = true, required_unless_present_any = ["url", "upstream"], value_name = "COMMAND")]
    command: Vec<OsString>,
}

impl Args {
    fn endpoint(&self) -> Result<Endpoint, Error> {
        if let Some(name) = &self.upstream {
            return Ok(Config::load(self.config.as_deref())?.upstream(name)?.plan()?.endpoint);
        }
        let Some(url) = &self.url else {
            return Ok(ServerCommand::new(self.command.clone()).into());
        };
        let mut server = ServerUrl::new(url)?;
        if let Some(name) = &self.token_env {
            let token = std::env::var(name).ok().filter(|token| !token.is_empty());
            server = server.with_bearer(&token.ok_or(Error::NoToken)?)?;
        }
        Ok(server.into())
    }
}

pub(crate) fn run(args: &Args, out: &mut Output) -> Result<Status, Error> {
    mcp_gateway::log_to_stderr(false);
    let list = mcp_gateway::catalog("the server", args.endpoint()?, None)?;
    write_json_text(out, &String::from_utf8_lossy(list.catalog().bytes()))?;
    Ok(Status::Success)
}
