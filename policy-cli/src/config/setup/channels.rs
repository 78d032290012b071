//! The guard's channels.

use policy_guard::{Channel, Webhook, WebhookError};

use crate::config::Config;
use crate::config::channels::{Span, Table, WebhookTable};
use crate::config::source::{read_secret, secret_file};
use crate::error::Error;

impl Config {
    /// Starts their webhooks.
    pub(crate) fn channels(&self) -> Result<Vec<Channel>, Error> {
        self.keys.channels.iter().map(|(name, table)| self.channel(name, table.get_ref())).collect()
    }

    fn channel(&self, name: &str, table: &Table) -> Result<Channel, Error> {
        let mut channel = Channel::new(name)
            .roles(table.roles.iter().flatten())
            .users(table.users.iter().flatten());
        if let Some(count) = table.approvers {
            channel = channel.approvers(count.get());
        }
        if let Some(may) = table.requester_may_answer {
            channel = channel.requester_may_answer(may);
        }
        if let Some(Span(after)) = table.expires {
            channel = channel.expires(after);
        }
        if let Some(WebhookTable { url, secret_env }) = &table.webhook {
            let secret = self.source.secret("secret_env", secret_env)?;
            let file = secret_file(secret_env.get_ref());
            let latest = move || {
                let log =
                    |flaw: &_| tracing::error!("the last secret is used: a webhook's file {flaw}");
                read_secret(file.as_deref()?).inspect_err(log).ok()
            };
            channel = channel.webhook(Webhook::rotating(url.get_ref(), &secret, latest).map_err(
                |error| {
                    let key = if matches!(error, WebhookError::Secret) { secret_env } else { url };
                    self.source.error(key.span(), error)
                },
            )?);
        }
        Ok(channel)
    }
}
