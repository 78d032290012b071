//! The web console's settings and users.

use std::net::{Ipv4Addr, SocketAddr};

use mcp_gateway::{ConsoleSettings, ConsoleUsers, Surroundings, secure_url};
use policy_guard::{Listing, Store};
use toml::Spanned;

use crate::approvers;
use crate::config::Config;
use crate::config::auth::TokenTable;
use crate::config::console::Table;
use crate::error::Error;
use crate::render::WORDING;

const DEFAULT_PORT: u16 = 8932;

impl Config {
    pub(crate) fn has_console(&self) -> bool {
        self.keys.console.is_some()
    }

    /// Reads secrets. Without the table, the settings are the defaults and let nobody in.
    pub(crate) fn console(&self, store: Option<&Store>) -> Result<ConsoleSettings, Error> {
        let absent = Table::default();
        let table = self.keys.console.as_ref().map_or(&absent, Spanned::get_ref);
        let ((listen, public_url), users) =
            (self.console_place(table)?, self.console_users(table)?);
        let surroundings = Surroundings { cwd: self.cwd()?, context: self.context().clone() };
        Ok(ConsoleSettings {
            surroundings,
            listen,
            public_url,
            users,
            store: store.cloned(),
            wording: WORDING,
        })
    }

    /// Where a browser finds the console, if that is known before it starts.
    pub(super) fn console_origin(&self) -> Result<Option<String>, Error> {
        let Some(table) = &self.keys.console else { return Ok(None) };
        let (listen, public_url) = self.console_place(table.get_ref())?;
        let local = (listen.port() != 0).then(|| format!("http://{listen}"));
        Ok(public_url.map(String::from).or(local))
    }

    fn console_place(&self, table: &Table) -> Result<(SocketAddr, Option<url::Url>), Error> {
        let address = "an IP address and a port, such as \"127.0.0.1:8932\"";
        let listen = self.each(&table.listen, address, |text| text.parse().ok())?.pop();
        let listen = listen.unwrap_or(SocketAddr::from((Ipv4Addr::LOCALHOST, DEFAULT_PORT)));
        let url = "an https URL with no path, such as \"https://gavel.example.com\"";
        let public_url = self.each(&table.public_url, url, parse_public_url)?.pop();
        if let Some(given) = &table.listen
            && public_url.is_none()
            && !listen.ip().to_canonical().is_loopback()
        {
            let cause =
                format!("{listen} is not a loopback address, so it needs an https `public_url`");
            return Err(self.source.error(given.span(), cause));
        }
        Ok((listen, public_url))
    }

    /// Reads no secret.
    pub(crate) fn console_user(&self, name: &str) -> Listing {
        let mut users = self.keys.console.iter().flat_map(|table| &table.get_ref().users);
        users.find(|it| it.user.0 == name).map_or(Listing::Removed, |it| Listing::Listed {
            tenant: it.tenant.as_ref().map(|name| name.0.clone()),
            roles: it.roles.clone(),
        })
    }

    /// For a start of `serve`. A reload may take the last user away.
    pub(crate) fn require_console_users(&self) -> Result<(), Error> {
        let unusable = self.keys.console.as_ref().filter(|it| it.get_ref().users.is_empty());
        let cause = "nobody could log in to the console: add [[console.users]]";
        unusable.map_or(Ok(()), |table| Err(self.source.error(table.span(), cause)))
    }

    fn console_users(&self, table: &Table) -> Result<ConsoleUsers, Error> {
        let tokens = self.keys.auth.iter().flat_map(|auth| auth.get_ref().secret_variables());
        let tokens: Vec<_> =
            tokens.filter_map(|name| self.source.secret("env", name).ok()).collect();
        let mut users = ConsoleUsers::listed_in(Some(approvers::console_source(&self.path())));
        for TokenTable { env, user, tenant, roles, cwd, context } in &table.users {
            if cwd.is_some() || !context.is_empty() {
                let cause = "a console user makes no calls, and so takes no `cwd` or `context`";
                return Err(self.source.error(env.span(), cause));
            }
            let secret = self.source.secret("env", env)?;
            let tenant = tenant.as_ref().map(|name| name.0.clone());
            let added = if tokens.contains(&secret) {
                Err("this secret has the same value as one under [auth], so an agent could log in")
            } else {
                users.add(&secret, user.0.clone(), tenant, roles.clone())
            };
            added.map_err(|cause| self.source.error(env.span(), cause))?;
        }
        Ok(users)
    }
}

fn parse_public_url(text: &str) -> Option<url::Url> {
    let is_bare = |url: &url::Url| url.as_str() == url.origin().ascii_serialization() + "/";
    secure_url(text).filter(|url| url.scheme() == "https" && is_bare(url))
}
