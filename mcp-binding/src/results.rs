//! Takes rmcp's results through a call's [`Screen`], as JSON.

use mcp_calls::results::{self, Envelope, malformed};
use policy_guard::{RunError, Screen, Withheld};
use rmcp::{ErrorData, model::*};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;

use crate::reply::Failure;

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
            _ => Err(malformed(screen)),
        }
    }
}

impl Screened for ReadResourceResponse {
    async fn screened(self, screen: &Screen) -> Result<Self, Withheld> {
        match self {
            Self::Complete(it) => whole(it, Envelope::Resource, screen).await.map(Self::Complete),
            Self::InputRequired(result) => aside(result, screen).map(Self::InputRequired),
            _ => Err(malformed(screen)),
        }
    }
}

impl Screened for GetPromptResponse {
    async fn screened(self, screen: &Screen) -> Result<Self, Withheld> {
        match self {
            Self::Complete(it) => whole(it, Envelope::Prompt, screen).await.map(Self::Complete),
            Self::InputRequired(result) => aside(result, screen).map(Self::InputRequired),
            _ => Err(malformed(screen)),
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

impl Screened for GetTaskResult {
    async fn screened(self, screen: &Screen) -> Result<Self, Withheld> {
        parse(results::screen_task(to_json(self, screen)?, screen).await?, screen)
    }
}

async fn whole<T: Serialize + DeserializeOwned>(
    result: T,
    envelope: Envelope,
    screen: &Screen,
) -> Result<T, Withheld> {
    parse(results::screen(to_json(result, screen)?, envelope, screen).await?, screen)
}

fn aside<T: Serialize + DeserializeOwned>(said: T, screen: &Screen) -> Result<T, Withheld> {
    if !screen.alters() {
        return Ok(said);
    }
    parse(results::screen_aside(to_json(said, screen)?, screen), screen)
}

fn to_json(said: impl Serialize, screen: &Screen) -> Result<Value, Withheld> {
    serde_json::to_value(said).map_err(|_| malformed(screen))
}

fn parse<T: DeserializeOwned>(json: Value, screen: &Screen) -> Result<T, Withheld> {
    serde_json::from_value(json).map_err(|_| malformed(screen))
}
