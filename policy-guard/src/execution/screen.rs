//! What a result goes through on its way out.

use std::{fmt, sync::Arc};

use jsonschema::Validator;
use serde_json::Value;

use super::{Cap, HookCall, Withheld, hooks::After, redaction::Redaction, scrub::scrub};
use crate::{Token, refusal::quote};

/// The safeguards for one call's result. Clones are cheap, and may be kept for a later result.
///
/// Only a handler that [screens for itself](crate::Invocation::screened_by_handler) needs one.
// The hidden methods are the steps of `apply`, for mcp-binding to run on the parts of an envelope.
#[derive(Clone)]
pub struct Screen(pub(super) Arc<Steps>);

pub(super) struct Steps {
    pub(super) action: String,
    pub(super) token: Option<Token>,
    pub(super) hooks: Option<(HookCall, Vec<After>)>,
    pub(super) has_schema: bool,
    pub(super) validator: Option<Arc<Validator>>,
    pub(super) redaction: Redaction,
    pub(super) max_bytes: Option<usize>,
}

impl Screen {
    /// Screens a result that is plain JSON. One that is too large becomes a string: the start of
    /// its text, and a marker.
    ///
    /// # Errors
    /// When a hook fails, or the result does not fit the output schema, or would not once cut.
    pub async fn apply(&self, mut result: Value) -> Result<Value, Withheld> {
        self.scrub(&mut result);
        let mut result = self.run_hooks(result).await?;
        self.validate(&result)?;
        self.redact(&mut result);
        if self.has_output_schema() && self.cap(&result).is_some() {
            return Err(self.withhold("it is too large, and would not fit its schema once cut"));
        }
        Ok(self.capped(result))
    }

    /// Scrubs, redacts and caps the text of an error.
    pub fn apply_to_error(&self, error: impl fmt::Display) -> String {
        let mut error = Value::String(error.to_string());
        self.scrub(&mut error);
        self.redact(&mut error);
        into_text(self.capped(error))
    }

    /// Whether any step but validation has something to do.
    #[doc(hidden)]
    pub fn alters(&self) -> bool {
        let Steps { token, hooks, redaction, max_bytes, .. } = &*self.0;
        token.is_some() || hooks.is_some() || !redaction.is_empty() || max_bytes.is_some()
    }

    /// Whether the call has an output schema, validated or not, which a cut must not break.
    #[doc(hidden)]
    pub fn has_output_schema(&self) -> bool {
        self.0.has_schema
    }

    /// Replaces the call's token in every string and key: as it is, or escaped for JSON or a URL.
    #[doc(hidden)]
    pub fn scrub(&self, value: &mut Value) {
        let secret = self.0.token.as_ref().map(Token::expose).filter(|it| !it.is_empty());
        secret.into_iter().for_each(|secret| scrub(value, secret));
    }

    /// Passes the result through the after hooks.
    ///
    /// # Errors
    /// When one fails.
    #[doc(hidden)]
    pub async fn run_hooks(&self, mut result: Value) -> Result<Value, Withheld> {
        let Some((call, hooks)) = &self.0.hooks else { return Ok(result) };
        for hook in hooks {
            let failed = || self.withhold(&format!("the hook {} failed", quote(&hook.name)));
            result = hook.run((call.clone(), result)).await.ok_or_else(failed)?;
        }
        Ok(result)
    }

    /// Checks the data that the output schema describes.
    ///
    /// # Errors
    /// When it does not fit. The error names a place in the schema, and nothing of the data.
    #[doc(hidden)]
    pub fn validate(&self, data: &Value) -> Result<(), Withheld> {
        let Some(validator) = &self.0.validator else { return Ok(()) };
        validator.validate(data).map_err(|error| {
            let place = quote(error.schema_path().as_str());
            self.withhold(&format!("it does not fit the tool's output schema, at {place}"))
        })
    }

    /// Removes the redacted fields, at any depth and from JSON text in any string.
    #[doc(hidden)]
    pub fn redact(&self, data: &mut Value) {
        if !self.0.redaction.is_empty() {
            self.0.redaction.apply(data);
        }
    }

    /// The means to cut `result`, if it is too large.
    #[doc(hidden)]
    pub fn cap(&self, result: &Value) -> Option<Cap> {
        Cap::if_past(self.0.max_bytes?, result)
    }

    /// Withholds the result for a cause of your own. The model reads `why`, and it is logged.
    pub fn withhold(&self, why: &str) -> Withheld {
        Withheld::because(&self.0.action, why)
    }

    fn capped(&self, result: Value) -> Value {
        let Some(mut cap) = self.cap(&result) else { return result };
        let mut text = into_text(result);
        cap.cut(&mut text);
        format!("{text}\n{}", cap.marker()).into()
    }
}

/// Shows nothing, so that the token and the arguments stay out of logs.
impl fmt::Debug for Screen {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Screen").finish_non_exhaustive()
    }
}

fn into_text(value: Value) -> String {
    match value {
        Value::String(text) => text,
        other => other.to_string(),
    }
}
