//! The server's tool list, kept so that judging a call costs no round trip.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
    time::Duration,
};

use rmcp::model::{ErrorCode, ListToolsRequest, ListToolsResult, PaginatedRequestParams, Tool};

use super::{Upstream, read_as};
use crate::{Error, lock};

/// Ends the listing of a server whose cursors never do.
const MAX_PAGES: usize = 1_000;

const PATIENCE: Duration = Duration::from_secs(60);

/// How long a call waits for the tool list before the binding has to ask for it itself.
const CALL_PATIENCE: Duration = Duration::from_secs(5);

#[derive(Default)]
pub(super) struct ToolCache {
    state: Mutex<State>,
    /// Held while listing, so that concurrent calls share one listing.
    listing: tokio::sync::Mutex<()>,
}

#[derive(Default)]
struct State {
    /// Counts changes, so that a list which one overtook is not kept.
    edition: u64,
    /// `None` until the server is asked. A tool that is missing here may still exist.
    tools: Option<HashMap<String, Tool>>,
    /// The latest whole list, current or not.
    latest: Option<Arc<[Tool]>>,
    is_disabled: bool,
}

impl ToolCache {
    pub(super) fn forget(&self) {
        let mut state = lock(&self.state);
        state.edition += 1;
        state.tools = None;
    }

    /// For when changes would no longer be heard of.
    pub(super) fn disable(&self) {
        lock(&self.state).is_disabled = true;
    }

    fn edition(&self) -> u64 {
        lock(&self.state).edition
    }

    fn wants_listing(&self) -> bool {
        let state = lock(&self.state);
        state.tools.is_none() && !state.is_disabled
    }

    fn keep(&self, edition: u64, tools: Option<&[Tool]>) {
        let mut state = lock(&self.state);
        state.latest = tools.map(Into::into).or(state.latest.take());
        let tools = tools.unwrap_or_default();
        if state.edition == edition {
            // Of two tools with one name the first counts, as it does for the binding.
            let named = tools.iter().rev().map(|tool| (tool.name.to_string(), tool.clone()));
            state.tools = Some(named.collect());
        }
    }
}

impl Upstream {
    /// The tool's definition, if it is known to be current.
    pub(crate) fn tool(&self, name: &str) -> Option<Tool> {
        let state = lock(&self.link.tools.state);
        state.tools.as_ref().filter(|_| !state.is_disabled)?.get(name).cloned()
    }

    /// What the server listed when it last did.
    pub(crate) fn latest_tools(&self) -> Option<Arc<[Tool]>> {
        lock(&self.link.tools.state).latest.clone()
    }

    /// Lists the tools again: not every server announces changes.
    pub(crate) async fn refresh_tools(&self) -> Result<(), Error> {
        let edition = self.link.tools.edition();
        let tools = self.list_tools().await?;
        self.link.tools.keep(edition, Some(&tools));
        Ok(())
    }

    /// Lists the tools, unless that has been tried since they last changed.
    pub(crate) async fn know_tools(&self) {
        let _ = tokio::time::timeout(CALL_PATIENCE, self.list_once()).await;
    }

    async fn list_once(&self) {
        let cache = &self.link.tools;
        let _listing = cache.listing.lock().await;
        if cache.wants_listing() {
            let edition = cache.edition();
            // A server that cannot list is not asked again before every call.
            let mut attempt = Attempt { cache, edition, tools: None };
            attempt.tools = self.list_tools().await.ok();
        }
    }

    /// Takes the first page of a client's own listing as news: not every server announces changes.
    pub(crate) async fn learn_tools<E>(
        &self,
        first_page: impl Future<Output = Result<ListToolsResult, E>>,
    ) -> Result<ListToolsResult, E> {
        let cache = &self.link.tools;
        let edition = cache.edition();
        let page = first_page.await?;
        match page.next_cursor {
            None => cache.keep(edition, Some(&page.tools)),
            Some(_) => cache.forget(),
        }
        Ok(page)
    }

    /// Asks the server for all its tools.
    pub(crate) async fn list_tools(&self) -> Result<Vec<Tool>, Error> {
        const NO_SUCH_METHOD: i32 = ErrorCode::METHOD_NOT_FOUND.0;
        match tokio::time::timeout(PATIENCE, self.all_pages()).await {
            Ok(Err(Error::Refused(NO_SUCH_METHOD))) => Ok(Vec::new()),
            Ok(listed) => listed,
            Err(_) => Err(Error::Silent(PATIENCE.as_secs())),
        }
    }

    async fn all_pages(&self) -> Result<Vec<Tool>, Error> {
        let (mut tools, mut cursor) = (Vec::new(), None);
        for _ in 0..MAX_PAGES {
            let params = PaginatedRequestParams::default().with_cursor(cursor);
            let answer = self.request(ListToolsRequest::with_param(params)).await?;
            let page: ListToolsResult = read_as(answer)?;
            tools.extend(page.tools);
            cursor = page.next_cursor;
            if cursor.is_none() {
                return Ok(tools);
            }
        }
        Err(Error::EndlessList(MAX_PAGES))
    }
}

/// Keeps the outcome of a listing, even of one that its caller gave up on.
struct Attempt<'c> {
    cache: &'c ToolCache,
    edition: u64,
    tools: Option<Vec<Tool>>,
}

impl Drop for Attempt<'_> {
    fn drop(&mut self) {
        self.cache.keep(self.edition, self.tools.as_deref());
    }
}
