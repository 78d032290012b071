//! The flags that name one server: a command, or a URL.

use std::ffi::OsString;

use mcp_gateway::{Endpoint, ServerCommand, ServerUrl};

use crate::error::Error;

#[derive(clap::Args)]
pub(crate) struct EndpointArgs {
    /// A remote server's address, instead of a command
    #[arg(long, conflicts_with = "command")]
    url: Option<String>,

    /// The environment variable that holds a bearer token for --url
    #[arg(long, value_name = "VAR", conflicts_with = "command")]
    token_env: Option<String>,

    /// The stdio server to start, with its arguments
    #[arg(last = true, required_unless_present = "url", value_name = "COMMAND")]
    command: Vec<OsString>,
}

impl EndpointArgs {
    pub(crate) fn endpoint(&self) -> Result<Endpoint, Error> {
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
