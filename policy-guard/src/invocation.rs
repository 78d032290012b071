//! One call, as the host hands it to the guard.

use std::{fmt, sync::Arc};

use policy_eval::{Request, Value as Attribute};
use serde_json::Value;

use crate::{Caller, Hints, Object, Status};

/// One call for a [`Guard`](crate::Guard) to decide. It owns its arguments, so that they cannot
/// change between the decision and the run.
#[derive(Clone)]
pub struct Invocation {
    pub(crate) action: String,
    pub(crate) args: Object,
    pub(crate) schema: Option<Arc<Object>>,
    pub(crate) bar: Option<(Status, String)>,
    caller: Arc<Caller>,
    scope: Option<String>,
    resource: Option<String>,
    hints: Option<Hints>,
}

impl Invocation {
    /// A call of `action`, with no arguments, by a caller of whom nothing is known.
    pub fn new(action: impl Into<String>) -> Self {
        Self {
            action: action.into(),
            args: Object::new(),
            schema: None,
            bar: None,
            caller: Arc::default(),
            scope: None,
            resource: None,
            hints: None,
        }
    }

    /// Sets the arguments: an object, or null for none. Anything else makes the call invalid.
    #[must_use]
    pub fn args(mut self, args: impl Into<Value>) -> Self {
        self.args = match args.into() {
            Value::Object(args) => args,
            Value::Null => Object::new(),
            _ => return self.invalid("its arguments are not an object"),
        };
        self
    }

    /// Sets who is acting.
    #[must_use]
    pub fn caller(mut self, caller: impl Into<Arc<Caller>>) -> Self {
        self.caller = caller.into();
        self
    }

    /// Sets `scope`, the kind of access.
    #[must_use]
    pub fn scope(mut self, scope: impl Into<String>) -> Self {
        self.scope = Some(scope.into());
        self
    }

    /// Sets `resource`, what is acted on.
    #[must_use]
    pub fn resource(mut self, resource: impl Into<String>) -> Self {
        self.resource = Some(resource.into());
        self
    }

    /// Sets `tool.*`. Unless [`scope`](Self::scope) is set, it becomes `read` for a read-only
    /// tool and `write` for any other.
    #[must_use]
    pub fn hints(mut self, hints: Hints) -> Self {
        self.hints = Some(hints);
        self
    }

    /// Sets the JSON Schema of the arguments. A key that it does not declare, at any depth, makes
    /// the call invalid, unless the schema of that object invites extra keys or lists none.
    #[must_use]
    pub fn schema(mut self, schema: impl Into<Arc<serde_json::Map<String, Value>>>) -> Self {
        self.schema = Some(schema.into());
        self
    }

    /// Has the guard refuse the call as [`Status::Denied`], whatever the policy says. The model
    /// reads `why`, a clause such as "the caller could not be identified".
    #[must_use]
    pub fn denied(mut self, why: impl Into<String>) -> Self {
        self.bar.get_or_insert((Status::Denied, why.into()));
        self
    }

    /// Like [`denied`](Self::denied), for a call that is malformed: [`Status::Invalid`].
    #[must_use]
    pub fn invalid(mut self, why: impl Into<String>) -> Self {
        self.bar.get_or_insert((Status::Invalid, why.into()));
        self
    }

    pub(crate) fn request(&self) -> Request<'_> {
        let implied_scope = self.hints.as_ref().map(Hints::scope);
        let scope = self.scope.as_deref().or(implied_scope);
        let request = Request::new(&self.action)
            .args(&self.args)
            .resource(&self.resource)
            .scope(scope.map_or(Attribute::NULL, Attribute::from))
            .tool(self.hints.as_ref().map_or(Attribute::NULL, Attribute::object));
        self.caller.describe(request)
    }
}

/// Shows only the action, so that arguments stay out of logs.
impl fmt::Debug for Invocation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Invocation").field("action", &self.action).finish_non_exhaustive()
    }
}
