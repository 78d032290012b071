//! A server whose tools answer with what they are told to.

use std::sync::{Arc, Mutex};

use mcp_binding::{Caller, Deadline, Token};
use rmcp::{ErrorData, RoleServer, ServerHandler, model::*, service::RequestContext};
use serde_json::{Value, from_value, json};

type Context = RequestContext<RoleServer>;
type Reply<T> = Result<T, ErrorData>;

#[derive(Clone, Default)]
pub(crate) struct Shop {
    task_result: Arc<Mutex<Value>>,
    /// The context of each request that never got its answer.
    pub(crate) hung: Arc<Mutex<Vec<Context>>>,
}

impl Shop {
    async fn hang<T>(&self, context: Context) -> T {
        self.hung.lock().unwrap().push(context);
        std::future::pending().await
    }
}

fn task() -> Task {
    Task::new("t1", TaskStatus::Completed, "2026-01-01T00:00:00Z", "2026-01-01T00:00:00Z")
}

impl ServerHandler for Shop {
    fn get_info(&self) -> ServerConfig {
        let tasks = json!({"io.modelcontextprotocol/tasks": {}});
        let all = json!({"tools": {}, "prompts": {}, "resources": {}, "extensions": tasks});
        ServerConfig::new(from_value(all).unwrap())
    }

    fn get_tool(&self, name: &str) -> Option<Tool> {
        let input = json!({"properties": {"say": {"type": "object"}}});
        let output = (name == "typed").then(|| json!({"required": ["id", "cost"]}));
        from_value(json!({"name": name, "inputSchema": input, "outputSchema": output})).ok()
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: Context,
    ) -> Reply<ListToolsResult> {
        Ok(from_value(json!({"tools": [self.get_tool("typed")]})).unwrap())
    }

    async fn call_tool(
        &self,
        call: CallToolRequestParams,
        context: Context,
    ) -> Reply<CallToolResponse> {
        let say = json!(call.arguments)["say"].take();
        let result = match &*call.name {
            "hang" => self.hang(context).await,
            "fail" => return Err(from_value(say).unwrap()),
            "ask" => return Ok(CallToolResponse::InputRequired(from_value(say).unwrap())),
            "job" => {
                *self.task_result.lock().unwrap() = say;
                return Ok(CallToolResponse::Task(CreateTaskResult::new(task())));
            }
            "patient" => {
                let _paused = context.extensions.get::<Deadline>().unwrap().pause();
                tokio::time::sleep(std::time::Duration::from_millis(50)).await;
                say
            }
            "whoami" => {
                let user = context.extensions.get::<Arc<Caller>>().unwrap().user_name();
                let token = context.extensions.get::<Token>().map(Token::expose);
                json!({"structuredContent": {"user": user, "token": token}})
            }
            _ => say,
        };
        Ok(CallToolResponse::Complete(from_value(result).unwrap()))
    }

    async fn get_task(&self, _: GetTaskParams, _: Context) -> Reply<GetTaskResult> {
        let result = from_value(self.task_result.lock().unwrap().clone()).unwrap();
        Ok(GetTaskResult::new(DetailedTask::new(task(), TaskPayload::Completed { result })))
    }

    async fn read_resource(
        &self,
        read: ReadResourceRequestParams,
        context: Context,
    ) -> Reply<ReadResourceResponse> {
        if read.uri == "shop://hang" {
            return self.hang(context).await;
        }
        // The blob is `{"cost":1}`.
        let contents = json!([
            {"uri": read.uri, "text": r#"{"id":1,"cost":2}"#},
            {"uri": read.uri, "blob": "eyJjb3N0IjoxfQ=="},
        ]);
        Ok(ReadResourceResponse::Complete(from_value(json!({"contents": contents})).unwrap()))
    }

    async fn get_prompt(
        &self,
        _: GetPromptRequestParams,
        context: Context,
    ) -> Reply<GetPromptResponse> {
        self.hang(context).await
    }
}
