//! `[channels.NAME]`: who answers the asks that name it.

use std::num::NonZeroUsize;
use std::time::Duration;

use serde::Deserialize;
use toml::Spanned;

use super::Config;
use crate::error::Error;

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table such as [channels.finance]")]
pub(super) struct Table {
    pub(super) roles: Option<Vec<String>>,
    pub(super) users: Option<Vec<String>>,
    pub(super) approvers: Option<NonZeroUsize>,
    pub(super) requester_may_answer: Option<bool>,
    pub(super) expires: Option<Span>,
    pub(super) webhook: Option<WebhookTable>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table with `url` and `secret_env`")]
pub(super) struct WebhookTable {
    pub(super) url: Spanned<String>,
    pub(super) secret_env: Spanned<String>,
}

#[derive(Deserialize)]
#[serde(try_from = "String")]
pub(super) struct Span(pub(super) Duration);

impl TryFrom<String> for Span {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        // humantime reads `30M` as months, which whoever typed it is unlikely to mean.
        let span = humantime::parse_duration(&text.to_lowercase()).ok().filter(|it| !it.is_zero());
        span.map(Self)
            .ok_or("expected a time above zero, such as \"90s\", \"15m\", \"1h\" or \"2d\"")
    }
}

impl Table {
    pub(super) fn secret_variable(&self) -> Option<&Spanned<String>> {
        self.webhook.as_ref().map(|webhook| &webhook.secret_env)
    }

    /// Reads as "nobody", but a channel with no list is open to everybody.
    fn lists_nobody(&self) -> bool {
        let mut lists = self.roles.iter().chain(&self.users).peekable();
        lists.peek().is_some() && lists.all(Vec::is_empty)
    }
}

impl Config {
    pub(super) fn check_channels(&self) -> Result<(), Error> {
        let cause = "this channel lists nobody: name a user or a role, or leave both keys out to \
                     let anyone answer";
        let empty = self.keys.channels.values().find(|table| table.get_ref().lists_nobody());
        empty.map_or(Ok(()), |table| Err(self.source.error(table.span(), cause)))
    }

    /// A guard always has the channel `default`.
    pub(crate) fn has_channel(&self, name: &str) -> bool {
        name == "default" || self.keys.channels.contains_key(name)
    }
}
