//! Connections to servers, and their supervision.

mod activity;
pub(crate) mod children;
mod connection;
pub(crate) mod contact;
mod credential;
pub(crate) mod endpoint;
mod greeted;
mod handshake;
mod http;
pub(crate) mod inbox;
pub(crate) mod link;
mod liveness;
pub(crate) mod process;
mod sent_tokens;
mod stdio;
mod subscriptions;
pub(crate) mod supervisor;
mod tools;

pub(crate) use self::{
    greeted::Upstream,
    handshake::{PROBE_PATIENCE, discover_request},
    subscriptions::Watch,
};
