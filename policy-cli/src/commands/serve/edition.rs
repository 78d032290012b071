//! One reading of `gavel.toml`, turned into a running guard and a plan for the gateway.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::Duration;

use mcp_binding::Binding;
use mcp_gateway::{ConsoleSettings, Plan, Remote, Server, Source, caller_of};
use policy_guard::{Mode, Store};

use super::Args;
use super::reload::Reloaded;
use crate::config::Config;
use crate::error::Error;
use crate::guarding::Running;

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30);

pub(super) struct Edition {
    config: Config,
    running: Running,
    store: Option<PathBuf>,
    listen: Option<SocketAddr>,
    console_listen: Option<SocketAddr>,
    bindings: Vec<(String, Binding)>,
}

impl Edition {
    /// What follows an `earlier` edition takes over its store, and its record of who owns a task.
    pub(super) fn load(
        args: &Args,
        earlier: Option<&Self>,
        remote: &Remote,
    ) -> Result<(Self, Plan), Error> {
        let config = Config::load(Some(&args.config))?;
        let store = args.guard.store_of(&config)?;
        if let Some(earlier) = earlier {
            require_same("store", &earlier.store, &store)?;
            require_same("mode", &earlier.config.mode(), &config.mode())?;
        }
        let open = earlier.and_then(|it| it.running.store.clone());
        let running = args.guard.restart(&config, open, remote.announcer())?;
        let http = config.http(running.store.as_ref())?;
        let listen = http.as_ref().map(|http| http.listen);
        if let Some(earlier) = earlier {
            require_same("listen", &earlier.listen, &listen)?;
        }
        let console = console(&config, earlier, running.store.as_ref())?;
        let console_listen = console.as_ref().map(|console| console.listen);
        if http.is_some() && args.caller.is_given() {
            return Err(Error::CallerOverHttp);
        }
        let local_caller = http.is_none().then(|| args.caller.caller()).transpose()?;

        let guard = running.guard.clone();
        let bind = |name: &str| {
            let mut binding = config.binding(name, guard.clone(), Some(DEFAULT_TIMEOUT));
            let mut bindings = earlier.iter().flat_map(|it| &it.bindings);
            if let Some((_, before)) = bindings.find(|(server, _)| server == name) {
                binding = binding.keeping_tasks_of(before);
            }
            Ok::<_, Error>(match &local_caller {
                Some(caller) => binding.caller(caller.clone()).build()?,
                None => binding.identity(caller_of).build()?,
            })
        };
        let mut servers = Vec::new();
        for (name, source) in sources(&config, guard.mode())? {
            let actions = config.actions(&name);
            servers.push(Server { binding: bind(&name)?, name, actions, source });
        }
        if servers.is_empty() {
            return Err(Error::NoServers(args.config.clone()));
        }
        let bindings = servers.iter().map(|it| (it.name.clone(), it.binding.clone())).collect();
        let discovery = config.discovery();
        let plan = Plan {
            unrouted: bind("gavel")?,
            guard,
            servers,
            discovery,
            local_caller,
            http,
            console,
        };
        Ok((Self { config, running, store, listen, console_listen, bindings }, plan))
    }
}

impl Reloaded for Edition {
    fn config(&self) -> &Config {
        &self.config
    }
}

/// A reload that takes the table away leaves the listener, and lets nobody in.
fn console(
    config: &Config,
    earlier: Option<&Edition>,
    store: Option<&Store>,
) -> Result<Option<ConsoleSettings>, Error> {
    let settings = config.console(store)?;
    let Some(earlier) = earlier else {
        config.require_console_users()?;
        return Ok(config.has_console().then_some(settings));
    };
    if config.has_console() {
        require_same("[console] listen", &earlier.console_listen, &Some(settings.listen))?;
    }
    Ok(earlier.console_listen.map(|listen| ConsoleSettings { listen, ..settings }))
}

fn sources(config: &Config, mode: Mode) -> Result<Vec<(String, Source)>, Error> {
    let mut sources = Vec::new();
    for upstream in config.upstreams() {
        let source = Source::Upstream(upstream.plan()?, upstream.pins(mode == Mode::Observe)?);
        sources.push((upstream.name().to_owned(), source));
    }
    let manifests = config.manifests()?.into_iter();
    sources.extend(manifests.map(|(name, manifest)| (name, Source::Manifest(manifest))));
    Ok(sources)
}

fn require_same<T: PartialEq>(key: &'static str, before: &T, now: &T) -> Result<(), Error> {
    if before == now { Ok(()) } else { Err(Error::NeedsRestart(key)) }
}
