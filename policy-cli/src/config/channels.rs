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
    pub(super) max_grant: Option<MaxGrant>,
    pub(super) wait: Option<Span>,
    pub(super) webhook: Option<Spanned<WebhookTable>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table with `url` and `secret_env`")]
pub(super) struct WebhookTable {
    pub(super) url: Option<Spanned<String>>,
    pub(super) url_env: Option<Spanned<String>>,
    pub(super) secret_env: Option<Spanned<String>>,
    #[serde(default)]
    pub(super) format: WebhookFormat,
}

#[derive(Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum WebhookFormat {
    #[default]
    Json,
    Slack,
}

impl WebhookTable {
    fn flaw(&self) -> Option<&'static str> {
        match (&self.format, &self.secret_env) {
            _ if self.url.is_some() == self.url_env.is_some() => {
                Some("a webhook needs either `url` or `url_env`")
            }
            (WebhookFormat::Json, None) => Some("missing field `secret_env`"),
            (WebhookFormat::Slack, Some(_)) => Some(
                "Slack checks no signature: leave out `secret_env`, and give the secret URL as `url_env`",
            ),
            _ => None,
        }
    }
}

#[derive(Deserialize)]
#[serde(try_from = "String")]
pub(super) struct MaxGrant(pub(super) Duration);

impl TryFrom<String> for MaxGrant {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        if text.eq_ignore_ascii_case("none") {
            return Ok(Self(Duration::ZERO));
        }
        let span =
            parse_span(&text).map_err(|_| "expected \"none\", or a time such as \"15m\" or \"8h\"");
        span.map(Self)
    }
}

#[derive(Deserialize)]
#[serde(try_from = "String")]
pub(super) struct Span(pub(super) Duration);

impl TryFrom<String> for Span {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        parse_span(&text).map(Self)
    }
}

pub(crate) fn parse_span(text: &str) -> Result<Duration, &'static str> {
    // humantime reads `30M` as months, which whoever typed it is unlikely to mean.
    let span = humantime::parse_duration(&text.to_lowercase()).ok().filter(|it| !it.is_zero());
    span.ok_or("expected a time above zero, such as \"90s\", \"15m\", \"1h\" or \"2d\"")
}

impl Table {
    pub(super) fn secret_variables(&self) -> impl Iterator<Item = &Spanned<String>> {
        let webhook = self.webhook.iter().map(Spanned::get_ref);
        webhook.flat_map(|it| it.secret_env.iter().chain(&it.url_env))
    }

    /// Reads as "nobody", but a channel with no list is open to everybody.
    fn lists_nobody(&self) -> bool {
        let mut lists = self.roles.iter().chain(&self.users).peekable();
        lists.peek().is_some() && lists.all(Vec::is_empty)
    }
}

impl Config {
    pub(super) fn check_channels(&self) -> Result<(), Error> {
        for webhook in self.keys.channels.values().filter_map(|it| it.get_ref().webhook.as_ref()) {
            if let Some(flaw) = webhook.get_ref().flaw() {
                return Err(self.source.error(webhook.span(), flaw));
            }
        }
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
