//! What a result goes through on its way out.

use std::{fmt, sync::Arc};

use jsonschema::Validator;
use serde_json::Value;

use super::{Cap, HookCall, Withheld, hooks::After, redaction::Redaction, scrub::scrub};
use crate::{Token, quote::quote};

/// The safeguards for one call's result. Clones are cheap, and may be kept for a later result.
///
/// Only a handler that [screens for itself](crate::Invocation::screened_by_handler) needs one.
// The hidden methods are for a `Layout`.
#[derive(Clone)]
pub struct Screen(pub(crate) Arc<Steps>);

pub(crate) struct Steps {
    pub(crate) action: String,
    pub(crate) token: Option<Token>,
    pub(crate) hooks: Option<(HookCall, Vec<After>)>,
    pub(crate) has_schema: bool,
    pub(crate) validator: Option<Arc<Validator>>,
    pub(crate) redaction: Redaction,
    pub(crate) max_bytes: Option<usize>,
}

/// Where a result has the parts that each step of a [`Screen`] is for.
#[doc(hidden)]
pub trait Layout {
    /// Whether the after hooks get it.
    fn is_hooked(&self) -> bool;
    /// What the output schema describes, if anything is to be validated.
    fn data<'r>(&self, result: &'r Value) -> Option<&'r Value>;
    /// Removes the redacted fields.
    fn redact(&self, result: &mut Value, screen: &Screen);
    /// Cuts a result that is too large, or withholds it.
    fn cap(&self, result: Value, screen: &Screen) -> Result<Value, Withheld>;
}

struct Plain;

impl Layout for Plain {
    fn is_hooked(&self) -> bool {
        true
    }

    fn data<'r>(&self, result: &'r Value) -> Option<&'r Value> {
        Some(result)
    }

    fn redact(&self, result: &mut Value, screen: &Screen) {
        screen.redact(result);
    }

    fn cap(&self, result: Value, screen: &Screen) -> Result<Value, Withheld> {
        if screen.has_output_schema() && screen.cap(&result).is_some() {
            return Err(screen.withhold("it is too large, and would not fit its schema once cut"));
        }
        Ok(screen.capped(result))
    }
}

impl Screen {
    /// Screens a result that is plain JSON. One that is too large becomes a string: the start of
    /// its text, and a marker.
    ///
    /// # Errors
    /// When a hook fails, or the result does not fit the output schema, or would not once cut.
    pub async fn apply(&self, result: Value) -> Result<Value, Withheld> {
        self.apply_as(&Plain, result).await
    }

    /// The one sequence, for a result of any layout.
    ///
    /// # Errors
    /// As for [`apply`](Self::apply).
    #[doc(hidden)]
    pub async fn apply_as(
        &self,
        layout: &impl Layout,
        mut result: Value,
    ) -> Result<Value, Withheld> {
        self.scrub(&mut result);
        if layout.is_hooked() {
            result = self.run_hooks(result).await?;
        }
        layout.data(&result).map(|data| self.validate(data)).transpose()?;
        layout.redact(&mut result, self);
        layout.cap(result, self)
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

    async fn run_hooks(&self, mut result: Value) -> Result<Value, Withheld> {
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
