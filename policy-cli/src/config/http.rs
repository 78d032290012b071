//! `[http]` and `[metrics]`: where the gateway listens, and for whom.

use std::net::SocketAddr;
use std::num::{NonZeroU32, NonZeroUsize};

use serde::Deserialize;
use toml::Spanned;

use super::channels::Span;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "the table [http]")]
pub(super) struct Table {
    pub(super) listen: Option<Spanned<String>>,
    pub(super) public_url: Option<Spanned<String>>,
    pub(super) hosts: Vec<Spanned<String>>,
    pub(super) origins: Vec<Spanned<String>>,
    pub(super) rate_limit: Option<Rate>,
    pub(super) max_connections: Option<NonZeroUsize>,
    pub(super) max_sessions_per_principal: Option<NonZeroUsize>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table such as { requests = 600, per = \"1m\" }")]
pub(super) struct Rate {
    pub(super) requests: NonZeroU32,
    pub(super) per: Span,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "the table [metrics]")]
pub(super) struct Metrics {
    pub(super) listen: SocketAddr,
}
