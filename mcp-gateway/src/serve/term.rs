//! Keeps a call that has waited, for a person or a server, from running under replaced rules.

use std::{
    sync::{Arc, OnceLock},
    time::{Duration, Instant},
};

use rmcp::{
    ErrorData, ServerHandler,
    model::{
        CallToolRequestParams, CallToolResponse, ListToolsResult, PaginatedRequestParams, Tool,
    },
};

use crate::{Context, Manifest};

/// Lets through the calls that a reload merely overtook.
const GRACE: Duration = Duration::from_secs(1);

/// When an edition of the configuration was replaced. It rides in a call's extensions.
#[derive(Clone, Default)]
pub(crate) struct Term(Arc<OnceLock<Instant>>);

impl Term {
    pub(super) fn end(&self) {
        self.0.get_or_init(Instant::now);
    }

    /// For just before a cleared call runs.
    pub(crate) fn check(context: &Context) -> Result<(), ErrorData> {
        let ended = context.extensions.get::<Self>().and_then(|term| term.0.get());
        if ended.is_some_and(|ended| ended.elapsed() > GRACE) {
            let message = "gavel: the configuration changed while this call waited, so it did \
                           not run: send it again";
            return Err(ErrorData::internal_error(message, None));
        }
        Ok(())
    }
}

/// A manifest that runs no call past its term.
pub(super) struct InTerm(pub(super) Manifest);

impl ServerHandler for InTerm {
    fn get_tool(&self, name: &str) -> Option<Tool> {
        self.0.get_tool(name)
    }

    async fn list_tools(
        &self,
        page: Option<PaginatedRequestParams>,
        context: Context,
    ) -> Result<ListToolsResult, ErrorData> {
        self.0.list_tools(page, context).await
    }

    async fn call_tool(
        &self,
        call: CallToolRequestParams,
        context: Context,
    ) -> Result<CallToolResponse, ErrorData> {
        Term::check(&context)?;
        self.0.call_tool(call, context).await
    }
}
