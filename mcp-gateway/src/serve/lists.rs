//! One list from the lists of many servers. None of them can hold up the rest.

use std::{sync::Arc, time::Duration};

use futures::future::join_all;
use rmcp::{ErrorData, ServerHandler, model::*};
use tokio::time::timeout;

use super::{
    Router,
    fixed::Fixed,
    route::{Route, Routes},
};
use crate::{Context, Error};

/// How long a server has for its whole list, before it is left out.
const PATIENCE: Duration = Duration::from_secs(3);

/// How long it has for its tools, before those that it last listed are taken.
const REFRESH_PATIENCE: Duration = Duration::from_secs(1);

/// Ends the listing of a server whose cursors never do.
const MAX_PAGES: usize = 1_000;

/// When a server is asked for its tools again.
#[derive(Clone, Copy)]
pub(super) enum Freshness {
    /// Every time: not every server announces changes.
    Now,
    /// Only if it has announced a change.
    Announced,
}

impl Router {
    pub(super) async fn all_tools(
        &self,
        routes: &Routes,
        context: &Context,
    ) -> Result<ServerResult, ErrorData> {
        let lists = join_all(routes.all.iter().map(async |route| {
            let tools = self.current_tools(route, Freshness::Now, context).await.to_vec();
            let mut list = ServerResult::ListToolsResult(usable(route, tools, context).await?);
            route.prefix.mark(&mut list);
            Ok::<_, ErrorData>(list)
        }));
        let mut whole = ServerResult::ListToolsResult(ListToolsResult::default());
        for list in lists.await {
            append(&mut whole, list?);
        }
        Ok(private(whole))
    }

    /// Empty while the server is down.
    pub(super) async fn current_tools(
        &self,
        route: &Route,
        freshness: Freshness,
        context: &Context,
    ) -> Arc<[Tool]> {
        let mut own = None;
        if let Some(upstream) = route.upstream() {
            let Ok(line) = self.line(route, upstream, context) else { return Arc::default() };
            match line.keeper.settled().await.upstream() {
                Ok(upstream) => {
                    let is_known = upstream.latest_tools().is_some();
                    let patience = if is_known { REFRESH_PATIENCE } else { PATIENCE };
                    match freshness {
                        Freshness::Now => drop(timeout(patience, upstream.refresh_tools()).await),
                        Freshness::Announced => upstream.know_tools().await,
                    }
                    own = upstream.latest_tools();
                }
                // A call would wait for it.
                Err(Error::Starting) if route.health().is_ok() => {}
                Err(_) => return Arc::default(),
            }
        }
        own.or_else(|| route.latest_tools()).unwrap_or_default()
    }

    /// Prompts, resources or templates. It fails only if every server that has any fails.
    pub(super) async fn all_items(
        &self,
        routes: &Routes,
        request: &ClientRequest,
        context: &Context,
    ) -> Result<ServerResult, ErrorData> {
        let lists = join_all(routes.all.iter().map(async |route| {
            let line = self.line(route, route.upstream()?, context).ok()?;
            let upstream = line.keeper.settled().await.upstream().ok()?;
            let offered = &upstream.server().capabilities;
            let has_any = match request {
                ClientRequest::ListPromptsRequest(_) => offered.prompts.is_some(),
                _ => offered.resources.is_some(),
            };
            has_any.then_some(())?;
            let listed = timeout(PATIENCE, self.all_pages(route, request, context)).await;
            let (name, method) = (&route.name, request.method());
            listed.inspect_err(|_| tracing::warn!("`{name}` was too slow for {method}")).ok()
        }));
        let (mut whole, mut failure, mut has_answer) = (empty(request), None, false);
        for list in lists.await.into_iter().flatten() {
            match list {
                Ok(list) => has_answer |= append(&mut whole, list).is_none(),
                Err(error) if error.code == ErrorCode::METHOD_NOT_FOUND => {}
                Err(error) => failure = Some(error),
            }
        }
        failure.filter(|_| !has_answer).map_or(Ok(private(whole)), Err)
    }

    async fn all_pages(
        &self,
        route: &Route,
        request: &ClientRequest,
        context: &Context,
    ) -> Result<ServerResult, ErrorData> {
        let (mut whole, mut cursor) = (empty(request), None);
        for _ in 0..MAX_PAGES {
            let page = self.send(route, page_request(request, cursor), context.clone()).await?;
            cursor = append(&mut whole, page);
            if cursor.is_none() {
                return Ok(whole);
            }
        }
        let message = format!("gavel: a server's list has more than {MAX_PAGES} pages");
        Err(ErrorData::internal_error(message, None))
    }

    /// Sends a setting to each server that the session has to itself.
    pub(super) async fn tell_own(
        &self,
        routes: &Routes,
        request: &ClientRequest,
        context: &Context,
    ) -> Result<ServerResult, ErrorData> {
        let is_own =
            |route: &&Route| route.upstream().is_some_and(|it| it.plan.per_session.is_some());
        let tell = |route| timeout(PATIENCE, self.send(route, request.clone(), context.clone()));
        join_all(routes.all.iter().filter(is_own).map(tell)).await;
        Ok(ServerResult::empty(()))
    }
}

/// Those of a server's `tools` that match their pins and that the caller could run.
pub(super) async fn usable(
    route: &Route,
    mut tools: Vec<Tool>,
    context: &Context,
) -> Result<ListToolsResult, ErrorData> {
    tools.retain(|tool| route.pins.as_ref().is_none_or(|pins| pins.admits(tool)));
    route.binding.wrap(Fixed(tools)).list_tools(None, context.clone()).await
}

fn page_request(like: &ClientRequest, cursor: Option<Cursor>) -> ClientRequest {
    let page = PaginatedRequestParams::default().with_cursor(cursor);
    match like {
        ClientRequest::ListPromptsRequest(_) => ListPromptsRequest::with_param(page).into(),
        ClientRequest::ListResourcesRequest(_) => ListResourcesRequest::with_param(page).into(),
        _ => ListResourceTemplatesRequest::with_param(page).into(),
    }
}

fn empty(request: &ClientRequest) -> ServerResult {
    match request {
        ClientRequest::ListPromptsRequest(_) => ServerResult::ListPromptsResult(Default::default()),
        ClientRequest::ListResourcesRequest(_) => {
            ServerResult::ListResourcesResult(Default::default())
        }
        _ => ServerResult::ListResourceTemplatesResult(Default::default()),
    }
}

macro_rules! lists {
    ($($kind:ident . $items:ident),+) => {
        /// Returns the cursor of the page after.
        fn append(whole: &mut ServerResult, page: ServerResult) -> Option<Cursor> {
            match (whole, page) {
                $((ServerResult::$kind(whole), ServerResult::$kind(page)) => {
                    whole.$items.extend(page.$items);
                    page.next_cursor
                })+
                _ => None,
            }
        }

        /// What one caller may see must not be served to another from a shared cache.
        fn private(mut list: ServerResult) -> ServerResult {
            match &mut list {
                $(ServerResult::$kind(list) => list.cache_scope = Some(CacheScope::Private),)+
                _ => {}
            }
            list
        }
    };
}

lists!(
    ListToolsResult.tools,
    ListPromptsResult.prompts,
    ListResourcesResult.resources,
    ListResourceTemplatesResult.resource_templates
);
