//! One reading of `gavel.toml`, turned into a running guard and a plan for the gateway.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use mcp_calls::{GuardedServer, TaskOwners};
use mcp_gateway::{ConsoleSettings, Plan, ProxiedServer, Remote, Source};
use policy_guard::{Guard, Mode, Store};

use super::Args;
use super::reload::Reloaded;
use crate::config::Config;
use crate::error::Error;
use crate::guarding::Running;

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30);

pub(super) struct ConfigGeneration {
    config: Config,
    given_policies: Vec<PathBuf>,
    running: Running,
    store: Option<PathBuf>,
    listen: Option<SocketAddr>,
    console_listen: Option<SocketAddr>,
    tasks: BTreeMap<String, Arc<TaskOwners>>,
}

impl ConfigGeneration {
    /// What follows an `earlier` generation takes over its store, and its record of who owns a task.
    pub(super) fn load(
        args: &Args,
        earlier: Option<&Self>,
        remote: &Remote,
    ) -> Result<(Self, (Plan, Guard)), Error> {
        let config = args.caller.config(Some(&args.config))?;
        let store = args.guard.store_of(&config)?;
        if let Some(earlier) = earlier {
            require_same("store", &earlier.store, &store)?;
            require_same("[metrics] listen", &earlier.config.metrics(), &config.metrics())?;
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
        let local_caller = http.is_none().then(|| args.caller.caller(&config)).transpose()?;

        let (guard, mut tasks) = (&running.guard, BTreeMap::new());
        let mut proxied = |name: &str, pins| {
            let mut settings = config.settings(name, Some(DEFAULT_TIMEOUT));
            settings.tasks = earlier.and_then(|it| it.tasks.get(name).cloned()).unwrap_or_default();
            tasks.insert(name.to_owned(), Arc::clone(&settings.tasks));
            let guarded = GuardedServer::new(name, guard.clone(), settings)?;
            Ok::<_, Error>(ProxiedServer::new(guarded, pins, config.renames(name)))
        };
        let mut servers = Vec::new();
        for upstream in config.upstreams() {
            let source = Source::Upstream(upstream.plan()?);
            let pins = upstream.pins(guard.mode() == Mode::Observe)?;
            servers.push((proxied(upstream.name(), pins)?, source));
        }
        for (name, manifest) in config.manifests()? {
            servers.push((proxied(&name, None)?, Source::Manifest(manifest)));
        }
        if servers.is_empty() {
            return Err(Error::NoServers(args.config.clone()));
        }
        let (unrouted, discovery) = (proxied("gavel", None)?, config.discovery());
        let metrics = config.metrics();
        let search_model = config.search_model()?;
        if search_model.is_some() && !discovery {
            tracing::warn!("[search_model] has no effect without `discovery = true`");
        }
        let plan = Plan {
            servers,
            unrouted,
            discovery,
            search_model,
            local_caller,
            http,
            console,
            metrics,
            store: running.store.clone(),
        };
        let guard = guard.clone();
        let given_policies = args.guard.policies.clone();
        Ok((
            Self { config, given_policies, running, store, listen, console_listen, tasks },
            (plan, guard),
        ))
    }
}

impl Reloaded for ConfigGeneration {
    fn config(&self) -> &Config {
        &self.config
    }

    fn given_files(&self) -> Vec<PathBuf> {
        self.given_policies.clone()
    }
}

/// A reload that takes the table away leaves the listener, and lets nobody in.
fn console(
    config: &Config,
    earlier: Option<&ConfigGeneration>,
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

fn require_same<T: PartialEq>(key: &'static str, before: &T, now: &T) -> Result<(), Error> {
    if before == now { Ok(()) } else { Err(Error::NeedsRestart(key)) }
}
