//! Why a guard could not be built, and why a call gave no result.

use crate::{Question, Refusal};

/// Why a [`Guard`](crate::Guard) could not be built.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum BuildError {
    /// The policy holds a `limit`, which the guard would have to ignore.
    #[error("{file}:{line}: this guard cannot enforce a `limit`; remove it from the policy")]
    #[non_exhaustive]
    Limit {
        /// The file that holds the limit.
        file: String,
        /// Its line, counted from 1.
        line: u32,
    },
}

/// Why [`Guard::run`](crate::Guard::run) has no result. `E` is the handler's own error.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum RunError<E> {
    /// The handler did not run.
    #[error(transparent)]
    Refused(Refusal),
    /// The handler did not run, and will once the caller's user accepts.
    #[error(transparent)]
    Question(Box<Question>),
    /// The handler ran and failed.
    #[error(transparent)]
    Handler(E),
}
