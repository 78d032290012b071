//! The file's text and place, for errors with a line and for relative paths.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use serde::de::DeserializeOwned;
use toml::Spanned;

use crate::error::Error;
use crate::input::read_text;

#[derive(Default)]
pub(super) struct Source {
    pub(super) path: PathBuf,
    text: String,
    /// What each secret's file held when it was read.
    secrets: Mutex<BTreeMap<PathBuf, Option<String>>>,
}

/// The variable that names a file with the value of the variable `name`.
pub(super) fn file_variable(name: &str) -> String {
    format!("{name}_FILE")
}

/// `None` if the variable itself is set.
pub(super) fn secret_file(name: &str) -> Option<PathBuf> {
    let set = |name: &str| std::env::var_os(name).filter(|it| !it.is_empty());
    set(&file_variable(name)).filter(|_| set(name).is_none()).map(PathBuf::from)
}

/// No error shows the path, in case it is the secret itself.
pub(super) fn read_secret(path: &Path) -> Result<String, String> {
    match read_text(path, Error::ConfigTooLarge) {
        Ok(text) => {
            let secret = text.trim_start_matches('\u{feff}').trim();
            if secret.is_empty() { Err("is empty".to_owned()) } else { Ok(secret.to_owned()) }
        }
        Err(error) => {
            let error = error.to_string();
            let cause = error.rsplit(&*path.to_string_lossy()).next().unwrap_or_default();
            let cause =
                cause.trim_start_matches(|it: char| it.is_ascii_digit() || ": ".contains(it));
            Err(format!("cannot be read: {cause}"))
        }
    }
}

impl Source {
    pub(super) fn read(path: &Path) -> Result<Self, Error> {
        let text = read_text(path, Error::ConfigTooLarge)?;
        Ok(Self { path: path.to_owned(), text, secrets: Mutex::default() })
    }

    pub(super) fn is_as_saved(&self) -> bool {
        let is_same = |now: Self| now.text == self.text;
        (!self.path.is_file() || Self::read(&self.path).is_ok_and(is_same))
            && self.secrets().iter().all(|(path, was)| read_secret(path).ok() == *was)
    }

    fn secrets(&self) -> MutexGuard<'_, BTreeMap<PathBuf, Option<String>>> {
        self.secrets.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The files that have given secrets so far.
    pub(super) fn read_files(&self) -> Vec<PathBuf> {
        self.secrets().keys().cloned().collect()
    }

    pub(super) fn parse<T: DeserializeOwned>(&self) -> Result<T, Error> {
        toml::from_str(&self.text)
            .map_err(|error| self.error(error.span().unwrap_or_default(), error.message()))
    }

    /// The line itself is not shown: it may hold a secret that should not be there.
    pub(super) fn error(&self, at: Range<usize>, cause: impl Display) -> Error {
        Error::Config { path: self.path.clone(), line: self.line(at), cause: cause.to_string() }
    }

    pub(super) fn line(&self, at: Range<usize>) -> usize {
        1 + self.text.bytes().take(at.start).filter(|byte| *byte == b'\n').count()
    }

    pub(super) fn resolve(&self, path: impl AsRef<Path>) -> PathBuf {
        self.path.parent().unwrap_or(Path::new("")).join(path)
    }

    /// The value of the variable that `key` names, or else the text of the file that its `_FILE`
    /// names. An unset name is not shown, in case it is the value.
    pub(super) fn secret(&self, key: &str, name: &Spanned<String>) -> Result<String, Error> {
        let value = std::env::var(name.get_ref()).ok().filter(|value| !value.is_empty());
        #[cfg(feature = "full")]
        if value.is_some() && std::env::var_os(file_variable(name.get_ref())).is_some() {
            tracing::warn!("{0}_FILE is ignored, since {0} is set too", name.get_ref());
        }
        let cause = match (value, secret_file(name.get_ref())) {
            (Some(value), _) => return Ok(value),
            (None, Some(path)) => {
                let secret = read_secret(&path);
                self.secrets().insert(path, secret.clone().ok());
                match secret {
                    Ok(secret) => return Ok(secret),
                    Err(flaw) => format!("the file in {} {flaw}", file_variable(name.get_ref())),
                }
            }
            (None, None) => {
                format!("the environment variable that `{key}` names is unset or empty")
            }
        };
        Err(self.error(name.span(), cause))
    }
}
