//! The second stage of a search.

use std::time::Duration;

use mcp_gateway::search::Model;
use mcp_gateway::secure_url;

use crate::config::Config;
use crate::config::search_model::Table;
use crate::error::Error;

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(3);

impl Config {
    /// Reads its secret.
    pub(crate) fn search_model(&self) -> Result<Option<Model>, Error> {
        let Some(Table { url, model, token_env, timeout }) = &self.keys.search_model else {
            return Ok(None);
        };
        let cause = "this must be https, or http on loopback, with no user or password";
        let base = secure_url(url.get_ref()).ok_or_else(|| self.source.error(url.span(), cause))?;
        let token = token_env.as_ref().map(|it| self.source.secret("token_env", it)).transpose()?;
        let timeout = timeout.as_ref().map_or(DEFAULT_TIMEOUT, |it| it.0);
        let at = token_env.as_ref().unwrap_or(url).span();
        let model = Model::new(base, model.0.clone(), token.as_deref(), timeout);
        model.map(Some).ok_or_else(|| self.source.error(at, "the token cannot be sent in a header"))
    }
}
