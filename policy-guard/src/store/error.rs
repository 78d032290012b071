//! Why a store could not be used.

use std::{fmt, path::PathBuf};

/// Why a [`Store`](crate::Store) could not be opened, read or written.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum StoreError {
    /// Nothing has been recorded here. A database is named by its address, with no password.
    #[error("there is no store at {}", .0.display())]
    Missing(PathBuf),
    /// The file is something else. It was not changed.
    #[error("{} is not a gavel store", .0.display())]
    Foreign(PathBuf),
    /// A newer version of gavel wrote the store. It was not changed.
    #[error("the store {} is from a newer version of gavel; upgrade, or use another", .0.display())]
    Newer(PathBuf),
    /// The store is locked, damaged or out of reach, as the text says.
    #[error("cannot use the store: {0}")]
    Failed(String),
    /// The store is in an earlier format, and was opened in a way that changes nothing.
    #[error("the store {} is in an earlier format", .0.display())]
    Older(PathBuf),
}

impl StoreError {
    pub(super) fn failed(cause: impl fmt::Display) -> Self {
        Self::Failed(cause.to_string())
    }

    /// For each of the callers that one failure refuses.
    pub(super) fn duplicate(&self) -> Self {
        match self {
            Self::Missing(place) => Self::Missing(place.clone()),
            Self::Foreign(place) => Self::Foreign(place.clone()),
            Self::Newer(place) => Self::Newer(place.clone()),
            Self::Older(place) => Self::Older(place.clone()),
            Self::Failed(cause) => Self::Failed(cause.clone()),
        }
    }
}
