//! Where commands keep their state.

use std::path::{Path, PathBuf};

use policy_guard::local::Location;
use policy_guard::{Store, StoreError};

use crate::approvers;
use crate::config::Config;
use crate::error::Error;

const DATABASE: &str = "PostgreSQL";

type Open<T> = fn(&T) -> Result<Store, StoreError>;

#[derive(Clone, clap::Args)]
pub(crate) struct StoreArgs {
    /// An SQLite file or a postgres:// URL [default: gavel/gavel.db in your state directory]
    #[arg(
        long,
        value_name = "PATH|URL",
        env = "GAVEL_STORE",
        hide_env_values = true,
        global = true
    )]
    store: Option<PathBuf>,
}

/// For a command that works on what guards have stored.
#[derive(clap::Args)]
pub(crate) struct ExistingStore {
    /// A gavel.toml that names the store
    #[arg(long, value_name = "FILE", global = true)]
    config: Option<PathBuf>,
    #[command(flatten)]
    store: StoreArgs,
}

impl ExistingStore {
    pub(crate) fn locate(&self) -> Result<StoreArgs, Error> {
        self.store.or_configured(&Config::load(self.config.as_deref())?)
    }

    pub(crate) fn open(&self) -> Result<Store, Error> {
        self.locate()?.open_existing()
    }
}

impl StoreArgs {
    /// The option, or else the variable, or else what `gavel.toml` says.
    pub(crate) fn or_configured(&self, config: &Config) -> Result<Self, Error> {
        let store = if self.store.is_some() { self.store.clone() } else { config.store()? };
        Ok(Self { store })
    }

    pub(crate) fn into_given(self) -> Option<PathBuf> {
        self.store
    }

    /// Opens the store, and creates it if need be.
    pub(crate) fn open(&self) -> Result<Store, Error> {
        let store = match self.location()? {
            Location::Database(url) => Store::postgres(&url)?,
            Location::File(path) => Store::sqlite(path)?,
        };
        Ok(store.directory(approvers::look_up))
    }

    /// Opens the store for a command that only reads, so that a mistyped path creates nothing.
    pub(crate) fn open_existing(&self) -> Result<Store, Error> {
        // The store warns of an upgrade, and of entries that it cannot reach.
        mcp_gateway::log_to_stderr(false);
        let store = self.open_by(Store::postgres_existing, |path| Store::sqlite_existing(path))?;
        Ok(store.directory(approvers::look_up))
    }

    /// The same, but it upgrades nothing.
    pub(crate) fn open_current(&self) -> Result<Store, Error> {
        self.open_by(Store::postgres_current, Store::sqlite_current)
    }

    fn open_by(&self, postgres: Open<str>, sqlite: Open<Path>) -> Result<Store, Error> {
        let path = match self.location()? {
            Location::Database(url) => return Ok(postgres(&url)?),
            Location::File(path) => path,
        };
        if !path.try_exists().map_err(Error::reading(&path))? {
            return Err(Error::NoStore(path));
        }
        Ok(sqlite(&path)?)
    }

    /// `None` for a database.
    pub(crate) fn file(&self) -> Result<Option<PathBuf>, Error> {
        Ok(match self.location()? {
            Location::File(path) => Some(path),
            Location::Database(_) => None,
        })
    }

    fn location(&self) -> Result<Location, Error> {
        Ok(Location::of(self.store.as_deref())?)
    }

    /// For messages: the file, or a database's host and name.
    pub(crate) fn name(&self) -> Result<String, Error> {
        let url = match self.location()? {
            Location::File(path) => return Ok(path.display().to_string()),
            Location::Database(url) => url::Url::parse(&url).ok(),
        };
        // A password with a bare `/`, `?` or `#` in it is read as the port and the path.
        Ok(match url.filter(|url| !url[url::Position::AfterHost..].contains('@')) {
            Some(url) => format!(
                "PostgreSQL at {}",
                &url[url::Position::BeforeHost..url::Position::AfterPath]
            ),
            None => DATABASE.to_owned(),
        })
    }

    /// The file, or for a database a name that shows nothing of its URL.
    pub(crate) fn path(&self) -> Result<PathBuf, Error> {
        Ok(self.file()?.unwrap_or_else(|| DATABASE.into()))
    }
}
