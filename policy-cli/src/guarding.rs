//! A running guard, from flags and `gavel.toml`.

use std::path::PathBuf;

use policy_guard::{Guard, Mode, Policy, Store, Watcher};

use crate::config::Config;
use crate::error::Error;
use crate::input::load_layers;
use crate::output::Format;
use crate::store::StoreArgs;

#[derive(Clone, clap::Args)]
pub(crate) struct GuardArgs {
    /// A policy file, reloaded when it changes; repeat it for each layer
    #[arg(short, long = "policy", value_name = "FILE")]
    pub(crate) policies: Vec<PathBuf>,
    /// A policy to try beside the one in force, which changes nothing; repeat it for each layer
    #[arg(long, value_name = "FILE")]
    shadow: Vec<PathBuf>,
    /// Record every call and enforce nothing
    #[arg(long)]
    observe: bool,
    /// Refuse to start without a durable store and a policy that denies by default
    #[arg(long, conflicts_with = "observe")]
    production: bool,
    /// Keep no range or median of numeric arguments
    #[arg(long)]
    no_numbers: bool,
    #[command(flatten)]
    store: StoreArgs,
    /// How to write the log on standard error
    #[arg(long, value_name = "FORMAT", default_value = "text")]
    log_format: Format,
}

/// A guard whose policy follows its files. Dropping it writes what is still in memory.
pub(crate) struct Running {
    pub(crate) guard: Guard,
    /// `None` when an observer could not open it.
    pub(crate) store: Option<Store>,
    _watchers: [Option<Watcher>; 2],
}

impl GuardArgs {
    pub(crate) fn start_log(&self) {
        mcp_gateway::log_to_stderr(matches!(self.log_format, Format::Json));
    }

    pub(crate) fn start(
        &self,
        config: &Config,
        reloaded: impl FnMut() + Send + 'static,
    ) -> Result<Running, Error> {
        self.restart(config, None, reloaded).inspect(|running| review(&running.guard))
    }

    /// Builds a guard on a `store` that is already open. Without one, it opens the configured one.
    pub(crate) fn restart(
        &self,
        config: &Config,
        store: Option<Store>,
        reloaded: impl FnMut() + Send + 'static,
    ) -> Result<Running, Error> {
        let mode = self.mode(config)?;
        let layers: Vec<_> = config.policies().chain(self.policies.iter().cloned()).collect();
        let policy = load_layers(&layers)?;
        let mut channels = Vec::new();
        if mode != Mode::Observe {
            require_rules(&policy, &layers)?;
            channels = config.channels()?;
        }
        let mut builder = config.connect(Guard::builder(policy).mode(mode))?;
        for channel in channels {
            builder = builder.channel(channel);
        }
        let store = match store.map_or_else(|| self.store.or_configured(config)?.open(), Ok) {
            Ok(store) => Some(store),
            // No verdict is acted on, so the server works without its record.
            Err(error) if mode == Mode::Observe => {
                tracing::warn!("NOTHING IS BEING RECORDED: {error}");
                None
            }
            Err(error) => return Err(error),
        };
        if let Some(store) = &store {
            builder = builder.store(store.clone());
        }
        if self.no_numbers {
            builder = builder.without_numbers();
        }
        if let Some(age) = config.retention() {
            builder = builder.retention(age);
        }
        let given = self.policies.iter().filter_map(|path| std::path::absolute(path).ok());
        let origin = format!("{:?}", Vec::from_iter([config.path()].into_iter().chain(given)));
        let guard = builder.origin(origin).on_event(mcp_gateway::note_event).build()?;
        let watcher = (!layers.is_empty()).then(|| guard.watch(layers, reloaded)).transpose();
        let watcher = watcher.unwrap_or_else(|error| {
            tracing::warn!("the policy will not be reloaded: {error}");
            None
        });
        let shadow = Some(config.shadow(&self.shadow)).filter(|layers| !layers.is_empty());
        let log = |error: &_| tracing::warn!("the shadow policy will not be reloaded: {error}");
        let shadow = shadow.and_then(|layers| guard.watch_shadow(layers).inspect_err(log).ok());
        Ok(Running { guard, store, _watchers: [watcher, shadow] })
    }

    /// The store that would be opened, as a path or a URL; `None` for the default.
    pub(crate) fn store_of(&self, config: &Config) -> Result<Option<PathBuf>, Error> {
        Ok(self.store.or_configured(config)?.into_given())
    }

    fn mode(&self, config: &Config) -> Result<Mode, Error> {
        match config.mode() {
            Mode::Production if self.observe => Err(Error::ObserveInProduction),
            _ if self.observe => Ok(Mode::Observe),
            _ if self.production => Ok(Mode::Production),
            configured => Ok(configured),
        }
    }
}

/// For a guard that has just come into force.
pub(crate) fn review(guard: &Guard) {
    if let Err(error) = guard.review_approvals() {
        tracing::warn!("open approvals may still show an earlier policy: {error}");
    }
}

pub(crate) fn require_rules(policy: &Policy, layers: &[PathBuf]) -> Result<(), Error> {
    if let Some(path) = policy.empty_layer().and_then(|layer| layers.get(layer)) {
        return Err(Error::EmptyPolicy(path.clone()));
    }
    if layers.is_empty() { Err(Error::NoPolicy) } else { Ok(()) }
}

impl Drop for Running {
    fn drop(&mut self) {
        if let Err(error) = self.guard.flush() {
            tracing::warn!("the last calls were not recorded: {error}");
        }
    }
}
