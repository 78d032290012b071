//! `gavel login` and `gavel logout`: a user's tokens for a remote server.

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::{Command, Stdio};

use mcp_gateway::login::{self, Logout, Options};
use policy_eval::printable;

use super::Status;
use crate::config::Config;
use crate::error::Error;
use crate::output::{Output, warn};

#[derive(clap::Args)]
struct ServerArgs {
    /// An upstream of the configuration, or with --url any name
    #[arg(required_unless_present = "url")]
    server: Option<String>,
    /// The gavel.toml that names the upstream
    #[arg(long, value_name = "FILE", default_value = "gavel.toml", conflicts_with = "url")]
    config: PathBuf,
    /// The server's URL, exactly as `gavel wrap` or `gavel tools` is given it
    #[arg(long)]
    url: Option<String>,
}

/// Sign in to a remote MCP server, and keep the tokens
#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    server: ServerArgs,
    /// A scope to ask for, in place of those that the server suggests; repeat it for more
    #[arg(long = "scope", value_name = "SCOPE")]
    scopes: Vec<String>,
    /// A client that is registered already, or the URL of a client's metadata document
    #[arg(long, value_name = "ID")]
    client_id: Option<String>,
    /// The environment variable that holds that client's secret
    #[arg(long, value_name = "VAR", requires = "client_id")]
    client_secret_env: Option<String>,
    /// The port of the redirect, http://127.0.0.1:PORT/callback [default: a free one]
    #[arg(long)]
    port: Option<u16>,
    /// Only print the address to open
    #[arg(long)]
    no_browser: bool,
}

/// Revoke and remove the tokens that `gavel login` kept
#[derive(clap::Args)]
pub(crate) struct LogoutArgs {
    #[command(flatten)]
    server: ServerArgs,
}

impl ServerArgs {
    fn url(&self, must_be_used: bool) -> Result<String, Error> {
        if let Some(url) = &self.url {
            return Ok(url.clone());
        }
        if !self.config.exists() {
            return Err(Error::NoConfigToLogIn(self.config.clone()));
        }
        let config = Config::load(Some(&self.config))?;
        let upstream = config.upstream(self.server.as_deref().unwrap_or_default())?;
        Ok(if must_be_used { upstream.login_url() } else { upstream.url() }?.to_owned())
    }

    /// Not the URL, which may hold a secret.
    fn name(&self) -> String {
        printable(self.server.as_deref().unwrap_or("the server")).to_string()
    }
}

pub(crate) fn run(args: &Args, out: &mut Output) -> Result<Status, Error> {
    let secret = |name: &String| {
        std::env::var(name).ok().filter(|it| !it.is_empty()).ok_or(Error::NoClientSecret)
    };
    let options = Options {
        scopes: args.scopes.clone(),
        client_id: args.client_id.clone(),
        client_secret: args.client_secret_env.as_ref().map(secret).transpose()?,
        port: args.port.unwrap_or(0),
    };
    let summary = login::log_in(&args.server.url(true)?, &options, |address| {
        let mut err = Output::stderr();
        let _ = writeln!(err, "To sign in, open {address}").and_then(|()| err.flush());
        if !args.no_browser
            && let Err(error) = open_browser(address)
        {
            warn(format_args!("cannot start a browser, so open that address yourself: {error}"));
        }
    })?;
    writeln!(out, "Logged in to {}.", args.server.name())?;
    if !summary.can_refresh {
        warn("no refresh token was issued, so you must log in again when this token expires");
    }
    Ok(Status::Success)
}

pub(crate) fn log_out(args: &LogoutArgs, out: &mut Output) -> Result<Status, Error> {
    let name = args.server.name();
    match login::log_out(&args.server.url(false)?)? {
        Logout::NoLogin => {
            writeln!(out, "There is no login for {name}.")?;
            return Ok(Status::Success);
        }
        Logout::Revoked => {}
        Logout::Removed(why) => {
            warn(format_args!("the tokens are removed, but not revoked: {why}"))
        }
    }
    writeln!(out, "Logged out of {name}.")?;
    Ok(Status::Success)
}

/// No shell reads the address, and the browser is not waited for.
fn open_browser(address: &str) -> io::Result<()> {
    let (program, arguments): (OsString, &[&str]) = match std::env::var_os("BROWSER") {
        Some(program) if !program.is_empty() => (program, &[]),
        _ if cfg!(target_os = "macos") => ("open".into(), &[]),
        _ if cfg!(windows) => ("rundll32".into(), &["url.dll,FileProtocolHandler"]),
        _ => ("xdg-open".into(), &[]),
    };
    let mut browser = Command::new(program);
    browser.args(arguments).arg(address);
    browser.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().map(drop)
}
