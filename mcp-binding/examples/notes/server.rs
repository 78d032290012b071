//! An ordinary rmcp server, which knows nothing of the policy.

use std::{collections::BTreeMap, io::Write};

use rmcp::{
    ErrorData, Json, RoleServer, ServerHandler,
    handler::server::wrapper::Parameters,
    model::*,
    schemars::{self, JsonSchema},
    service::RequestContext,
    tool, tool_handler, tool_router,
};
use serde::{Deserialize, Serialize};
use tokio::sync::Mutex;

const SCHEME: &str = "note://";

pub(crate) struct Notes {
    notes: Mutex<BTreeMap<String, String>>,
    journal: Mutex<Box<dyn Write + Send>>,
}

#[derive(Deserialize, JsonSchema)]
struct Named {
    name: String,
}

#[derive(Deserialize, JsonSchema)]
struct Note {
    name: String,
    text: String,
}

#[derive(Serialize, JsonSchema)]
struct Saved {
    uri: String,
}

impl Notes {
    pub(crate) fn new(journal: impl Write + Send + 'static) -> Self {
        let notes = [("welcome", "Hello."), ("private-diary", "Dear diary.")];
        Self {
            notes: Mutex::new(notes.map(|(name, text)| (name.into(), text.into())).into()),
            journal: Mutex::new(Box::new(journal)),
        }
    }

    async fn record(&self, verb: &str, name: &str) -> Result<(), ErrorData> {
        writeln!(self.journal.lock().await, "{verb} {}", name.escape_debug())
            .map_err(|error| ErrorData::internal_error(error.to_string(), None))
    }

    async fn read(&self, name: &str) -> Result<String, ErrorData> {
        self.record("read", name).await?;
        let text = self.notes.lock().await.get(name).cloned();
        text.ok_or_else(|| ErrorData::invalid_params("there is no such note", None))
    }
}

#[tool_router]
impl Notes {
    #[tool(description = "Reads a note", annotations(read_only_hint = true))]
    async fn read_note(&self, Parameters(note): Parameters<Named>) -> Result<String, ErrorData> {
        self.read(&note.name).await
    }

    #[tool(description = "Creates or replaces a note")]
    async fn write_note(
        &self,
        Parameters(note): Parameters<Note>,
    ) -> Result<Json<Saved>, ErrorData> {
        self.record("write", &note.name).await?;
        let uri = format!("{SCHEME}{}", note.name);
        self.notes.lock().await.insert(note.name, note.text);
        Ok(Json(Saved { uri }))
    }

    #[tool(description = "Deletes a note")]
    async fn delete_note(&self, Parameters(note): Parameters<Named>) -> Result<(), ErrorData> {
        self.record("delete", &note.name).await?;
        self.notes.lock().await.remove(&note.name);
        Ok(())
    }

    #[tool(description = "Deletes every note")]
    async fn erase_all(&self) -> Result<(), ErrorData> {
        self.record("delete", "*").await?;
        self.notes.lock().await.clear();
        Ok(())
    }
}

#[tool_handler]
impl ServerHandler for Notes {
    fn get_info(&self) -> ServerConfig {
        let capabilities = ServerCapabilities::builder().enable_tools().enable_resources();
        ServerConfig::new(capabilities.enable_prompts().build())
    }

    async fn list_resources(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListResourcesResult, ErrorData> {
        let notes = self.notes.lock().await;
        let resources = notes.keys().map(|name| Resource::new(format!("{SCHEME}{name}"), name));
        Ok(ListResourcesResult::with_all_items(resources.collect()))
    }

    async fn read_resource(
        &self,
        request: ReadResourceRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<ReadResourceResponse, ErrorData> {
        let name = request.uri.strip_prefix(SCHEME).unwrap_or_default();
        let contents = ResourceContents::text(self.read(name).await?, request.uri);
        Ok(ReadResourceResult::new(vec![contents]).into())
    }

    async fn list_prompts(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListPromptsResult, ErrorData> {
        let notes = self.notes.lock().await;
        let prompts = notes.keys().map(|name| Prompt::new(name, Some("Sums up this note"), None));
        Ok(ListPromptsResult::with_all_items(prompts.collect()))
    }

    async fn get_prompt(
        &self,
        request: GetPromptRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<GetPromptResponse, ErrorData> {
        let text = format!("Sum up this note: {}", self.read(&request.name).await?);
        Ok(GetPromptResult::new(vec![PromptMessage::new_text(Role::User, text)]).into())
    }
}
