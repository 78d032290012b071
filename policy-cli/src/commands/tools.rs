//! `gavel tools`: prints a server's catalog.

use super::Status;
use crate::endpoint::EndpointArgs;
use crate::error::Error;
use crate::output::Output;
use crate::render::write_json_text;

/// Prints a server's catalog: its `tools/list` result, with all pages joined
#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    server: EndpointArgs,
}

pub(crate) fn run(args: &Args, out: &mut Output) -> Result<Status, Error> {
    mcp_gateway::log_to_stderr(false);
    let list = mcp_gateway::catalog("the server", args.server.endpoint()?, None)?;
    write_json_text(out, &String::from_utf8_lossy(list.catalog().bytes()))?;
    Ok(Status::Success)
}
