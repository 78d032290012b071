//! A hand-written server that serves everything and records what reached it.

use std::sync::{Arc, Mutex};

use rmcp::{
    ErrorData, RoleServer, ServerHandler,
    model::*,
    service::{RequestContext, SubscriptionContext},
};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

type Context = RequestContext<RoleServer>;
type Page = Option<PaginatedRequestParams>;
type Reply<T> = Result<T, ErrorData>;

pub(crate) const OPEN: &str = "skill://open/SKILL.md";
pub(crate) const SECRET: &str = "skill://secret/SKILL.md";

#[derive(Clone, Copy, Default)]
pub(crate) enum Listing {
    #[default]
    Paged,
    Failing,
    Endless,
}

#[derive(Clone, Default)]
pub(crate) struct Recorder {
    pub(crate) listing: Listing,
    pub(crate) reached: Arc<Mutex<Vec<String>>>,
}

impl Recorder {
    /// What reached the server since this was last asked.
    pub(crate) fn take(&self) -> Vec<String> {
        std::mem::take(&mut self.reached.lock().unwrap())
    }

    fn reply<T: DeserializeOwned>(&self, event: impl Into<String>, result: Value) -> Reply<T> {
        self.reached.lock().unwrap().push(event.into());
        parse(result)
    }
}

fn parse<T: DeserializeOwned>(value: Value) -> Reply<T> {
    Ok(serde_json::from_value(value).unwrap())
}

fn tool(name: &str, hints: Value) -> Value {
    let schema = json!({"type": "object", "properties": {"id": {}, "force": {}}});
    json!({"name": name, "inputSchema": schema, "annotations": hints})
}

fn resources() -> Value {
    let both = [OPEN, SECRET].map(|uri| json!({"uri": uri, "name": uri}));
    json!({"resources": both, "cacheScope": "public"})
}

fn skill(uri: &str) -> Value {
    let frontmatter = json!({"name": uri.split('/').nth(2), "description": "A skill"});
    json!({"uri": uri, "frontmatter": frontmatter, "resources": "dynamic"})
}

fn task() -> Task {
    let time = "2026-01-01T00:00:00Z";
    Task::new("t1", TaskStatus::Working, time, time)
}

impl ServerHandler for Recorder {
    fn get_info(&self) -> ServerConfig {
        let capabilities = json!({
            "tools": {}, "prompts": {}, "completions": {}, "resources": {"subscribe": true},
            "extensions": {
                "io.modelcontextprotocol/tasks": {},
                "io.modelcontextprotocol/skills": {"directoryRead": true},
            },
        });
        ServerConfig::new(parse(capabilities).unwrap())
    }

    async fn list_tools(&self, page: Page, _: Context) -> Reply<ListToolsResult> {
        let plain = |name| tool(name, json!({}));
        match (self.listing, page.and_then(|page| page.cursor)) {
            (Listing::Failing, _) => Err(ErrorData::internal_error("down", None)),
            (Listing::Endless, _) => parse(json!({"tools": [], "nextCursor": "again"})),
            (Listing::Paged, None) => {
                let tools =
                    ["close", "wipe", "job", "resources/read", "prompts/get", "a*"].map(plain);
                parse(json!({"tools": tools, "nextCursor": "2", "cacheScope": "public"}))
            }
            (Listing::Paged, Some(_)) => {
                let tools = [tool("look", json!({"readOnlyHint": true})), plain("issue.close")];
                parse(json!({"tools": tools, "cacheScope": "public"}))
            }
        }
    }

    async fn call_tool(&self, call: CallToolRequestParams, _: Context) -> Reply<CallToolResponse> {
        let event = format!("{} {}", call.name, json!(call.arguments));
        let id = call.arguments.as_ref().and_then(|args| args.get("id")?.as_str());
        if id == Some("slow") && call.request_state.as_deref() != Some("half:way") {
            self.reply::<()>(format!("begun {}", json!(call.input_responses)), Value::Null)?;
            return Ok(InputRequiredResult::from_request_state("half:way").into());
        }
        let result = self.reply(event, json!({"content": [], "isError": id == Some("bad")}))?;
        Ok(match &*call.name {
            "job" => CallToolResponse::Task(CreateTaskResult::new(task())),
            _ => CallToolResponse::Complete(result),
        })
    }

    async fn list_resources(&self, _: Page, _: Context) -> Reply<ListResourcesResult> {
        parse(resources())
    }

    async fn list_resource_templates(
        &self,
        _: Page,
        _: Context,
    ) -> Reply<ListResourceTemplatesResult> {
        parse(json!({"resourceTemplates": [{"uriTemplate": "skill://{name}", "name": "skills"}]}))
    }

    async fn read_resource(
        &self,
        read: ReadResourceRequestParams,
        _: Context,
    ) -> Reply<ReadResourceResponse> {
        let result = json!({"contents": [], "cacheScope": "public"});
        self.reply(read.uri, result).map(ReadResourceResponse::Complete)
    }

    async fn read_resource_directory(
        &self,
        read: ReadResourceDirectoryRequestParams,
        _: Context,
    ) -> Reply<ListResourcesResult> {
        self.reply(read.uri, resources())
    }

    async fn list_skills(&self, _: Page, _: Context) -> Reply<ListSkillsResult> {
        parse(json!({"skills": [skill(OPEN), skill(SECRET)]}))
    }

    async fn get_skill(&self, get: GetSkillRequestParams, _: Context) -> Reply<GetSkillResult> {
        self.reply(&get.uri, json!({"skill": skill(&get.uri)}))
    }

    async fn subscribe(&self, to: SubscribeRequestParams, _: Context) -> Reply<()> {
        self.reply(to.uri, Value::Null)
    }

    fn accepted_subscription_filter(&self, all: &SubscriptionFilter) -> Option<SubscriptionFilter> {
        Some(all.clone())
    }

    async fn listen(&self, _: SubscriptionContext) -> Reply<()> {
        self.reply("listen", Value::Null)
    }

    async fn list_prompts(&self, _: Page, _: Context) -> Reply<ListPromptsResult> {
        parse(json!({"prompts": [{"name": "open"}, {"name": "secret"}]}))
    }

    async fn get_prompt(
        &self,
        get: GetPromptRequestParams,
        _: Context,
    ) -> Reply<GetPromptResponse> {
        let event = format!("{} {}", get.name, json!(get.arguments));
        self.reply(event, json!({"messages": []})).map(GetPromptResponse::Complete)
    }

    async fn complete(&self, _: CompleteRequestParams, _: Context) -> Reply<CompleteResult> {
        self.reply("complete", json!({"completion": {"values": ["open", "secret"], "total": 2}}))
    }

    async fn get_task(&self, _: GetTaskParams, _: Context) -> Reply<GetTaskResult> {
        self.reply::<()>("tasks/get", Value::Null)?;
        Ok(GetTaskResult::new(DetailedTask::new(task(), TaskPayload::Working)))
    }

    async fn update_task(&self, _: UpdateTaskParams, _: Context) -> Reply<()> {
        self.reply("tasks/update", Value::Null)
    }

    async fn cancel_task(&self, _: CancelTaskParams, _: Context) -> Reply<()> {
        self.reply("tasks/cancel", Value::Null)
    }

    async fn on_custom_request(&self, custom: CustomRequest, _: Context) -> Reply<CustomResult> {
        self.reply(custom.method, json!({}))
    }

    async fn on_custom_notification(
        &self,
        custom: CustomNotification,
        _: rmcp::service::NotificationContext<RoleServer>,
    ) {
        self.reached.lock().unwrap().push(custom.method);
    }
}
