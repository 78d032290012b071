//! Every method of `ServerHandler`, passed on to the server.

use rmcp::{
    ErrorData, RoleServer, ServerHandler,
    model::*,
    service::{NotificationContext, SubscriptionContext},
};

use super::{Context, Forwarder};
use crate::{
    error::for_client,
    upstream::{Era, Greeting, read_as},
};

type Notice = NotificationContext<RoleServer>;

fn page<M: Default>(
    params: Option<PaginatedRequestParams>,
) -> RequestOptionalParam<M, PaginatedRequestParams> {
    RequestOptionalParam::with_param(params.unwrap_or_default())
}

impl ServerHandler for Forwarder {
    /// The server's own name, instructions and capabilities.
    fn get_info(&self) -> ServerConfig {
        let mut info = ServerConfig::default().with_server_info(Greeting::gavel());
        if let Ok(upstream) = self.upstream() {
            let server = upstream.server().clone();
            info.capabilities = server.capabilities;
            // rmcp drops the fields that the tasks of 2025-11-25 need.
            info.capabilities.extra.remove("tasks");
            if let Some(tools) = info.capabilities.tools.as_mut().filter(|_| self.0.is_filtered) {
                tools.list_changed = Some(true);
            }
            info.server_info = server.server_info.unwrap_or(info.server_info);
            info.instructions = server.instructions;
            info.meta = server.meta;
        }
        info
    }

    fn get_tool(&self, name: &str) -> Option<Tool> {
        self.upstream().ok()?.tool(name)
    }

    async fn call_tool(
        &self,
        params: CallToolRequestParams,
        context: Context,
    ) -> Result<CallToolResponse, ErrorData> {
        Ok(match self.forward(CallToolRequest::new(params), context).await? {
            ServerResult::CallToolResult(result) => CallToolResponse::Complete(result),
            ServerResult::InputRequiredResult(result) => CallToolResponse::InputRequired(result),
            ServerResult::CreateTaskResult(result) => CallToolResponse::Task(result),
            // The tool has run, so a result that only lacks `content` must not pass for a failure.
            ServerResult::EmptyResult(_) | ServerResult::TaskAckResult(_) => {
                CallToolResponse::Complete(CallToolResult::default())
            }
            other => CallToolResponse::Complete(read_as(other)?),
        })
    }

    async fn get_prompt(
        &self,
        params: GetPromptRequestParams,
        context: Context,
    ) -> Result<GetPromptResponse, ErrorData> {
        Ok(match self.forward(GetPromptRequest::new(params), context).await? {
            ServerResult::InputRequiredResult(result) => GetPromptResponse::InputRequired(result),
            other => GetPromptResponse::Complete(read_as(other)?),
        })
    }

    async fn read_resource(
        &self,
        params: ReadResourceRequestParams,
        context: Context,
    ) -> Result<ReadResourceResponse, ErrorData> {
        Ok(match self.forward(ReadResourceRequest::new(params), context).await? {
            ServerResult::ReadResourceResult(result) => ReadResourceResponse::Complete(result),
            ServerResult::InputRequiredResult(asks) => ReadResourceResponse::InputRequired(asks),
            other => ReadResourceResponse::Complete(read_as(other)?),
        })
    }

    async fn list_tools(
        &self,
        params: Option<PaginatedRequestParams>,
        context: Context,
    ) -> Result<ListToolsResult, ErrorData> {
        let is_first = params.as_ref().is_none_or(|params| params.cursor.is_none());
        let listed = self.forward_as(page::<ListToolsRequestMethod>(params), context);
        if is_first { self.upstream()?.learn_tools(listed).await } else { listed.await }
    }

    async fn list_prompts(
        &self,
        params: Option<PaginatedRequestParams>,
        context: Context,
    ) -> Result<ListPromptsResult, ErrorData> {
        self.forward_as(page::<ListPromptsRequestMethod>(params), context).await
    }

    async fn list_resources(
        &self,
        params: Option<PaginatedRequestParams>,
        context: Context,
    ) -> Result<ListResourcesResult, ErrorData> {
        self.forward_as(page::<ListResourcesRequestMethod>(params), context).await
    }

    async fn list_resource_templates(
        &self,
        params: Option<PaginatedRequestParams>,
        context: Context,
    ) -> Result<ListResourceTemplatesResult, ErrorData> {
        self.forward_as(page::<ListResourceTemplatesRequestMethod>(params), context).await
    }

    async fn list_skills(
        &self,
        params: Option<PaginatedRequestParams>,
        context: Context,
    ) -> Result<ListSkillsResult, ErrorData> {
        self.forward_as(page::<ListSkillsRequestMethod>(params), context).await
    }

    async fn read_resource_directory(
        &self,
        params: ReadResourceDirectoryRequestParams,
        context: Context,
    ) -> Result<ReadResourceDirectoryResult, ErrorData> {
        self.forward_as(ReadResourceDirectoryRequest::new(params), context).await
    }

    async fn get_skill(
        &self,
        params: GetSkillRequestParams,
        context: Context,
    ) -> Result<GetSkillResult, ErrorData> {
        self.forward_as(GetSkillRequest::new(params), context).await
    }

    async fn complete(
        &self,
        params: CompleteRequestParams,
        context: Context,
    ) -> Result<CompleteResult, ErrorData> {
        self.forward_as(CompleteRequest::new(params), context).await
    }

    async fn get_task(
        &self,
        params: GetTaskParams,
        context: Context,
    ) -> Result<GetTaskResult, ErrorData> {
        self.forward_as(GetTaskRequest::new(params), context).await
    }

    async fn update_task(
        &self,
        params: UpdateTaskParams,
        context: Context,
    ) -> Result<(), ErrorData> {
        self.forward(UpdateTaskRequest::new(params), context).await.map(drop)
    }

    async fn cancel_task(
        &self,
        params: CancelTaskParams,
        context: Context,
    ) -> Result<(), ErrorData> {
        self.forward(CancelTaskRequest::new(params), context).await.map(drop)
    }

    async fn on_custom_request(
        &self,
        request: CustomRequest,
        context: Context,
    ) -> Result<CustomResult, ErrorData> {
        self.forward_as(request, context).await
    }

    // Only the older era has the next four methods, so a stateless server gets their equivalents.

    async fn ping(&self, context: Context) -> Result<(), ErrorData> {
        match self.upstream()?.era() {
            Era::Session => self.forward(PingRequest::default(), context).await.map(drop),
            Era::Stateless => Ok(self.health()?),
        }
    }

    #[expect(deprecated, reason = "clients of the older revisions use it")]
    async fn set_level(
        &self,
        params: SetLevelRequestParams,
        context: Context,
    ) -> Result<(), ErrorData> {
        self.0.relay.set_log_level(params.level);
        match self.upstream()?.era() {
            Era::Session => self.forward(SetLevelRequest::new(params), context).await.map(drop),
            Era::Stateless => Ok(()),
        }
    }

    #[expect(deprecated, reason = "clients of the older revisions use it")]
    async fn subscribe(
        &self,
        params: SubscribeRequestParams,
        context: Context,
    ) -> Result<(), ErrorData> {
        let upstream = self.upstream()?;
        match upstream.era() {
            Era::Session => self.forward(SubscribeRequest::new(params), context).await.map(drop),
            Era::Stateless => upstream.watch(&params.uri, None).await.map_err(for_client),
        }
    }

    #[expect(deprecated, reason = "clients of the older revisions use it")]
    async fn unsubscribe(
        &self,
        params: UnsubscribeRequestParams,
        context: Context,
    ) -> Result<(), ErrorData> {
        let upstream = self.upstream()?;
        match upstream.era() {
            Era::Session => drop(self.forward(UnsubscribeRequest::new(params), context).await?),
            Era::Stateless => upstream.unwatch(&params.uri, &None).await,
        }
        Ok(())
    }

    /// rmcp narrows it to the server's capabilities.
    fn accepted_subscription_filter(
        &self,
        asked: &SubscriptionFilter,
    ) -> Option<SubscriptionFilter> {
        Some(asked.clone())
    }

    async fn listen(&self, subscription: SubscriptionContext) -> Result<(), ErrorData> {
        let upstream = self.upstream()?;
        let sink = subscription.sink();
        let holder = Some(sink.id().clone());
        let uris = sink.accepted().resource_subscriptions.as_deref().unwrap_or_default();
        self.0.relay.add_sink(sink.clone());
        let follow = async {
            for uri in uris {
                upstream.watch(uri, holder.clone()).await.map_err(for_client)?;
            }
            upstream.stopped().await;
            Err(crate::Error::Stopped.into())
        };
        let ended = tokio::select! {
            failure = follow => failure,
            () = subscription.cancelled() => Ok(()),
            () = self.0.hung_up.cancelled() => Ok(()),
        };
        self.0.relay.remove_sink(sink.id());
        for uri in uris {
            upstream.unwatch(uri, &holder).await;
        }
        ended
    }

    async fn on_initialized(&self, _: Notice) {
        self.0.relay.set_ready();
    }

    async fn on_progress(&self, mut params: ProgressNotificationParam, context: Notice) {
        if let Some(token) = self.0.relay.servers_token(&params.progress_token) {
            params.progress_token = token;
            self.pass_on(ProgressNotification::new(params), context).await;
        }
    }

    async fn on_roots_list_changed(&self, context: Notice) {
        if self.upstream().is_ok_and(|upstream| upstream.era() == upstream.client_era()) {
            self.pass_on(RootsListChangedNotification::default(), context).await;
        }
    }

    async fn on_custom_notification(&self, notification: CustomNotification, context: Notice) {
        self.pass_on(notification, context).await;
    }
}
