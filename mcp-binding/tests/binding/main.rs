//! Drives guarded servers with rmcp's own client, in both protocol eras.

#![expect(
    clippy::unwrap_used,
    clippy::indexing_slicing,
    clippy::panic,
    reason = "test helpers fail by panicking"
)]

mod asking;
mod example;
mod harness;
mod identity;
mod observing;
mod resources;
mod safeguards;
mod server;
mod shop;
mod tools;
