//! The store, channels, connections, listener and manifests, each set up as `serve` would.

use std::io;
use std::path::{self, Path};

use mcp_gateway::Endpoint;
use policy_guard::{Guard, Mode, StoreError};

use super::Checklist;
use crate::config::Config;
use crate::error::Error;
use crate::input::load_layers;
use crate::servers::Servers;
use crate::store::StoreArgs;
use crate::words::count;

pub(super) fn store(list: &mut Checklist, given: &StoreArgs, config: &Config) -> io::Result<()> {
    match given.or_configured(config).and_then(|store| describe_store(&store)) {
        Ok(state) => list.pass("store", state),
        Err(error) => {
            list.error("store", &error, "repair it, or check that this is the store you meant")
        }
    }
}

fn describe_store(store: &StoreArgs) -> Result<String, Error> {
    let path = store.path()?;
    match store.open_current() {
        Ok(store) => {
            pollster::block_on(store.check())?;
            return Ok(format!("{} opens, and this version can use it", path.display()));
        }
        Err(Error::Store(StoreError::Older(_))) => {
            let upgrade = "any other command upgrades it, and earlier versions then refuse it";
            return Ok(format!("{} is in an earlier format; {upgrade}", path.display()));
        }
        Err(Error::Store(StoreError::Missing(_))) => {}
        Err(Error::NoStore(_)) => require_room(&path).map_err(|error| {
            StoreError::Failed(format!("{} cannot be created: {error}", path.display()))
        })?,
        Err(error) => return Err(error),
    }
    Ok(format!("{} holds no store yet; one is created on first use", path.display()))
}

/// Tries the nearest folder that exists, with a file that has no name.
fn require_room(store: &Path) -> io::Result<()> {
    let store = path::absolute(store)?;
    let folder = store.ancestors().find(|it| it.exists()).unwrap_or(&store);
    tempfile::tempfile_in(folder).map(drop)
}

pub(super) fn channels(list: &mut Checklist, config: &Config) -> io::Result<()> {
    if config.mode() == Mode::Observe {
        return Ok(());
    }
    let usable = || {
        let channels = config.channels()?;
        let found = channels.len() as u64;
        let guard = Guard::builder(load_layers(&[])?);
        channels.into_iter().fold(guard, |guard, it| guard.channel(it)).build()?;
        Ok(found)
    };
    match usable() {
        Ok(0) => Ok(()),
        Ok(found) => list.pass("channels", count(found, "channel")),
        Err(error) => list.error("channels", &error, "correct its [channels] table"),
    }
}

pub(super) fn connections(list: &mut Checklist, config: &Config) -> io::Result<()> {
    if !config.has_connections() {
        return Ok(());
    }
    match load_layers(&[]).and_then(|policy| config.connect(Guard::builder(policy))) {
        Ok(_) if config.upstreams().any(|it| it.has_connection()) => {
            list.pass("connections", "their secrets are set; only upstreams' tokens are asked for")
        }
        Ok(_) => list.pass("connections", "their secrets are set; no token was asked for"),
        Err(error) => list.error("connections", &error, "correct its [connections] table"),
    }
}

pub(super) fn http(list: &mut Checklist, config: &Config) -> io::Result<()> {
    let checked = config.http(None).and_then(|settings| {
        settings.iter().try_for_each(|it| it.check())?;
        Ok(settings)
    });
    match checked {
        Ok(None) => Ok(()),
        Ok(Some(http)) => {
            let auth = if http.auth.is_some() { "with" } else { "without" };
            list.pass("http", format!("{}, {auth} authentication", http.listen))
        }
        Err(error) => list.error("http", &error, "correct the keys that [auth.jwt] names"),
    }
}

pub(super) fn console(list: &mut Checklist, config: &Config) -> io::Result<()> {
    if !config.has_console() {
        return Ok(());
    }
    match config.require_console_users().and_then(|()| config.console(None)) {
        Ok(console) => list.pass("console", format!("{}, and its secrets are set", console.listen)),
        Err(error) => list.error("console", &error, "correct its [console] table"),
    }
}

pub(super) fn manifests(
    list: &mut Checklist,
    config: &Config,
    servers: &mut Servers,
) -> io::Result<()> {
    if let Err(error) = servers.add_manifests() {
        list.error("manifest", &error, "correct its [manifest] table")?;
    }
    for (tool, endpoint) in config.manifest_endpoints() {
        let subject = format!("manifest {tool}");
        let found = endpoint.and_then(|endpoint| match endpoint {
            Endpoint::Command(command) => Ok(format!("runs {}", command.locate()?.display())),
            Endpoint::Http(_) => Ok("posts to a URL, which was not tried".to_owned()),
        });
        match found {
            Ok(detail) => list.pass(&subject, detail),
            Err(error) => list.error(&subject, &error, "install it, or correct `command`"),
        }?;
    }
    Ok(())
}
