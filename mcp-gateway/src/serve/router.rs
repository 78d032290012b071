//! The handler that a client talks to: one for each session or, in the newer era, HTTP request.

use std::{
    convert::identity,
    sync::{Arc, OnceLock},
};

use rmcp::{
    ErrorData, RoleServer, ServerHandler, Service,
    model::*,
    service::{NotificationContext, SubscriptionContext},
};
use tokio_util::sync::{CancellationToken, DropGuard};

use super::{
    discovery::OwnTool, follower::Followed, gateway::Gateway, names::split_name, seat::Seat,
};
use crate::{Context, Error, forward::page, lock, upstream::Greeting};

type Notice = NotificationContext<RoleServer>;

pub(super) struct Router {
    pub(super) gateway: Arc<Gateway>,
    seat: OnceLock<Arc<Seat>>,
    pub(super) followed: Followed,
    pub(super) dropped: DropGuard,
}

impl Router {
    pub(super) fn new(gateway: Arc<Gateway>) -> Self {
        let (seat, followed) = Default::default();
        Self { gateway, seat, followed, dropped: CancellationToken::new().drop_guard() }
    }

    /// The seat that `initialize` took, or else one for a client of the newer era.
    pub(super) fn seat(&self, context: &Context) -> Result<&Arc<Seat>, Error> {
        if let Some(seat) = self.seat.get() {
            return Ok(seat);
        }
        let new = || self.new_seat(Greeting::from_meta(&context.meta), context);
        let routes = self.gateway.routes();
        let principal = routes.caller(context).ok_or(Error::NoSession)?.principal();
        Ok(self.seat.get_or_init(|| self.gateway.seat_of(principal, new)))
    }

    fn new_seat(&self, greeting: Greeting, context: &Context) -> Seat {
        Seat::new(greeting, context.peer.clone(), self.gateway.children.clone())
    }

    /// Passes a notification to each server that the session has to itself.
    async fn notify_own(&self, notification: ClientNotification, context: Notice) {
        let (routes, Some(seat)) = (self.gateway.routes(), self.seat.get()) else { return };
        for route in &routes.all {
            if let Some(line) = seat.open_line(&route.name) {
                let guarded = route.binding.wrap(line.forwarder(route, &line.keeper.state()));
                let _ = guarded.handle_notification(notification.clone(), context.clone()).await;
            }
        }
    }

    /// What the one server that keeps its own names says of itself.
    fn unprefixed_info(&self) -> Option<ServerConfig> {
        let routes = self.gateway.routes();
        let route = routes.unprefixed()?;
        let own = self.seat.get().and_then(|seat| seat.open_line(&route.name));
        let own = own.and_then(|line| line.keeper.state().latest);
        Some(own.or_else(|| route.upstream()?.keeper.state().latest)?.info())
    }
}

/// Everything, since a reload can add any server.
fn own_info() -> ServerConfig {
    #[expect(deprecated, reason = "logging is deprecated, but in use in both eras")]
    let offered = ServerCapabilities::builder().enable_logging().enable_completions();
    let offered = offered.enable_tasks().enable_tools().enable_prompts().enable_resources();
    ServerConfig::new(offered.enable_resources_subscribe().build())
        .with_server_info(Greeting::gavel())
}

/// Methods that are dispatched, each with the results that it can have.
macro_rules! dispatched {
    ($($method:ident($params:ty => $request:expr) -> $answer:ty { $($kind:ident => $to:expr),+ })+) => {$(
        async fn $method(&self, params: $params, context: Context) -> Result<$answer, ErrorData> {
            match self.dispatch($request(params).into(), context).await? {
                $(ServerResult::$kind(result) => Ok($to(result)),)+
                _ => Err(Error::Malformed.into()),
            }
        }
    )+};
}

type Page = Option<PaginatedRequestParams>;

impl ServerHandler for Router {
    fn get_info(&self) -> ServerConfig {
        let mut info = self.unprefixed_info().unwrap_or_else(own_info);
        let ServerCapabilities { tools, prompts, resources, .. } = &mut info.capabilities;
        tools.iter_mut().for_each(|it| it.list_changed = Some(true));
        prompts.iter_mut().for_each(|it| it.list_changed = Some(true));
        resources.iter_mut().for_each(|it| it.list_changed = Some(true));
        info
    }

    /// Only for checking headers against the body. The binding finds the tool for itself.
    fn get_tool(&self, name: &str) -> Option<Tool> {
        let routes = self.gateway.routes();
        if let Some(tool) = OwnTool::named(name).filter(|_| routes.discovery) {
            return Some(tool.definition());
        }
        let (route, own) = routes.find(name, split_name)?;
        route.latest_tools()?.iter().find(|tool| tool.name == own).cloned()
    }

    async fn initialize(
        &self,
        request: InitializeRequestParams,
        context: Context,
    ) -> Result<InitializeResult, ErrorData> {
        context.peer.set_peer_info(request.clone());
        let seat = Arc::new(self.new_seat(Greeting::from_initialize(request.clone()), &context));
        if self.seat.set(Arc::clone(&seat)).is_err() {
            return Err(ErrorData::invalid_request("gavel: the session is open already", None));
        }
        let routes = self.gateway.routes();
        if let Some((route, upstream)) =
            routes.unprefixed().and_then(|it| Some((it, it.upstream()?)))
        {
            seat.line(route, upstream)?.keeper.awaited().await;
        }
        let info = self.negotiate_initialize(&request)?;
        self.keep_informed(context.peer, &seat, &info.capabilities);
        Ok(info)
    }

    async fn discover(&self, _: Context) -> Result<DiscoverResult, ErrorData> {
        let routes = self.gateway.routes();
        if let Some(upstream) = routes.unprefixed().and_then(|route| route.upstream()) {
            upstream.keeper.awaited().await;
        }
        let versions = ServerHandler::supported_protocol_versions(self).into_owned();
        Ok(DiscoverResult::from_server_info(versions, ServerHandler::get_info(self)))
    }

    dispatched! {
        call_tool(CallToolRequestParams => CallToolRequest::new) -> CallToolResponse {
            CallToolResult => CallToolResponse::Complete,
            InputRequiredResult => CallToolResponse::InputRequired,
            CreateTaskResult => CallToolResponse::Task
        }
        get_prompt(GetPromptRequestParams => GetPromptRequest::new) -> GetPromptResponse {
            GetPromptResult => GetPromptResponse::Complete,
            InputRequiredResult => GetPromptResponse::InputRequired
        }
        read_resource(ReadResourceRequestParams => ReadResourceRequest::new) -> ReadResourceResponse {
            ReadResourceResult => ReadResourceResponse::Complete,
            InputRequiredResult => ReadResourceResponse::InputRequired
        }
        list_tools(Page => page::<ListToolsRequestMethod>) -> ListToolsResult {
            ListToolsResult => identity
        }
        list_prompts(Page => page::<ListPromptsRequestMethod>) -> ListPromptsResult {
            ListPromptsResult => identity
        }
        list_resources(Page => page::<ListResourcesRequestMethod>) -> ListResourcesResult {
            ListResourcesResult => identity
        }
        list_resource_templates(Page => page::<ListResourceTemplatesRequestMethod>)
            -> ListResourceTemplatesResult { ListResourceTemplatesResult => identity }
        list_skills(Page => page::<ListSkillsRequestMethod>) -> ListSkillsResult {
            ListSkillsResult => identity
        }
        get_skill(GetSkillRequestParams => GetSkillRequest::new) -> GetSkillResult {
            GetSkillResult => identity
        }
        read_resource_directory(ReadResourceDirectoryRequestParams => ReadResourceDirectoryRequest::new)
            -> ReadResourceDirectoryResult { ListResourcesResult => identity }
        complete(CompleteRequestParams => CompleteRequest::new) -> CompleteResult {
            CompleteResult => identity
        }
        get_task(GetTaskParams => GetTaskRequest::new) -> GetTaskResult { GetTaskResult => identity }
        on_custom_request(CustomRequest => identity) -> CustomResult { CustomResult => identity }
    }

    async fn update_task(&self, task: UpdateTaskParams, context: Context) -> Result<(), ErrorData> {
        self.dispatch(UpdateTaskRequest::new(task).into(), context).await.map(drop)
    }

    async fn cancel_task(&self, task: CancelTaskParams, context: Context) -> Result<(), ErrorData> {
        self.dispatch(CancelTaskRequest::new(task).into(), context).await.map(drop)
    }

    #[expect(deprecated, reason = "clients of the older revisions use it")]
    async fn set_level(
        &self,
        level: SetLevelRequestParams,
        context: Context,
    ) -> Result<(), ErrorData> {
        self.dispatch(SetLevelRequest::new(level).into(), context).await.map(drop)
    }

    async fn subscribe(
        &self,
        to: SubscribeRequestParams,
        context: Context,
    ) -> Result<(), ErrorData> {
        self.follower(self.seat(&context)?).follow(&to.uri, &context).await
    }

    async fn unsubscribe(
        &self,
        from: UnsubscribeRequestParams,
        _: Context,
    ) -> Result<(), ErrorData> {
        lock(&self.followed).remove(&from.uri);
        Ok(())
    }

    /// rmcp narrows it to the capabilities.
    fn accepted_subscription_filter(
        &self,
        asked: &SubscriptionFilter,
    ) -> Option<SubscriptionFilter> {
        Some(asked.clone())
    }

    async fn listen(&self, subscription: SubscriptionContext) -> Result<(), ErrorData> {
        tokio::select! {
            ended = self.stream(&subscription) => ended,
            () = subscription.cancelled() => Ok(()),
            () = self.gateway.closing.cancelled() => Ok(()),
        }
    }

    async fn on_initialized(&self, _: Notice) {
        if let Some(seat) = self.seat.get() {
            let _ = seat.ready.set(());
        }
    }

    async fn on_progress(&self, progress: ProgressNotificationParam, context: Notice) {
        self.notify_own(ProgressNotification::new(progress).into(), context).await;
    }

    async fn on_roots_list_changed(&self, context: Notice) {
        self.notify_own(RootsListChangedNotification::default().into(), context).await;
    }

    async fn on_custom_notification(&self, notification: CustomNotification, context: Notice) {
        self.notify_own(notification.into(), context).await;
    }
}
