//! Streamable HTTP, towards clients.

pub(crate) mod connections;
mod endpoint;
mod events;
mod exchange;
mod header_validation;
mod health;
mod metadata;
mod refusal;
mod server;
mod sessions;
mod settings;
mod site;

pub use self::settings::HttpSettings;
pub(crate) use self::{
    exchange::Service,
    health::{Health, Monitor},
    server::serve,
    site::{addressed, origin_of},
};
