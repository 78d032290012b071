//! Shows a call's [`Screen`] the parts of an MCP result that each of its steps is for.

mod envelope;

use policy_guard::{Layout, RunError, Screen, Withheld};
use serde_json::Value;

pub use self::envelope::Envelope;
use crate::reply::Reply;

/// For what a call ends with.
///
/// # Errors
/// When a hook fails, or a tool's result does not fit its output schema.
pub async fn screen(result: Value, kind: Envelope, screen: &Screen) -> Result<Value, Withheld> {
    if !result.is_object() {
        return Err(malformed(screen));
    }
    screen.apply_as(&kind, result).await
}

impl Layout for Envelope {
    fn is_hooked(&self) -> bool {
        *self != Self::Error
    }

    fn data<'r>(&self, result: &'r Value) -> Option<&'r Value> {
        let has_data = *self == Self::Tool && result.get("isError") != Some(&Value::Bool(true));
        has_data.then(|| result.get("structuredContent").unwrap_or(&Value::Null))
    }

    fn redact(&self, result: &mut Value, screen: &Screen) {
        envelope::redact(result, Some(*self), screen);
    }

    fn cap(&self, mut result: Value, screen: &Screen) -> Result<Value, Withheld> {
        self.cut(&mut result, screen);
        Ok(result)
    }
}

/// For anything else that a server says: it is scrubbed and redacted, but is no result.
pub fn screen_aside(mut said: Value, screen: &Screen) -> Value {
    screen.scrub(&mut said);
    envelope::redact(&mut said, None, screen);
    said
}

/// For a task's state. A result that is withheld takes the place of the task's own, so that
/// polling ends.
///
/// # Errors
/// When the task's error is withheld.
pub async fn screen_task(mut task: Value, with: &Screen) -> Result<Value, Withheld> {
    let mut take = |key| task.as_object_mut()?.remove(key).filter(|it| !it.is_null());
    let (result, error) = (take("result"), take("error"));
    let Value::Object(mut task) = screen_aside(task, with) else { return Err(malformed(with)) };
    if let Some(result) = result {
        let withheld = |it| Reply::of(RunError::Withheld(it)).tool_result();
        let screened = screen(result, Envelope::Tool, with).await;
        task.insert("result".into(), screened.unwrap_or_else(withheld));
    }
    if let Some(error) = error {
        task.insert("error".into(), screen(error, Envelope::Error, with).await?);
    }
    Ok(task.into())
}

/// Withholds what cannot be read as a result.
pub fn malformed(screen: &Screen) -> Withheld {
    screen.withhold("it is not a well-formed MCP result")
}
