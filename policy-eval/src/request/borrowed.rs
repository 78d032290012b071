//! A request put together from borrowed parts.

use policy_lang::Root;

use super::error::Fault;
use super::{Call, RequestError, Value};

/// An action and its attributes, all borrowed. An attribute that is not set is missing.
///
/// ```
/// let args = serde_json::json!({ "path": "/srv/app/main.rs" });
/// let request = policy_eval::Request::new("fs.read").user("ana").roles(&["dev"]).args(&args);
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Request<'a> {
    action: &'a str,
    attributes: [Value<'a>; Root::ALL.len()],
}

macro_rules! setters {
    ($($name:ident => $root:ident,)+) => {$(
        #[doc = concat!("Sets [`", stringify!($name), "`](Root::", stringify!($root), ").")]
        #[inline]
        #[must_use]
        pub fn $name(self, value: impl Into<Value<'a>>) -> Self {
            self.with(Root::$root, value)
        }
    )+};
}

impl<'a> Request<'a> {
    /// A call of `action` with no attributes.
    #[inline]
    pub fn new(action: &'a str) -> Self {
        Self { action, attributes: [Value::NULL; _] }
    }

    /// Borrows a JSON object that has `action` and any of the language's attributes.
    ///
    /// Only the top level is read here. A test that has to go deeper than
    /// [`MAX_REQUEST_DEPTH`](crate::MAX_REQUEST_DEPTH) is unsure.
    ///
    /// # Errors
    /// If it is no object, has no `action`, or has a key that is no attribute.
    #[inline]
    pub fn from_value(json: &'a serde_json::Value) -> Result<Self, RequestError> {
        let object = json.as_object().ok_or(RequestError(Fault::NotAnObject))?;
        let mut request = Self::new("");
        let mut action = None;
        for (key, value) in object {
            if key == "action" {
                action = value.as_str();
            } else if let Some(root) = Root::from_name(key) {
                request.set(root, value.into());
            } else {
                return Err(RequestError(Fault::UnknownKey(key.clone())));
            }
        }
        request.action = action.ok_or(RequestError(Fault::NoAction))?;
        Ok(request)
    }

    /// Sets any attribute.
    #[inline]
    #[must_use]
    pub fn with(mut self, root: Root, value: impl Into<Value<'a>>) -> Self {
        self.set(root, value.into());
        self
    }

    #[inline]
    fn set(&mut self, root: Root, value: Value<'a>) {
        if let Some(slot) = self.attributes.get_mut(root as usize) {
            *slot = value;
        }
    }

    setters! {
        args => Args,
        user => User,
        tenant => Tenant,
        agent => Agent,
        roles => Roles,
        scope => Scope,
        resource => Resource,
        cwd => Cwd,
        home => Home,
        tool => Tool,
        claims => Claims,
        context => Context,
        command => Command,
        workdir => Workdir,
    }
}

impl Call for Request<'_> {
    #[inline]
    fn action(&self) -> &str {
        self.action
    }

    #[inline]
    fn attribute(&self, root: Root) -> Value<'_> {
        self.attributes.get(root as usize).copied().unwrap_or(Value::NULL)
    }
}
