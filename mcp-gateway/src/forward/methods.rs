//! Every method of `ServerHandler`, passed on to the server.

use rmcp::{
    ErrorData, RoleServer, ServerHandler,
    model::*,
    service::{NotificationContext, SubscriptionContext},
};

use super::Forwarder;
use crate::{
    Context, Error,
    error::for_client,
    upstream::{Era, Greeting, Upstream, read_as},
};

type Notice = NotificationContext<RoleServer>;

pub(crate) fn page<M: Default>(
    params: Option<PaginatedRequestParams>,
) -> RequestOptionalParam<M, PaginatedRequestParams> {
    RequestOptionalParam::with_param(params.unwrap_or_default())
}

impl ServerHandler for Forwarder {
    /// The server's own name, instructions and capabilities.
    fn get_info(&self) -> ServerConfig {
        let unknown = |_| ServerConfig::default().with_server_info(Greeting::gavel());
        let mut info = self.upstream().map_or_else(unknown, Upstream::info);
        if let Some(tools) = info.capabilities.tools.as_mut().filter(|_| self.is_filtered) {
            tools.list_changed = Some(true);
        }
        info
    }

    fn get_tool(&self, name: &str) -> Option<Tool> {
        self.upstream().ok()?.tool(name).filter(|tool| self.offers(tool))
    }

    async fn call_tool(
        &self,
        params: CallToolRequestParams,
        context: Context,
    ) -> Result<CallToolResponse, ErrorData> {
        Ok(match self.forward(CallToolRequest::new(params), context).await? {
            ServerResult::CallToolResult(result) => CallToolResponse::Complete(result),
            ServerResult::InputRequiredResult(result) => CallToolResponse::InputRequired(result),
            ServerResult::CreateTaskResult(mut result) => {
                result.task.task_id.insert_str(0, &self.task_prefix);
                CallToolResponse::Task(result)
            }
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
        let mut page =
            if is_first { self.upstream()?.learn_tools(listed).await } else { listed.await }?;
        page.tools.retain(|tool| self.offers(tool));
        Ok(page)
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
        mut params: GetTaskParams,
        context: Context,
    ) -> Result<GetTaskResult, ErrorData> {
        params.task_id = self.servers_task(&params.task_id)?;
        let mut result: GetTaskResult =
            self.forward_as(GetTaskRequest::new(params), context).await?;
        result.task.task.task_id.insert_str(0, &self.task_prefix);
        Ok(result)
    }

    async fn update_task(
        &self,
        mut params: UpdateTaskParams,
        context: Context,
    ) -> Result<(), ErrorData> {
        params.task_id = self.servers_task(&params.task_id)?;
        self.forward(UpdateTaskRequest::new(params), context).await.map(drop)
    }

    async fn cancel_task(
        &self,
        mut params: CancelTaskParams,
        context: Context,
    ) -> Result<(), ErrorData> {
        params.task_id = self.servers_task(&params.task_id)?;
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
        let upstream = self.upstream()?;
        match upstream.era() {
            Era::Session => self.forward(PingRequest::default(), context).await.map(drop),
            Era::Stateless if upstream.has_stopped() => Err(Error::Stopped.into()),
            Era::Stateless => Ok(()),
        }
    }

    #[expect(deprecated, reason = "clients of the older revisions use it")]
    async fn set_level(
        &self,
        params: SetLevelRequestParams,
        context: Context,
    ) -> Result<(), ErrorData> {
        // A shared server's log reaches no client.
        let Some(relay) = &self.relay else { return Ok(()) };
        relay.set_log_level(params.level);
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
        let (upstream, relay) = (self.upstream()?, self.relay.as_ref().ok_or(Error::NoSession)?);
        let sink = subscription.sink();
        let holder = Some(sink.id().clone());
        let uris = sink.accepted().resource_subscriptions.as_deref().unwrap_or_default();
        relay.add_sink(sink.clone());
        let follow = async {
            for uri in uris {
                upstream.watch(uri, holder.clone()).await.map_err(for_client)?;
            }
            upstream.stopped().await;
            Err(Error::Stopped.into())
        };
        let ended = tokio::select! {
            failure = follow => failure,
            () = subscription.cancelled() => Ok(()),
            () = relay.hung_up.cancelled() => Ok(()),
        };
        relay.remove_sink(sink.id());
        for uri in uris {
            upstream.unwatch(uri, &holder).await;
        }
        ended
    }

    async fn on_initialized(&self, _: Notice) {
        self.relay.iter().for_each(|relay| relay.set_ready());
    }

    async fn on_progress(&self, mut params: ProgressNotificationParam, context: Notice) {
        if let Some(relay) = &self.relay
            && let Some(token) = relay.servers_token(&params.progress_token)
        {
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
