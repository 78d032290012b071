//! What a tool says of itself.

use policy_eval::{Fields, Value};

/// What a tool says of itself: the policy's `tool.*` attributes.
///
/// A hint that is not given takes its most cautious value: the tool writes, destroys, is not
/// idempotent and reaches the open world. Each setter takes a `bool` or an `Option<bool>`.
#[derive(Debug, Clone, Copy, Default)]
pub struct Hints(pub(crate) GivenHints);

/// Apart from [`Hints`], so that the stored form is no public API.
#[derive(Debug, Clone, Copy, Default, serde::Serialize, serde::Deserialize)]
pub(crate) struct GivenHints {
    read_only: Option<bool>,
    destructive: Option<bool>,
    idempotent: Option<bool>,
    open_world: Option<bool>,
}

impl Hints {
    /// The hints of a tool that gives none.
    pub fn new() -> Self {
        Self::default()
    }

    /// Whether the tool changes nothing. Such a tool is never destructive.
    #[must_use]
    pub fn read_only(mut self, hint: impl Into<Option<bool>>) -> Self {
        self.0.read_only = hint.into();
        self
    }

    /// Whether the tool may delete or overwrite.
    #[must_use]
    pub fn destructive(mut self, hint: impl Into<Option<bool>>) -> Self {
        self.0.destructive = hint.into();
        self
    }

    /// Whether repeating a call has no further effect.
    #[must_use]
    pub fn idempotent(mut self, hint: impl Into<Option<bool>>) -> Self {
        self.0.idempotent = hint.into();
        self
    }

    /// Whether the tool reaches outside its own system.
    #[must_use]
    pub fn open_world(mut self, hint: impl Into<Option<bool>>) -> Self {
        self.0.open_world = hint.into();
        self
    }

    fn is_read_only(&self) -> bool {
        self.0.read_only.unwrap_or(false)
    }

    pub(crate) fn scope(&self) -> &'static str {
        if self.is_read_only() { "read" } else { "write" }
    }
}

impl Fields for Hints {
    fn field(&self, key: &str) -> Value<'_> {
        match key {
            "read_only" => self.is_read_only().into(),
            "destructive" => (!self.is_read_only() && self.0.destructive.unwrap_or(true)).into(),
            "idempotent" => self.0.idempotent.unwrap_or(false).into(),
            "open_world" => self.0.open_world.unwrap_or(true).into(),
            _ => Value::NULL,
        }
    }
}
