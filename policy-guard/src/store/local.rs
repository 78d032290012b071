//! What gavel's own programs agree on, so that they can share a store: where it is, and who this
//! machine's users are.

use std::path::{Path, PathBuf};

use etcetera::{BaseStrategy, choose_base_strategy};

use super::Listing;

/// Where a store is.
pub enum Location {
    /// An SQLite file.
    File(PathBuf),
    /// The URL of a PostgreSQL database, which may hold a password.
    Database(String),
}

/// Why there is no [`Location`].
#[derive(Debug, thiserror::Error)]
pub enum LocationError {
    /// Taken as a path, it would make folders named after the password.
    #[error(
        "a store is the path of an SQLite file or a postgres:// URL, not a URL of another kind"
    )]
    OtherUrl,
    /// The default needs one.
    #[error("cannot find your home directory: name a store with --store or GAVEL_STORE")]
    NoHome,
}

impl Location {
    /// The store that was named, or else the user's own. That default is not relative, since MCP
    /// clients start servers from any working directory.
    ///
    /// # Errors
    /// See [`LocationError`].
    pub fn of(named: Option<&Path>) -> Result<Self, LocationError> {
        let Some(named) = named else {
            let folders = choose_base_strategy().map_err(|_| LocationError::NoHome)?;
            let state = folders.state_dir().unwrap_or_else(|| folders.data_dir());
            return Ok(Self::File(state.join("gavel").join("gavel.db")));
        };
        let text = named.to_string_lossy();
        match text.split_once("://") {
            None => Ok(Self::File(named.to_owned())),
            Some(("postgres" | "postgresql", _)) => Ok(Self::Database(text.into_owned())),
            Some(_) => Err(LocationError::OtherUrl),
        }
    }
}

/// The [source](crate::Approver::source) of this machine's users. Another machine has other users.
pub fn system_source() -> Option<String> {
    whoami::hostname().ok().map(|host| format!("system:{host}"))
}

/// A [directory](crate::Store::directory) that knows this machine's users.
pub fn look_up(source: &str, user: &str) -> Listing {
    match system_source() {
        Some(own) if own == source => system_user(user),
        _ => Listing::Unknown,
    }
}

#[cfg(unix)]
fn system_user(name: &str) -> Listing {
    let Some(user) = uzers::get_user_by_name(name) else { return Listing::Removed };
    Listing::Listed { tenant: None, roles: names(user.groups().unwrap_or_default()) }
}

#[cfg(not(unix))]
fn system_user(_: &str) -> Listing {
    Listing::Unknown
}

/// The groups of this process. One that cannot be looked up is left out, which only takes a role
/// away.
pub fn own_groups() -> Vec<String> {
    #[cfg(unix)]
    {
        let mut groups = uzers::group_access_list().unwrap_or_default();
        groups.extend(uzers::get_group_by_gid(uzers::get_effective_gid()));
        names(groups)
    }
    #[cfg(not(unix))]
    Vec::new()
}

#[cfg(unix)]
fn names(groups: Vec<uzers::Group>) -> Vec<String> {
    let names = groups.iter().filter_map(|group| Some(group.name().to_str()?.to_owned()));
    Vec::from_iter(std::collections::BTreeSet::from_iter(names))
}
