//! Why a request could not be read.

use policy_lang::{Root, printable};

use super::{MAX_REQUEST_BYTES, MAX_REQUEST_DEPTH};

/// A request that cannot be decided. Treat it as denied.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error(transparent)]
pub struct RequestError(pub(super) Fault);

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub(super) enum Fault {
    #[error("the request is larger than {} MiB", MAX_REQUEST_BYTES >> 20)]
    TooLarge,
    #[error("the request nests deeper than {MAX_REQUEST_DEPTH} levels")]
    TooDeep,
    #[error("a request must be a JSON object")]
    NotAnObject,
    #[error("a request needs an `action` that is a string")]
    NoAction,
    #[error(
        "`{}` is not an attribute: a request holds `action` and any of {}",
        excerpt(.0),
        Root::ALL.map(Root::name).join(", ")
    )]
    UnknownKey(String),
    #[error("the key `{}` is repeated", excerpt(.0))]
    RepeatedKey(String),
    #[error("{0}")]
    Malformed(String),
}

impl RequestError {
    pub(super) fn malformed(message: String) -> Self {
        Self(Fault::Malformed(message))
    }
}

/// A key may be megabytes long, and may hold terminal escapes.
fn excerpt(key: &str) -> String {
    let start: String = key.chars().take(60).collect();
    let ellipsis = if start.len() < key.len() { "…" } else { "" };
    format!("{}{ellipsis}", printable(&start))
}
