//! HTTP and stdio, towards clients. It settles who is calling, and decides no call.

pub(crate) mod client;
pub(crate) mod dispatch;
pub(crate) mod http;
mod lifecycle;
pub(crate) mod outbox;
pub(crate) mod stdio;
