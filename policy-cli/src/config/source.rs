//! The file's text and place, for errors with a line and for relative paths.

use std::fmt::Display;
use std::ops::Range;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use toml::Spanned;

use crate::error::Error;
use crate::input::read_text;

#[derive(Default)]
pub(super) struct Source {
    path: PathBuf,
    text: String,
}

impl Source {
    pub(super) fn read(path: &Path) -> Result<Self, Error> {
        Ok(Self { path: path.to_owned(), text: read_text(path, Error::ConfigTooLarge)? })
    }

    pub(super) fn is_as_saved(&self) -> bool {
        !self.path.is_file() || Self::read(&self.path).is_ok_and(|now| now.text == self.text)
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

    /// The value of the variable that `key` names. The name is not shown, in case it is the value.
    pub(super) fn secret(&self, key: &str, name: &Spanned<String>) -> Result<String, Error> {
        let value = std::env::var(name.get_ref()).ok().filter(|value| !value.is_empty());
        value.ok_or_else(|| self.unset(key, name))
    }

    pub(super) fn unset(&self, key: &str, name: &Spanned<String>) -> Error {
        let cause = format!("the environment variable that `{key}` names is unset or empty");
        self.error(name.span(), cause)
    }
}
