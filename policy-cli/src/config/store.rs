//! `store` and `store_env`.

use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;

use super::Config;
use crate::error::Error;

impl Config {
    pub(super) fn check_store(&self) -> Result<(), Error> {
        let Some(store) = &self.keys.store else { return Ok(()) };
        let cause = if self.keys.store_env.is_some() {
            "give `store` or `store_env`, not both"
        } else if store.get_ref().is_empty() {
            "`store` is empty"
        } else if has_password(store.get_ref()) {
            "`store` holds a password: put the URL in a variable, and name that with `store_env`"
        } else {
            return Ok(());
        };
        Err(self.source.error(store.span(), cause))
    }

    /// A path or a URL, as `--store` takes it.
    pub(crate) fn store(&self) -> Result<Option<PathBuf>, Error> {
        if let Some(name) = &self.keys.store_env {
            return Ok(Some(self.source.secret("store_env", name)?.into()));
        }
        Ok(self.keys.store.as_ref().map(|store| match store.get_ref() {
            url if url.contains("://") => url.into(),
            path => self.source.resolve(path),
        }))
    }
}

/// Those from which this store takes its password. Otherwise they are a server's own business.
pub(crate) fn password_variables<'a>(
    store: Option<&Path>,
) -> impl Iterator<Item = &'a str> + use<'a> {
    let url = store.and_then(Path::to_str).filter(|it| it.contains("://") && !has_password(it));
    url.map(|_| ["PGPASSWORD", "PGPASSWORD_FILE"]).into_iter().flatten()
}

/// Not left to a URL parser: PostgreSQL's URLs may list several hosts.
pub(crate) fn has_password(store: &str) -> bool {
    store.split_once("://").is_some_and(|(_, rest)| {
        rest.split_once('@').is_some_and(|(user, _)| user.contains(':'))
            || percent_decode_str(rest).decode_utf8_lossy().contains("password=")
    })
}
