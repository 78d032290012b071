//! `[search_model]`: what a search for tools asks when words alone are not enough.

use serde::Deserialize;
use toml::Spanned;

use super::auth::Name;
use super::channels::Span;

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "the table [search_model]")]
pub(super) struct Table {
    pub(super) url: Spanned<String>,
    pub(super) model: Name,
    pub(super) token_env: Option<Spanned<String>>,
    pub(super) timeout: Option<Span>,
}
