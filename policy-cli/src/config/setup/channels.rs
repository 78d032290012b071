//! The guard's channels.

use policy_guard::{Channel, Webhook, WebhookError};
use toml::Spanned;

use crate::config::Config;
use crate::config::channels::{MaxGrant, Span, Table, WebhookTable};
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
        if let Some(MaxGrant(longest)) = table.max_grant {
            channel = channel.max_grant(longest);
        }
        if let Some(Span(longest)) = table.wait {
            channel = channel.wait(longest);
        }
        if let Some(webhook) = &table.webhook {
            channel = channel.webhook(self.webhook(webhook)?);
        }
        Ok(channel)
    }

    /// Loading has checked that only a Slack webhook has no secret.
    fn webhook(&self, table: &Spanned<WebhookTable>) -> Result<Webhook, Error> {
        let WebhookTable { url, url_env, secret_env, .. } = table.get_ref();
        let url_at = url.iter().chain(url_env).next().map_or(table.span(), Spanned::span);
        let url = match url_env {
            Some(name) => self.source.secret("url_env", name)?,
            None => url.iter().map(Spanned::get_ref).cloned().collect(),
        };
        let Some(secret_env) = secret_env else {
            let webhook = Webhook::slack(&url, self.console_origin()?.as_deref());
            return webhook.map_err(|error| self.source.error(url_at, error));
        };
        let secret = self.source.secret("secret_env", secret_env)?;
        let file = secret_file(secret_env.get_ref());
        let latest = move || {
            let log =
                |flaw: &_| tracing::error!("the last secret is used: a webhook's file {flaw}");
            read_secret(file.as_deref()?).inspect_err(log).ok()
        };
        Webhook::rotating(&url, &secret, latest).map_err(|error| {
            let at = if matches!(error, WebhookError::Secret) { secret_env.span() } else { url_at };
            self.source.error(at, error)
        })
    }
}
