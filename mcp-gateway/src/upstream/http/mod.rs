//! Streamable HTTP to a server of either era, and the HTTP+SSE that came before it.

mod authorize;
mod body;
mod connection;
mod exchange;
mod sse;

pub(super) use self::{connection::HttpConnection, sse::SseConnection};
