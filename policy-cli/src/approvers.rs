//! The two lists that approvers come from: the operating system's users, and a console's.

use std::path::Path;

use policy_guard::{Approver, Listing};

use crate::config::Config;
use crate::error::Error;

const CONSOLE: &str = "console:";

/// The user of this process, from its ids. `$USER` is whatever its owner likes.
pub(crate) struct LocalUser {
    pub(crate) name: String,
    pub(crate) groups: Vec<String>,
}

impl LocalUser {
    pub(crate) fn find() -> Result<Self, Error> {
        Ok(Self { name: whoami::username().map_err(|_| Error::NoUser)?, groups: own_groups() })
    }

    pub(crate) fn approver(&self) -> Approver {
        system_source()
            .into_iter()
            .fold(Approver::new(&self.name).roles(&self.groups), Approver::source)
    }
}

pub(crate) fn console_source(config: &Path) -> String {
    format!("{CONSOLE}{}", config.display())
}

/// Another machine has other users.
pub(crate) fn system_source() -> Option<String> {
    whoami::hostname().ok().map(|host| format!("system:{host}"))
}

/// A console's file is read afresh, since whoever asks may never have loaded it.
pub(crate) fn look_up(source: &str, user: &str) -> Listing {
    match source.strip_prefix(CONSOLE).map(Path::new) {
        Some(path) if path.is_file() => {
            Config::load(Some(path)).map_or(Listing::Unknown, |config| config.console_user(user))
        }
        None if system_source().is_some_and(|own| own == source) => system_user(user),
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

/// A group that cannot be looked up is left out, which only takes a role away.
#[cfg(unix)]
pub(crate) fn own_groups() -> Vec<String> {
    let mut groups = uzers::group_access_list().unwrap_or_default();
    groups.extend(uzers::get_group_by_gid(uzers::get_effective_gid()));
    names(groups)
}

#[cfg(not(unix))]
pub(crate) fn own_groups() -> Vec<String> {
    Vec::new()
}

#[cfg(unix)]
fn names(groups: Vec<uzers::Group>) -> Vec<String> {
    let names = groups.iter().filter_map(|group| Some(group.name().to_str()?.to_owned()));
    Vec::from_iter(std::collections::BTreeSet::from_iter(names))
}
