//! A request, as a host might hold it and as JSON.

use fastrand::Rng;
use serde_json::{Value, json};

pub(crate) struct Request {
    pub(crate) action: String,
    pub(crate) user: String,
    pub(crate) tenant: String,
    pub(crate) scope: &'static str,
    pub(crate) cwd: Option<&'static str>,
    pub(crate) args: Args,
}

#[derive(Default)]
pub(crate) struct Args {
    pub(crate) amount: Option<i64>,
    pub(crate) path: Option<String>,
    pub(crate) url: Option<String>,
    /// The arguments of a real tool, whose names vary from call to call.
    pub(crate) others: Vec<(&'static str, Value)>,
}

impl Request {
    /// A call by someone whom no rule names.
    pub(super) fn new(action: impl Into<String>, rng: &mut Rng) -> Self {
        Self {
            action: action.into(),
            user: format!("guest{}", rng.u32(..5_000)),
            tenant: format!("trial{}", rng.u32(..500)),
            scope: if rng.bool() { "read" } else { "write" },
            cwd: None,
            args: Args::default(),
        }
    }

    pub(crate) fn to_json(&self) -> Value {
        let Args { amount, path, url, others } = &self.args;
        let typed = [("amount", json!(amount)), ("path", json!(path)), ("url", json!(url))];
        object([
            ("action", json!(self.action)),
            ("user", json!(self.user)),
            ("tenant", json!(self.tenant)),
            ("scope", json!(self.scope)),
            ("cwd", json!(self.cwd)),
            ("args", object(typed.into_iter().chain(others.clone()))),
        ])
    }
}

fn object(fields: impl IntoIterator<Item = (&'static str, Value)>) -> Value {
    fields.into_iter().filter(|(_, value)| !value.is_null()).collect()
}

/// A source file a few levels below `directory`.
pub(super) fn file_below(directory: &str, rng: &mut Rng) -> String {
    format!("{directory}/src/module{}/file{}.rs", rng.u32(..40), rng.u32(..1_000))
}
