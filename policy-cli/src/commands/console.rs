//! `gavel console`: the web console by itself, on a store that guards write.

use std::collections::BTreeMap;
use std::io::Write;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, mpsc};
use std::thread;

use mcp_calls::{GuardedServer, Settings};
use mcp_gateway::{
    Console, ConsoleSettings, ConsoleSnapshot, ConsoleUsers, Listing, ProxiedServer, ToolList,
    note_event, random_secret,
};
use policy_eval::printable;
use policy_guard::{Guard, Mode, Store, StoreError, Watcher, local};
use tracing::subscriber::{NoSubscriber, with_default};

use super::Status;
use super::serve::reload::{self, Reloaded};
use crate::config::Config;
use crate::error::Error;
use crate::input::{CatalogArgs, load_layers, read_tool_list};
use crate::output::{Output, warn};
use crate::store::StoreArgs;

/// Serve the web console on loopback
#[derive(clap::Args)]
#[command(
    after_help = "Starts no server. With no [[console.users]], it prints a secret to log in with."
)]
pub(crate) struct Args {
    /// A gavel.toml that names the store, policies, catalogs and users; reloaded when it changes
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// A policy file to show and explain; repeat it for each layer
    #[arg(short, long = "policy", value_name = "FILE")]
    policies: Vec<PathBuf>,
    #[command(flatten)]
    catalogs: CatalogArgs,
    /// A loopback address; port 0 takes any that is free [default: 127.0.0.1:8932]
    #[arg(long, value_name = "ADDR", value_parser = parse_loopback)]
    listen: Option<SocketAddr>,
    #[command(flatten)]
    store: StoreArgs,
}

/// One reading of the configuration.
struct ConfigGeneration {
    config: Config,
    given_files: Vec<PathBuf>,
    _watcher: Option<Watcher>,
}

impl Reloaded for ConfigGeneration {
    fn config(&self) -> &Config {
        &self.config
    }

    fn given_files(&self) -> Vec<PathBuf> {
        self.given_files.clone()
    }
}

pub(super) fn run(args: &Args, out: &mut Output) -> Result<Status, Error> {
    mcp_gateway::log_to_stderr(false);
    let config = Config::load(args.config.as_deref())?;
    let (generation, snapshot) = args.read(config)?;
    let place = args.store.or_configured(&generation.config)?;
    let mut settings = args.settings(&generation.config, None)?;
    settings.store = Some(open(&place)?);
    let (place, first) = (place.into_given(), settings.clone());
    let (mut local_user, mut greeting) =
        (ConsoleUsers::listed_in(local::system_source()), String::new());
    if settings.users.is_empty() {
        greeting = add_local_user(&mut local_user)?;
        settings.users = local_user.clone();
    }
    let snapshot = Arc::new(Mutex::new(snapshot));
    let shown = Arc::clone(&snapshot);
    let console = Console::new(settings, move || lock(&shown).clone())?;

    let load = |_: &ConfigGeneration| {
        let (next, snapshot) = args.read(Config::load(args.config.as_deref())?)?;
        let mut settings = args.settings(&next.config, first.store.as_ref())?;
        if args.store.or_configured(&next.config)?.into_given() != place {
            return Err(Error::NeedsRestart("store"));
        }
        if settings.listen != first.listen {
            return Err(Error::NeedsRestart("listen"));
        }
        if settings.users.is_empty() {
            settings.users = local_user.clone();
        }
        Ok((next, (settings, snapshot)))
    };
    let apply = |(settings, next)| {
        console.replace(settings);
        *lock(&snapshot) = next;
        tracing::info!("reloaded the configuration");
    };
    let (stop, stopped) = mpsc::channel();
    thread::scope(|scope| {
        // Without a configuration, the generation stays here and goes on watching its policies.
        if let Some(path) = &args.config {
            let watch = move || reload::follow(path, generation, load, apply, &stopped);
            thread::Builder::new().name("gavel-config".into()).spawn_scoped(scope, watch)?;
        }
        let served = console.run(|| out.write_all(greeting.as_bytes()).and_then(|()| out.flush()));
        drop(stop);
        served
    })?;
    Ok(Status::Success)
}

impl Args {
    /// A `public_url`, and an address that needs one, are for the console in `serve`.
    fn settings(&self, config: &Config, store: Option<&Store>) -> Result<ConsoleSettings, Error> {
        let settings = config.console(store)?;
        let usual = match settings.public_url {
            Some(_) => Config::default().console(None)?.listen,
            None => settings.listen,
        };
        Ok(ConsoleSettings { listen: self.listen.unwrap_or(usual), public_url: None, ..settings })
    }

    fn read(&self, config: Config) -> Result<(ConfigGeneration, ConsoleSnapshot), Error> {
        let layers: Vec<_> = config.policies().chain(self.policies.iter().cloned()).collect();
        // An observer with a store of its own: it only holds the policy, and follows its files.
        let builder =
            Guard::builder(load_layers(&layers)?).mode(Mode::Observe).on_event(note_event);
        // Its warning that nothing is enforced would be taken to be about the guards.
        let guard = with_default(NoSubscriber::new(), || builder.build())?;
        let watcher = (!layers.is_empty()).then(|| guard.watch(layers, || ())).transpose();
        let watcher = watcher.map_err(mcp_gateway::Error::from)?;
        let servers = self.servers(&config, &guard)?;
        let snapshot =
            ConsoleSnapshot { guard, servers: Arc::new(move || servers.clone()), is_live: false };
        let catalogs = self.catalogs.files().map(|(_, path)| path.to_owned());
        let given_files = catalogs.chain(self.policies.iter().cloned()).collect();
        Ok((ConfigGeneration { config, given_files, _watcher: watcher }, snapshot))
    }

    fn servers(&self, config: &Config, guard: &Guard) -> Result<Vec<Listing>, Error> {
        let pinned = config.upstreams().map(|it| (it.name().to_owned(), it.catalog()));
        let given = self.catalogs.files().map(|(name, path)| (name.into(), Some(path.into())));
        let mut lists = BTreeMap::new();
        for (name, catalog) in config.manifest_catalogs()? {
            lists.insert(name, ToolList::from_catalog(&catalog).ok());
        }
        for (name, path) in pinned.chain(given) {
            lists.insert(name, path.as_deref().map(read_tool_list).transpose()?);
        }
        let listing = |(name, list): (String, Option<_>)| {
            // Safeguards can name connections, whose secrets the console does without.
            let settings = Settings { safeguards: Vec::new(), ..config.settings(&name, None) };
            let guarded = GuardedServer::new(&name, guard.clone(), settings)?;
            let server = ProxiedServer::new(guarded, None, config.renames(&name));
            Ok(Listing::from_catalog(&server, &list.unwrap_or_default()))
        };
        lists.into_iter().map(listing).collect()
    }
}

/// The console may start before the first guard does. The warning is for a mistyped path.
fn open(place: &StoreArgs) -> Result<Store, Error> {
    match place.open_existing() {
        Err(Error::NoStore(path) | Error::Store(StoreError::Missing(path))) => {
            warn(format_args!("there is no store at {}, so an empty one is made", path.display()));
            place.open()
        }
        opened => opened,
    }
}

/// Who `gavel approvals` would answer as. Returns the only telling of their secret.
fn add_local_user(users: &mut ConsoleUsers) -> Result<String, Error> {
    let name = whoami::username().map_err(|_| Error::NoUser)?;
    let secret = random_secret().map_err(mcp_gateway::Error::from)?;
    let greeting = format!("user    {}\nsecret  {secret}\n", printable(&name));
    users.add(&secret, name, None, local::own_groups()).map_err(|_| Error::NoUser)?;
    Ok(greeting)
}

fn parse_loopback(text: &str) -> Result<SocketAddr, &'static str> {
    let address = text.parse::<SocketAddr>().ok();
    address.filter(|it| it.ip().to_canonical().is_loopback()).ok_or(
        "expected a loopback address and a port, such as 127.0.0.1:8932; \
         to serve other machines, use [console] in `gavel serve`",
    )
}

fn lock(snapshot: &Mutex<ConsoleSnapshot>) -> MutexGuard<'_, ConsoleSnapshot> {
    snapshot.lock().unwrap_or_else(PoisonError::into_inner)
}
