//! Shows a call's [`Screen`] the parts of an MCP result that each of its steps is for.

mod envelope;

use policy_guard::{RunError, Screen, Withheld};
use rmcp::{ErrorData, model::*};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, json};

use self::envelope::Envelope;
use crate::reply::{self, Failure};

const MALFORMED: &str = "it is not a well-formed MCP result";

/// What a handler can return, as a result or as an error.
pub(crate) trait Screened: Sized {
    fn screened(self, screen: &Screen) -> impl Future<Output = Result<Self, Withheld>> + Send;
}

pub(crate) async fn screened<T: Screened, E: Screened>(
    result: Result<T, E>,
    screen: Option<&Screen>,
) -> Result<T, RunError<E>> {
    match (result, screen) {
        (result, None) => result.map_err(RunError::Handler),
        (Ok(result), Some(screen)) => result.screened(screen).await.map_err(RunError::Withheld),
        (Err(error), Some(screen)) => {
            Err(error.screened(screen).await.map_or_else(RunError::Withheld, RunError::Handler))
        }
    }
}

impl Screened for CallToolResponse {
    async fn screened(self, screen: &Screen) -> Result<Self, Withheld> {
        match self {
            Self::Complete(result) if !screen.alters() => {
                if result.is_error != Some(true) {
                    screen.validate(result.structured_content.as_ref().unwrap_or(&Value::Null))?;
                }
                Ok(Self::Complete(result))
            }
            Self::Complete(result) => {
                whole(result, Envelope::Tool, screen).await.map(Self::Complete)
            }
            Self::InputRequired(result) => aside(result, screen).map(Self::InputRequired),
            Self::Task(created) => aside(created, screen).map(Self::Task),
            _ => Err(screen.withhold(MALFORMED)),
        }
    }
}

impl Screened for ReadResourceResponse {
    async fn screened(self, screen: &Screen) -> Result<Self, Withheld> {
        match self {
            Self::Complete(it) => whole(it, Envelope::Resource, screen).await.map(Self::Complete),
            Self::InputRequired(result) => aside(result, screen).map(Self::InputRequired),
            _ => Err(screen.withhold(MALFORMED)),
        }
    }
}

impl Screened for GetPromptResponse {
    async fn screened(self, screen: &Screen) -> Result<Self, Withheld> {
        match self {
            Self::Complete(it) => whole(it, Envelope::Prompt, screen).await.map(Self::Complete),
            Self::InputRequired(result) => aside(result, screen).map(Self::InputRequired),
            _ => Err(screen.withhold(MALFORMED)),
        }
    }
}

impl Screened for ErrorData {
    async fn screened(self, screen: &Screen) -> Result<Self, Withheld> {
        whole(self, Envelope::Error, screen).await
    }
}

impl Screened for Failure {
    async fn screened(self, screen: &Screen) -> Result<Self, Withheld> {
        Ok(Self(Box::new(match *self.0 {
            Ok(result) => Ok(result.screened(screen).await?),
            Err(error) => Err(error.screened(screen).await?),
        })))
    }
}

/// A response that holds no content: a listing, or an acknowledgement.
pub(crate) struct Aside<T>(pub(crate) T);

impl<T: Serialize + DeserializeOwned + Send> Screened for Aside<T> {
    async fn screened(self, screen: &Screen) -> Result<Self, Withheld> {
        aside(self.0, screen).map(Self)
    }
}

/// A result that is withheld takes the place of the task's own, so that polling ends.
impl Screened for GetTaskResult {
    async fn screened(mut self, screen: &Screen) -> Result<Self, Withheld> {
        match &mut self.task.payload {
            TaskPayload::Completed { result } => {
                // Typed, so that no key unknown to the envelope carries data past the screen.
                let typed: CallToolResult = parse(std::mem::take(result).into(), screen)?;
                let screened = whole(typed, Envelope::Tool, screen).await;
                let screened = screened.unwrap_or_else(|it| reply::withheld_result(&it));
                *result = parse(json!(screened), screen)?;
            }
            TaskPayload::Failed { error } => {
                let typed: ErrorData = parse(std::mem::take(error).into(), screen)?;
                *error = parse(json!(typed.screened(screen).await?), screen)?;
            }
            _ => {}
        }
        aside(self, screen)
    }
}

/// For what a call ends with.
async fn whole<T: Serialize + DeserializeOwned>(
    result: T,
    envelope: Envelope,
    screen: &Screen,
) -> Result<T, Withheld> {
    let mut result = serde_json::to_value(result).map_err(|_| screen.withhold(MALFORMED))?;
    screen.scrub(&mut result);
    if envelope != Envelope::Error {
        result = screen.run_hooks(result).await?;
    }
    if envelope == Envelope::Tool && result.get("isError") != Some(&Value::Bool(true)) {
        screen.validate(result.get("structuredContent").unwrap_or(&Value::Null))?;
    }
    envelope::redact(&mut result, screen);
    envelope.cap(&mut result, screen);
    parse(result, screen)
}

/// For anything else that a handler says: it is scrubbed and redacted, but is no result.
fn aside<T: Serialize + DeserializeOwned>(said: T, screen: &Screen) -> Result<T, Withheld> {
    if !screen.alters() {
        return Ok(said);
    }
    let mut said = serde_json::to_value(said).map_err(|_| screen.withhold(MALFORMED))?;
    screen.scrub(&mut said);
    envelope::redact(&mut said, screen);
    parse(said, screen)
}

fn parse<T: DeserializeOwned>(json: Value, screen: &Screen) -> Result<T, Withheld> {
    serde_json::from_value(json).map_err(|_| screen.withhold(MALFORMED))
}
