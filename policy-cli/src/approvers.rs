//! The two lists that approvers come from: the operating system's users, and a console's.

use std::path::Path;

use policy_guard::local::{self, own_groups, system_source};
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

/// A console's file is read afresh, since whoever asks may never have loaded it.
pub(crate) fn look_up(source: &str, user: &str) -> Listing {
    match source.strip_prefix(CONSOLE).map(Path::new) {
        Some(path) if path.is_file() => {
            Config::load(Some(path)).map_or(Listing::Unknown, |config| config.console_user(user))
        }
        _ => local::look_up(source, user),
    }
}
