//! The handler that a client talks to: one for each session or, in the newer era, HTTP request.

use std::sync::{Arc, OnceLock};

use futures::future::BoxFuture;
use mcp_calls::reply::INVALID_REQUEST;
use policy_eval::quote;

use super::{
    client_session::ClientSession,
    discovery::{self, Outcome, OwnTool},
    gateway::Gateway,
    lists::Lists,
    names::{NO_SERVER, is_ui},
    routes::{Routes, ServerRoute},
    subscriptions::ResourceSubscriptions,
};
use crate::{
    json::Json,
    log::dropped,
    protocol::{
        message::{Request, Response},
        server_info::ServerInfo,
        tool::Tool,
    },
    proxy::listen::ChangeStream,
    transport::{client::Context, dispatch::Handler, http::Service},
};

pub(super) struct Router {
    gateway: Arc<Gateway>,
    /// What `initialize` opened.
    session: OnceLock<Arc<ClientSession>>,
    subscriptions: OnceLock<Arc<ResourceSubscriptions>>,
}

impl Router {
    pub(super) fn new(gateway: Arc<Gateway>) -> Arc<Self> {
        Arc::new(Self { gateway, session: OnceLock::new(), subscriptions: OnceLock::new() })
    }

    async fn serve(&self, mut request: Request, context: &Context) -> Result<Response, Response> {
        let routes = self.gateway.routes();
        // It must not reach a server even as a greeting.
        if let Some(flaw) = request.flaw.filter(|_| !routes.unrouted.guarded.is_observing()) {
            return Ok(
                Box::pin(routes.unrouted.refuse(&context.caller, &request.method, flaw)).await
            );
        }
        match &*request.method {
            "ping" => return Ok(Response::ok(Json::EMPTY)),
            "initialize" => return Box::pin(self.initialize(&routes, context)).await,
            _ => {}
        }
        let session =
            self.session.get().cloned().unwrap_or_else(|| self.gateway.stateless_session(context));
        let lists = Lists { routes: &routes, session: &session, context };
        if routes.discovery {
            let waiting = request.waiting.clone();
            match Box::pin(discovery::serve(lists, request)).await {
                Outcome::Answered(response) => return Ok(response),
                Outcome::Call(call) => {
                    request = call;
                    request.waiting = waiting;
                }
                Outcome::Nowhere(call) => {
                    return Ok(session.proxy(&routes, None, context).await.answer(call).await);
                }
            }
        }
        let is_joined = routes.unprefixed().is_none();
        match (&*request.method, self.subscriptions.get().zip(request.params.get("uri").string())) {
            ("server/discover", _) => {
                return Ok(greeting(&self.info(&routes, None, context).await?, context));
            }
            ("subscriptions/listen", _) => {
                let info = self.info(&routes, None, context).await?;
                // Or a server that a reload removes would run for as long as this request.
                drop(routes);
                return Box::pin(self.listen(&info, &session, &request, context)).await;
            }
            ("resources/subscribe", Some((subscriptions, uri))) => {
                Box::pin(subscriptions.follow(&uri, &context.caller)).await?;
                return Ok(Response::ok(Json::EMPTY));
            }
            ("resources/unsubscribe", Some((subscriptions, uri))) => {
                subscriptions.unfollow(&uri);
                return Ok(Response::ok(Json::EMPTY));
            }
            // A shared server must hear of these only through the subscriptions that all share.
            ("resources/subscribe" | "resources/unsubscribe", None) => {
                return Ok(routes
                    .unrouted
                    .refuse(&context.caller, &request.method, NO_SERVER)
                    .await);
            }
            ("tools/list", _) if is_joined => return Ok(Box::pin(lists.tools()).await),
            (method @ ("prompts/list" | "resources/list" | "resources/templates/list"), _)
                if is_joined =>
            {
                return Ok(Box::pin(lists.items(method)).await);
            }
            ("logging/setLevel", _) if is_joined => {
                return Ok(Box::pin(lists.tell_own(&request)).await);
            }
            _ => {}
        }
        Ok(send(lists, request).await)
    }

    async fn initialize(&self, routes: &Routes, context: &Context) -> Result<Response, Response> {
        let session = ClientSession::new(context, &self.gateway.shared);
        if self.session.set(Arc::clone(&session)).is_err() {
            return Err(Response::error(INVALID_REQUEST, "gavel: the session is open already"));
        }
        let info = self.info(routes, Some(&session), context).await?;
        let (client, stream) = (
            Arc::clone(&context.client),
            ChangeStream::of_session(Arc::clone(&context.client.outbox), &info),
        );
        self.subscriptions
            .get_or_init(|| {
                ResourceSubscriptions::new(&self.gateway, &session, stream, Some(client))
            })
            .open();
        Ok(greeting(&info, context))
    }

    /// What the one server that keeps its own names says of itself, or else what gavel does.
    async fn info(
        &self,
        routes: &Routes,
        session: Option<&ClientSession>,
        context: &Context,
    ) -> Result<ServerInfo, Response> {
        let mut upstream = None;
        if let Some((route, connected)) =
            routes.unprefixed().and_then(|it| Some((it, it.upstream()?)))
        {
            let own = session.map(|session| session.handle(route, connected)).transpose()?;
            let supervisor = own.as_ref().map_or(&connected.supervisor, |own| &own.supervisor);
            upstream =
                supervisor.awaited().await.latest.or_else(|| connected.supervisor.state().latest);
        }
        let info =
            upstream.map_or_else(|| ServerInfo::own(context.greeting.era), |it| it.server.clone());
        Ok(info
            .with_changing(&["tools", "prompts", "resources"])
            .for_any_version(&context.greeting))
    }

    /// Serves a client of the newer era, for as long as its request stays open.
    async fn listen(
        &self,
        info: &ServerInfo,
        session: &Arc<ClientSession>,
        request: &Request,
        context: &Context,
    ) -> Result<Response, Response> {
        let stream = ChangeStream::of_request(request, context, info)?;
        let subscriptions = ResourceSubscriptions::new(&self.gateway, session, stream, None);
        for uri in &subscriptions.stream.resources {
            subscriptions.follow(uri, &context.caller).await?;
        }
        subscriptions.stream.acknowledge();
        subscriptions.open();
        context.client.hung_up.cancelled().await;
        Ok(subscriptions.stream.completed(info))
    }
}

fn greeting(info: &ServerInfo, context: &Context) -> Response {
    let mut response = Response::ok(info.result_for(&context.greeting));
    response.era = Some(info.era);
    response
}

/// Takes a request to the server that it names, under the server's own name for the thing.
async fn send(Lists { routes, session, context }: Lists<'_>, mut request: Request) -> Response {
    let (method, asked) = (request.method.clone(), request.params.get("uri").string());
    if asked.as_deref().is_some_and(is_ui) {
        // Only a server's tool list says that it has the resource.
        Box::pin(routes.settled()).await;
    }
    let route = routes.unprefixed().or_else(|| take_prefix(routes, &mut request));
    let is_routed_by_name =
        matches!(&*method, "prompts/get" | "resources/read" | "completion/complete")
            || method.starts_with("tasks/");
    if route.is_none() && is_routed_by_name && request.flaw.is_none() {
        return Box::pin(routes.unrouted.refuse(&context.caller, &method, NO_SERVER)).await;
    }
    let own = request.params.get("uri");
    let response = session.proxy(routes, route, context).await.answer(request).await;
    match (route, asked.filter(|uri| is_ui(uri))) {
        (Some(route), Some(asked)) => route.prefix.mark_ui_contents(response, &own, &asked),
        (Some(route), None) => route.prefix.mark(&method, response),
        (None, _) => response,
    }
}

/// The route that `request` names. The name is replaced with the server's own.
fn take_prefix<'r>(routes: &'r Routes, request: &mut Request) -> Option<&'r ServerRoute> {
    let by_name = |holder: &Json| {
        let name = holder.get("name").string()?;
        routes.find_name(&name).map(|(route, own)| (route, holder.with("name", own)))
    };
    let by_uri = |holder: &Json| {
        let (route, own) = routes.find_uri(&holder.get("uri").as_str()?)?;
        Some((route, holder.with("uri", &*own)))
    };
    let params = &request.params;
    let (route, params) = match &*request.method {
        "tools/call" | "prompts/get" => by_name(params)?,
        "resources/read" => by_uri(params)?,
        "completion/complete" => {
            let reference = params.get("ref");
            let (route, own) = if reference.get("type").is("ref/prompt") {
                by_name(&reference)
            } else {
                by_uri(&reference)
            }?;
            (route, params.with("ref", own))
        }
        // The guard knows a task by the id that its owner was given.
        method if method.starts_with("tasks/") => {
            (routes.find_name(&params.get("taskId").as_str()?)?.0, params.clone())
        }
        _ => return None,
    };
    request.params = params;
    Some(route)
}

impl Handler for Router {
    fn answer<'h>(&'h self, mut request: Request, context: &'h Context) -> BoxFuture<'h, Response> {
        Box::pin(async move {
            loop {
                let response = self.serve(request.clone(), context).await.unwrap_or_else(|it| it);
                if response.waits_until.is_none() {
                    return response;
                }
                request.waiting.until = response.waits_until.map(|until| *until);
            }
        })
    }

    fn notified(&self, notification: Request) {
        if !self.session.get().is_some_and(|session| session.notify_own(&notification)) {
            let method = quote(&notification.method);
            dropped(format_args!(
                "a client's notification {method}: it has no server to itself that wants it"
            ));
        }
    }
}

impl Service for Gateway {
    fn handler(self: Arc<Self>) -> Arc<dyn Handler> {
        Router::new(self)
    }

    fn tool(&self, name: &str) -> Option<Arc<Tool>> {
        let routes = self.routes();
        if routes.discovery && OwnTool::named(name).is_some() {
            return OwnTool::list().get(name).cloned();
        }
        let (route, shown) = routes.find_name(name)?;
        route.latest_tools()?.get(route.server.own_name(shown)).cloned()
    }

    fn is_observing(&self) -> bool {
        self.routes().unrouted.guarded.is_observing()
    }
}
