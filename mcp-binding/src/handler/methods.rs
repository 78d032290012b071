//! Every method of `ServerHandler`: each is decided, filtered, refused or knowingly passed on.

use std::borrow::Cow;

use mcp_calls::{Completion, Invocations, Missing};
use rmcp::{
    ErrorData, RoleServer, ServerHandler,
    model::*,
    service::{NotificationContext, SubscriptionContext},
};

use super::Guarded;
use crate::{
    Context,
    catalog::{definition, find_tool},
    reply::{self, error_data},
    results::{self, Aside},
};

/// Keeps the difference between no arguments and `{}`.
fn decided_args(args: JsonObject, had_args: bool) -> Option<JsonObject> {
    Some(args).filter(|args| had_args || !args.is_empty())
}

fn completion(request: &CompleteRequestParams) -> Completion {
    let reference = match &request.r#ref {
        Reference::Prompt(prompt) => mcp_calls::Reference::Prompt(prompt.name.clone()),
        Reference::Resource(template) => mcp_calls::Reference::Resource(template.uri.clone()),
        _ => mcp_calls::Reference::Unknown,
    };
    let earlier = request.context.iter().flat_map(|it| &it.arguments).flatten();
    let earlier = earlier.map(|(name, value)| (name.clone(), value.as_str().into())).collect();
    Completion { reference, argument: request.argument.name.clone(), earlier }
}

// A method that rmcp adds must be looked at, not left to its default.
#[deny(clippy::missing_trait_methods)]
impl<H: ServerHandler> ServerHandler for Guarded<H> {
    async fn call_tool(
        &self,
        mut request: CallToolRequestParams,
        context: Context,
    ) -> Result<CallToolResponse, ErrorData> {
        let calls = self.calls(&context);
        let tool = if self.is_observing() {
            self.binding.shared.seen.find(&self.inner, &request.name)
        } else if calls.caller().is_some() {
            find_tool(&self.inner, &request.name, &context).await
        } else {
            Err(Missing::NotListed)
        };
        let sent = request.arguments.take();
        let had_args = sent.is_some();
        let tool = tool.map(|tool| definition(&tool));
        let call = calls.tool_call(&request.name, tool, |call| call.args(sent));
        let result = self.converse(
            &calls,
            call,
            request,
            context,
            |mut request, args, context| async move {
                request.arguments = decided_args(args, had_args);
                reply::mark_failure(self.inner.call_tool(request, context).await)
            },
        );
        let (response, screen) = match result.await {
            Ok(screened) => screened,
            Err(error) => return reply::tool_result(error),
        };
        if let CallToolResponse::Task(created) = &response {
            calls.own_task(&created.task.task_id, screen);
        }
        Ok(response)
    }

    async fn get_prompt(
        &self,
        mut request: GetPromptRequestParams,
        context: Context,
    ) -> Result<GetPromptResponse, ErrorData> {
        let sent = request.arguments.take();
        let had_args = sent.is_some();
        let calls = self.calls(&context);
        let call = calls.prompt(&request.name).args(sent);
        let result = self.converse(&calls, call, request, context, |mut request, args, context| {
            request.arguments = decided_args(args, had_args);
            self.inner.get_prompt(request, context)
        });
        result.await.map(|(response, _)| response).map_err(reply::protocol_error)
    }

    async fn read_resource(
        &self,
        request: ReadResourceRequestParams,
        context: Context,
    ) -> Result<ReadResourceResponse, ErrorData> {
        let calls = self.calls(&context);
        let call = calls.resource(&request.uri);
        let read = |request, _, context| self.inner.read_resource(request, context);
        let result = self.converse(&calls, call, request, context, read).await;
        let (mut response, _) = result.map_err(reply::protocol_error)?;
        if let ReadResourceResponse::Complete(result) = &mut response {
            self.make_private(&mut result.cache_scope);
        }
        Ok(response)
    }

    async fn read_resource_directory(
        &self,
        request: ReadResourceDirectoryRequestParams,
        context: Context,
    ) -> Result<ReadResourceDirectoryResult, ErrorData> {
        let calls = self.calls(&context);
        let call = calls.resource(&request.uri);
        let read = |context| self.inner.read_resource_directory(request, context);
        let mut page = self.run(&calls, call, context, read).await?;
        self.filter(&mut page.cache_scope, &mut page.resources, |child| calls.resource(&child.uri));
        Ok(page)
    }

    async fn get_skill(
        &self,
        request: GetSkillRequestParams,
        context: Context,
    ) -> Result<GetSkillResult, ErrorData> {
        let calls = self.calls(&context);
        let call = calls.resource(&request.uri);
        let get = |context| self.inner.get_skill(request, context);
        let mut result = self.run(&calls, call, context, get).await?;
        self.make_private(&mut result.cache_scope);
        Ok(result)
    }

    async fn complete(
        &self,
        request: CompleteRequestParams,
        context: Context,
    ) -> Result<CompleteResult, ErrorData> {
        if self.is_observing() {
            return self.inner.complete(request, context).await;
        }
        let (calls, completion) = (self.calls(&context), completion(&request));
        completion.require(&calls).await.map_err(error_data)?;
        let mut result = self.inner.complete(request, context).await?;
        result.completion.values.retain(|value| completion.allows(&calls, value));
        // The total would count what was withheld.
        result.completion.total = None;
        Ok(result)
    }

    async fn list_tools(
        &self,
        request: Option<PaginatedRequestParams>,
        context: Context,
    ) -> Result<ListToolsResult, ErrorData> {
        let calls = self.list("tools/list", &context).await?;
        let mut page = self.inner.list_tools(request, context).await?;
        let call = |tool: &Tool| calls.tool(&tool.name, definition(tool));
        page.tools.iter().for_each(|tool| self.guard().note_listed(&call(tool)));
        if self.is_observing() {
            self.binding.shared.seen.remember(&page.tools);
        }
        self.filter(&mut page.cache_scope, &mut page.tools, call);
        page.tools.iter_mut().for_each(|tool| self.advertise(&calls, tool));
        Ok(page)
    }

    async fn list_prompts(
        &self,
        request: Option<PaginatedRequestParams>,
        context: Context,
    ) -> Result<ListPromptsResult, ErrorData> {
        let calls = self.list("prompts/list", &context).await?;
        let mut page = self.inner.list_prompts(request, context).await?;
        self.filter(&mut page.cache_scope, &mut page.prompts, |prompt| calls.prompt(&prompt.name));
        Ok(page)
    }

    async fn list_resources(
        &self,
        request: Option<PaginatedRequestParams>,
        context: Context,
    ) -> Result<ListResourcesResult, ErrorData> {
        let calls = self.list("resources/list", &context).await?;
        let mut page = self.inner.list_resources(request, context).await?;
        self.filter(&mut page.cache_scope, &mut page.resources, |item| calls.resource(&item.uri));
        Ok(page)
    }

    async fn list_resource_templates(
        &self,
        request: Option<PaginatedRequestParams>,
        context: Context,
    ) -> Result<ListResourceTemplatesResult, ErrorData> {
        let calls = self.list("resources/templates/list", &context).await?;
        let mut page = self.inner.list_resource_templates(request, context).await?;
        self.filter(&mut page.cache_scope, &mut page.resource_templates, |_| calls.any_resource());
        Ok(page)
    }

    async fn list_skills(
        &self,
        request: Option<PaginatedRequestParams>,
        context: Context,
    ) -> Result<ListSkillsResult, ErrorData> {
        let calls = self.list("skills/list", &context).await?;
        let mut page = self.inner.list_skills(request, context).await?;
        self.filter(&mut page.cache_scope, &mut page.skills, |skill| calls.resource(&skill.uri));
        Ok(page)
    }

    #[expect(deprecated, reason = "clients of the older revisions use it")]
    async fn subscribe(
        &self,
        request: SubscribeRequestParams,
        context: Context,
    ) -> Result<(), ErrorData> {
        let calls = self.calls(&context);
        let call = calls.resource(&request.uri);
        self.run(&calls, call, context, |context| self.inner.subscribe(request, context)).await
    }

    #[expect(deprecated, reason = "clients of the older revisions use it")]
    async fn unsubscribe(
        &self,
        request: UnsubscribeRequestParams,
        context: Context,
    ) -> Result<(), ErrorData> {
        self.identify("resources/unsubscribe", &context).await?;
        self.inner.unsubscribe(request, context).await
    }

    /// rmcp does not say who is asking here, so the resources are decided in `listen`.
    fn accepted_subscription_filter(
        &self,
        requested: &SubscriptionFilter,
    ) -> Option<SubscriptionFilter> {
        self.inner.accepted_subscription_filter(requested)
    }

    async fn listen(&self, subscription: SubscriptionContext) -> Result<(), ErrorData> {
        let context = subscription.request_context();
        let calls = self.identify("subscriptions/listen", context).await?;
        let uris = subscription.accepted().resource_subscriptions.as_deref();
        for uri in uris.unwrap_or_default() {
            calls.require(calls.resource(uri)).await.map_err(error_data)?;
        }
        self.inner.listen(subscription).await
    }

    async fn get_task(
        &self,
        request: GetTaskParams,
        context: Context,
    ) -> Result<GetTaskResult, ErrorData> {
        let screen = self.require_owner("tasks/get", &request.task_id, &context).await?;
        let task = self.inner.get_task(request, context).await;
        results::screened(task, screen.as_ref()).await.map_err(reply::protocol_error)
    }

    async fn update_task(
        &self,
        request: UpdateTaskParams,
        context: Context,
    ) -> Result<(), ErrorData> {
        let screen = self.require_owner("tasks/update", &request.task_id, &context).await?;
        let done = self.inner.update_task(request, context).await.map(Aside);
        results::screened(done, screen.as_ref()).await.map(drop).map_err(reply::protocol_error)
    }

    async fn cancel_task(
        &self,
        request: CancelTaskParams,
        context: Context,
    ) -> Result<(), ErrorData> {
        let screen = self.require_owner("tasks/cancel", &request.task_id, &context).await?;
        let done = self.inner.cancel_task(request, context).await.map(Aside);
        results::screened(done, screen.as_ref()).await.map(drop).map_err(reply::protocol_error)
    }

    /// A malformed `resources/read` or `prompts/get` also arrives here.
    async fn on_custom_request(
        &self,
        request: CustomRequest,
        context: Context,
    ) -> Result<CustomResult, ErrorData> {
        self.calls(&context).refuse_unknown(&request.method).await.map_err(error_data)?;
        self.inner.on_custom_request(request, context).await
    }

    /// A call sent without an id arrives here, so only an observer passes it on.
    async fn on_custom_notification(
        &self,
        notification: CustomNotification,
        context: NotificationContext<RoleServer>,
    ) {
        if self.is_observing() {
            return self.inner.on_custom_notification(notification, context).await;
        }
        tracing::warn!("dropped a notification that the guard does not understand");
    }

    #[expect(deprecated, reason = "clients of the older revisions use it")]
    async fn set_level(
        &self,
        request: rmcp::model::SetLevelRequestParams,
        context: Context,
    ) -> Result<(), ErrorData> {
        self.identify("logging/setLevel", &context).await?;
        self.inner.set_level(request, context).await
    }

    // The rest carries none of the server's data, and passes through.

    async fn ping(&self, context: Context) -> Result<(), ErrorData> {
        self.inner.ping(context).await
    }

    async fn initialize(
        &self,
        request: InitializeRequestParams,
        context: Context,
    ) -> Result<InitializeResult, ErrorData> {
        self.inner.initialize(request, context).await
    }

    fn negotiate_initialize(
        &self,
        request: &InitializeRequestParams,
    ) -> Result<InitializeResult, ErrorData> {
        self.inner.negotiate_initialize(request)
    }

    async fn discover(&self, context: Context) -> Result<DiscoverResult, ErrorData> {
        self.inner.discover(context).await
    }

    fn supported_protocol_versions(&self) -> Cow<'static, [ProtocolVersion]> {
        self.inner.supported_protocol_versions()
    }

    fn get_info(&self) -> ServerConfig {
        self.inner.get_info()
    }

    fn get_tool(&self, name: &str) -> Option<Tool> {
        let mut tool = self.inner.get_tool(name)?;
        self.advertise(&Invocations::new(&self.binding.shared.server, None), &mut tool);
        Some(tool)
    }

    async fn on_cancelled(
        &self,
        notification: CancelledNotificationParam,
        context: NotificationContext<RoleServer>,
    ) {
        self.inner.on_cancelled(notification, context).await;
    }

    async fn on_progress(
        &self,
        notification: ProgressNotificationParam,
        context: NotificationContext<RoleServer>,
    ) {
        self.inner.on_progress(notification, context).await;
    }

    async fn on_initialized(&self, context: NotificationContext<RoleServer>) {
        self.inner.on_initialized(context).await;
    }

    async fn on_roots_list_changed(&self, context: NotificationContext<RoleServer>) {
        self.inner.on_roots_list_changed(context).await;
    }
}
