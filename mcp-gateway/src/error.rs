//! Why a server could not be used.

use std::{io, sync::Arc};

use crate::json::Json;

/// Why a server could not be used. It shows none of the server's text, which may quote a value.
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
    /// The server wants a user's token, and there is none that it accepts.
    #[error("the MCP server answered with HTTP status 401: sign in to it with `gavel login`")]
    LoginNeeded,
    /// The user's token lacks a scope, which the next login will ask for.
    #[error(
        "the MCP server answered with HTTP status 403, and wants more scopes: run `gavel login` \
         again to grant them"
    )]
    ScopeNeeded,
    /// A token could not be had, for the reason that the text gives.
    #[error("{0}")]
    Credential(String),
    /// The server answered with a redirect that is not safe to follow.
    #[error(
        "the MCP server answered with HTTP status {0}, and gavel follows only 307 and 308 within \
         one origin, five times at most: set `url` to the address that it leads to"
    )]
    Redirected(u16),
    /// The server no longer knows our session.
    #[error("the MCP server has ended the session")]
    SessionExpired,
    /// A URL or a credential cannot be used.
    #[error(transparent)]
    Url(#[from] UrlError),
    /// The server has not finished its handshake.
    #[error("the MCP server is still starting")]
    Starting,
    /// A server that each session has to itself is running as often as it may.
    #[error("the MCP server already runs for {0} sessions, which is its `max_sessions`")]
    Crowded(usize),
    /// One principal has as many of those as it may.
    #[error(
        "the MCP server already runs for {0} of this caller's sessions, which is its `max_sessions_per_principal`"
    )]
    CrowdedByCaller(usize),
    /// The server has stopped reading.
    #[error("the MCP server is too far behind with reading, so the message was not sent")]
    Backlog,
    /// The server stayed silent.
    #[error("the MCP server did not answer within {0} seconds; does it speak MCP?")]
    Silent(u64),
    /// The server is still there, but answers nothing.
    #[error("the MCP server has stopped answering pings")]
    Unresponsive,
    /// A server on HTTP+SSE wants its messages at an address that may not have its credentials.
    #[error(
        "the MCP server's `endpoint` event names no URL on its own origin, so nothing is sent there"
    )]
    ForeignEndpoint,
    /// The server answered with a JSON-RPC error.
    #[error("the MCP server answered with error {}", .0.get("code").parse::<i64>().unwrap_or_default())]
    Refused(Json),
    /// The server's answer does not fit the request.
    #[error("what the MCP server sent is not valid MCP")]
    Malformed,
    /// The server's answer is past the bound on a line.
    #[error("what the MCP server sent is larger than {} MiB", .0 >> 20)]
    TooLarge(usize),
    /// The server's cursors never end.
    #[error("the MCP server's list has more than {0} pages, or {mebibytes} MiB", mebibytes = .1 >> 20)]
    EndlessList(usize, usize),
    /// A list's result lacks its items.
    #[error("the MCP server's list has no `{0}` array")]
    NoItems(&'static str),
    /// No list has come from the server yet.
    #[error("the MCP server has not listed its tools yet")]
    Unlisted,
    /// The client on stdio takes no more of our output.
    #[error("the client has stopped reading")]
    NotRead,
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

/// Why a URL or a header cannot be used. It quotes neither, since both may hold a secret.
#[derive(Debug, Clone, thiserror::Error)]
pub enum UrlError {
    /// It does not parse, or has another scheme.
    #[error("expected an http:// or https:// URL")]
    NotHttp,
    /// It has a user or a password.
    #[error("a URL holds no user or password: name a variable that holds the credential")]
    UserInfo,
    /// Anyone on the way could read the credential.
    #[error("credentials go over plain http only to this machine: use an https:// URL")]
    Cleartext,
    /// The name is not an HTTP token.
    #[error("this is not the name of an HTTP header")]
    HeaderName,
    /// The protocol owns the header.
    #[error("gavel sets this header itself")]
    Reserved,
    /// Two settings give the same header.
    #[error("this header is set twice; a bearer token sets `Authorization`")]
    Repeated,
    /// The value would break the request.
    #[error("the credential holds a line break or another control character")]
    HeaderValue,
}
