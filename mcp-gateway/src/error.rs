//! Why a server could not be used.

use std::{io, sync::Arc};

use rmcp::{ErrorData, ServiceError};

/// Why a server could not be used. It holds none of the server's text, which may quote a value.
#[derive(Debug, Clone, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The server's program could not be run.
    #[error("cannot start `{program}`: {source}")]
    Spawn {
        /// The program, without its arguments.
        program: String,
        /// What the operating system said.
        source: Arc<io::Error>,
    },
    /// The server exited, or closed its output.
    #[error("the MCP server has stopped; its standard error may say why")]
    Stopped,
    /// No connection to the server could be made, so nothing was sent.
    #[error("the MCP server cannot be reached: {0}")]
    Unreachable(String),
    /// The connection broke after a request may have been sent.
    #[error("the MCP server did not answer, and may have acted on the request: {0}")]
    Cut(String),
    /// The server answered with an HTTP error.
    #[error("the MCP server answered with HTTP status {0}")]
    Status(u16),
    /// The server no longer knows our session.
    #[error("the MCP server has ended the session")]
    SessionExpired,
    /// A URL or a credential cannot be used.
    #[error(transparent)]
    Url(#[from] crate::UrlError),
    /// The server has not finished its handshake.
    #[error("the MCP server is still starting")]
    Starting,
    /// A server that each session has to itself is running as often as it may.
    #[error("the MCP server already runs for {0} sessions, which is its `max_sessions`")]
    Crowded(usize),
    /// The server stayed silent.
    #[error("the MCP server did not answer within {0} seconds; does it speak MCP?")]
    Silent(u64),
    /// The server answered with a JSON-RPC error.
    #[error("the MCP server answered with error {0}")]
    Refused(i32),
    /// The server's answer does not fit the request.
    #[error("the MCP server's answer is not valid MCP")]
    Malformed,
    /// The server's answer is past the bound on a line.
    #[error("the MCP server's answer is larger than {} MiB", .0 >> 20)]
    TooLarge(usize),
    /// The server's cursors never end.
    #[error("the MCP server's tool list has more than {0} pages")]
    EndlessList(usize),
    /// The client did not open the session as MCP has it.
    #[error("the client did not open an MCP session")]
    NoSession,
    /// The address to listen on could not be bound.
    #[error("cannot listen on {address}: {source}")]
    Listen {
        /// As it was configured.
        address: std::net::SocketAddr,
        /// What the operating system said.
        source: Arc<io::Error>,
    },
    /// Other machines could call without a token.
    #[error("{0} is not a loopback address, so it needs [auth.jwt] or [[auth.tokens]]")]
    Exposed(std::net::SocketAddr),
    /// The keys that verify tokens cannot be used, as the text says.
    #[error("{0}")]
    Keys(String),
    /// A signal ended the work before it was done.
    #[error("interrupted")]
    Interrupted,
    /// The operating system refused something that the gateway itself needs.
    #[error("cannot set up the gateway: {0}")]
    System(Arc<io::Error>),
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self::System(Arc::new(error))
    }
}

impl From<ServiceError> for Error {
    fn from(error: ServiceError) -> Self {
        match error {
            ServiceError::McpError(error) => Self::Refused(error.code.0),
            ServiceError::ResponseTooLarge { max_line_length } => Self::TooLarge(max_line_length),
            ServiceError::TransportClosed => Self::Stopped,
            ServiceError::TransportSend(sent) => {
                sent.error.downcast().map_or(Self::Stopped, |ours| *ours)
            }
            _ => Self::Malformed,
        }
    }
}

impl From<Error> for ErrorData {
    fn from(error: Error) -> Self {
        Self::internal_error(format!("gavel: {error}"), None)
    }
}

/// What the client is told: the server's own error unchanged, or else what went wrong.
pub(crate) fn for_client(error: ServiceError) -> ErrorData {
    match error {
        ServiceError::McpError(error) => error,
        other => Error::from(other).into(),
    }
}
