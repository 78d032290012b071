//! Streamable HTTP to a server of either era.

mod authorize;
mod body;
mod connection;
mod exchange;

pub(super) use self::connection::HttpConnection;
