//! Turns the tables into what the guard and the gateway take. The small build has neither.

mod auth;
mod channels;
mod connections;
mod console;
mod endpoint;
mod http;
mod manifest;
mod search_model;
mod tools;
mod upstreams;

use mcp_gateway::name_flaw;
use policy_guard::Mode;

use super::{Config, ModeName};
use crate::error::Error;

impl Config {
    /// What only the gateway can judge. `gavel check` lists it when the small build skips it.
    pub(super) fn check_servers(&self) -> Result<(), Error> {
        let (upstreams, manifest) = (&self.keys.upstreams, &self.keys.manifest);
        for name in upstreams.keys().chain(manifest.keys()) {
            if let Some(flaw) = name_flaw(name.get_ref()) {
                return Err(self.source.error(name.span(), flaw));
            }
        }
        for (name, table) in manifest.values().flatten() {
            self.check_endpoint(&table.endpoint_keys(name))?;
        }
        self.upstreams().try_for_each(|it| it.check())?;
        self.check_renames()
    }

    pub(crate) fn mode(&self) -> Mode {
        match self.keys.mode {
            ModeName::Enforce => Mode::Enforce,
            ModeName::Observe => Mode::Observe,
            ModeName::Production => Mode::Production,
        }
    }
}
