//! Why a guard could not be built, and why a call gave no result.

use std::convert::Infallible;

use policy_eval::printable;

use crate::{Question, Refusal, Withheld, quote::quote};

/// Why a [`Guard`](crate::Guard) could not be built.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum BuildError {
    /// A `via` names a channel that the guard was not given.
    #[error("{}:{line}: no channel named {} is configured", printable(file), quote(channel))]
    #[non_exhaustive]
    UnknownChannel {
        /// The file that holds the rule.
        file: String,
        /// Its line, counted from 1.
        line: u32,
        /// The name after `via`.
        channel: String,
    },
    /// Nothing could ever be approved on a channel, it was given twice, or safeguards name it
    /// and it was not given.
    #[error("the channel {} cannot be used: {flaw}", quote(channel))]
    #[non_exhaustive]
    BadChannel {
        /// Its name.
        channel: String,
        /// What is wrong with it.
        flaw: &'static str,
    },
    /// Safeguards name a connection that the guard was not given.
    #[error("no connection named {} is configured", quote(connection))]
    #[non_exhaustive]
    UnknownConnection {
        /// Its name.
        connection: String,
    },
    /// In production mode, no layer denies by default.
    #[error("{}:{line}: production mode needs `default deny`", printable(file))]
    #[non_exhaustive]
    LenientDefault {
        /// The file that holds the default.
        file: String,
        /// Its line, counted from 1.
        line: u32,
    },
    /// In production mode, the store would not outlast the process.
    #[error("production mode needs a durable store: SQLite or PostgreSQL")]
    VolatileStore,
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
    // Not transparent, so that this is an `Error` even when `E` is a `String` or a boxed error.
    #[error("{0}")]
    Handler(E),
    /// The handler began, but it timed out or its result did not pass.
    #[error(transparent)]
    Withheld(Withheld),
}

impl RunError<Infallible> {
    /// The same error, for any handler.
    pub(crate) fn widen<E>(self) -> RunError<E> {
        match self {
            Self::Refused(refusal) => RunError::Refused(refusal),
            Self::Question(question) => RunError::Question(question),
            Self::Withheld(withheld) => RunError::Withheld(withheld),
        }
    }
}

impl<E> RunError<RunError<E>> {
    /// For a handler that screens its own result, and so fails with a `RunError` itself.
    pub fn flatten(self) -> RunError<E> {
        match self {
            Self::Refused(refusal) => RunError::Refused(refusal),
            Self::Question(question) => RunError::Question(question),
            Self::Withheld(withheld) => RunError::Withheld(withheld),
            Self::Handler(error) => error,
        }
    }
}
