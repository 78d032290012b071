//! Where commands keep their state.

use std::path::PathBuf;

use etcetera::{BaseStrategy, choose_base_strategy};
use policy_guard::Store;

use crate::error::Error;

#[derive(clap::Args)]
pub(crate) struct StoreArgs {
    /// The SQLite store [default: gavel/gavel.db in your state directory]
    #[arg(long, value_name = "PATH", env = "GAVEL_STORE", hide_env_values = true)]
    store: Option<PathBuf>,
}

impl StoreArgs {
    /// Opens the store, and creates it if need be.
    pub(crate) fn open(&self) -> Result<Store, Error> {
        Ok(Store::sqlite(self.path()?)?)
    }

    /// Opens the store for a command that only reads, so that a mistyped path creates nothing.
    pub(crate) fn open_existing(&self) -> Result<Store, Error> {
        let path = self.path()?;
        if !path.try_exists().map_err(Error::reading(&path))? {
            return Err(Error::NoStore(path));
        }
        Ok(Store::sqlite_existing(path)?)
    }

    /// The default is not relative, since MCP clients start servers from any working directory.
    pub(crate) fn path(&self) -> Result<PathBuf, Error> {
        match &self.store {
            // Taken as a path, it would make folders named after the password.
            Some(path) if path.to_string_lossy().contains("://") => Err(Error::StoreUrl),
            Some(path) => Ok(path.clone()),
            None => {
                let folders = choose_base_strategy().map_err(|_| Error::NoHome)?;
                let state = folders.state_dir().unwrap_or_else(|| folders.data_dir());
                Ok(state.join("gavel").join("gavel.db"))
            }
        }
    }
}
