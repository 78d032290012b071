//! A guard's settings, as `gavel/_guard.py` hands them over.

use std::{path::PathBuf, time::Duration};

use policy_guard::{
    Channel, Mode, Store, Webhook,
    local::{self, Location},
};
use pyo3::prelude::*;

use crate::errors::{ConfigError, StoreError, raise};

/// The fields of `gavel.Channel`.
#[derive(FromPyObject)]
pub(crate) struct ChannelSettings {
    name: String,
    users: Vec<String>,
    roles: Vec<String>,
    approvers: usize,
    requester_may_answer: Option<bool>,
    expires: Option<Duration>,
    wait: Option<Duration>,
    max_grant: Option<Duration>,
    webhook: Option<String>,
    webhook_secret: Option<String>,
    slack: Option<String>,
    console: Option<String>,
}

impl ChannelSettings {
    /// Starts its webhooks.
    pub(crate) fn start(self) -> PyResult<Channel> {
        let fault = |cause: &dyn std::fmt::Display| {
            raise::<ConfigError>(format!("the channel {:?} cannot be used: {cause}", self.name))
        };
        let mut channel = Channel::new(&self.name).users(self.users).roles(self.roles);
        channel = channel.approvers(self.approvers);
        channel =
            self.requester_may_answer.into_iter().fold(channel, Channel::requester_may_answer);
        channel = self.expires.into_iter().fold(channel, Channel::expires);
        channel = self.wait.into_iter().fold(channel, Channel::wait);
        channel = self.max_grant.into_iter().fold(channel, Channel::max_grant);
        let signed = match (self.webhook, self.webhook_secret) {
            (Some(url), Some(secret)) => Some(Webhook::new(&url, &secret)),
            (None, None) => None,
            _ => return Err(fault(&"`webhook` and `webhook_secret` need each other")),
        };
        let slack = self.slack.map(|url| Webhook::slack(&url, self.console.as_deref()));
        for webhook in signed.into_iter().chain(slack) {
            channel = channel.webhook(webhook.map_err(|error| fault(&error))?);
        }
        Ok(channel)
    }
}

pub(crate) fn mode(name: &str) -> PyResult<Mode> {
    match name {
        "enforce" => Ok(Mode::Enforce),
        "observe" => Ok(Mode::Observe),
        "production" => Ok(Mode::Production),
        _ => Err(raise::<ConfigError>(format!(
            "{name:?} is no mode: use \"enforce\", \"observe\" or \"production\""
        ))),
    }
}

/// Opens the store that the command line would, given `--store`.
pub(crate) fn open_store(named: Option<PathBuf>) -> PyResult<Store> {
    let named = named.or_else(|| std::env::var_os("GAVEL_STORE").map(Into::into));
    if named.as_ref().is_some_and(|it| it.as_os_str().is_empty()) {
        return Err(raise::<StoreError>("the name of the store is empty"));
    }
    let store = match Location::of(named.as_deref()).map_err(raise::<StoreError>)? {
        Location::Database(url) => Store::postgres(&url),
        Location::File(path) if path.as_os_str() == ":memory:" => Ok(Store::memory()),
        // The program may change its directory later.
        Location::File(path) => Store::sqlite(std::path::absolute(path).map_err(|error| {
            raise::<StoreError>(format!("the store's path cannot be used: {error}"))
        })?),
    };
    Ok(store.map_err(raise::<StoreError>)?.directory(local::look_up))
}
