//! One step, as a request and as callers see it.

use std::fmt;

use policy_lang::{Root, printable};
use serde::ser::{Serialize, SerializeStruct, Serializer};

use super::bash::{self, Kind, glob};
use crate::request::Shape;
use crate::{Call, Decision, Fields, Value};

/// The actions of the steps that are no command.
pub(crate) const ACTIONS: [&str; 4] = ["file.read", "file.write", "web.fetch", "env.set"];

pub(super) struct StepCall<'c> {
    pub(super) call: &'c dyn Call,
    pub(super) step: &'c bash::Step,
    args: StepArgs<'c>,
}

/// A step's one argument, among those of the tool if the step is the tool's own.
struct StepArgs<'c> {
    step: &'c bash::Step,
    others: Option<&'c serde_json::Map<String, serde_json::Value>>,
}

impl<'c> StepCall<'c> {
    pub(super) fn new(call: &'c dyn Call, step: &'c bash::Step) -> Self {
        let others = match is_tools(call).then(|| call.attribute(Root::Args).0) {
            Some(Shape::JsonObject(args)) => Some(args),
            _ => None,
        };
        Self { call, step, args: StepArgs { step, others } }
    }
}

/// Whether the steps are a tool's own, and no line's.
pub(super) fn is_tools(call: &dyn Call) -> bool {
    match call.attribute(Root::Command).0 {
        Shape::Effects(effects) => !effects.has_line(),
        Shape::Split(split) => split.is_tools,
        _ => false,
    }
}

/// The name of a step's one argument.
fn key(kind: Kind) -> Option<&'static str> {
    match kind {
        Kind::Run => None,
        Kind::Read | Kind::Write => Some("path"),
        Kind::Fetch => Some("url"),
        Kind::Set => Some("name"),
    }
}

impl Call for StepCall<'_> {
    fn action(&self) -> &str {
        let [read, write, fetch, set] = ACTIONS;
        match self.step.kind {
            Kind::Run if self.step.argument.is_empty() => self.call.action(),
            Kind::Run => &self.step.argument,
            Kind::Read => read,
            Kind::Write => write,
            Kind::Fetch => fetch,
            Kind::Set => set,
        }
    }

    fn attribute(&self, root: Root) -> Value<'_> {
        match (root, self.step.kind) {
            (Root::Command, _) if is_tools(self.call) => Value::NULL,
            (Root::Command, _) => Value(Shape::Command(&self.step.command)),
            (_, Kind::Run) => self.call.attribute(root),
            (Root::Args, _) => Value::object(&self.args),
            (Root::Scope, Kind::Read) => "read".into(),
            (Root::Scope, _) => "write".into(),
            _ => self.call.attribute(root),
        }
    }
}

impl Fields for StepArgs<'_> {
    fn field(&self, name: &str) -> Value<'_> {
        match self.step.argument.as_str() {
            _ if key(self.step.kind) != Some(name) => {
                self.others.and_then(|it| it.get(name)).into()
            }
            text if glob::is_literal(text) => text.into(),
            text => Value(Shape::Gaps(text)),
        }
    }

    fn field_names(&self) -> Option<Vec<&str>> {
        let own = key(self.step.kind);
        let others = self.others.into_iter().flat_map(|it| it.keys()).map(String::as_str);
        Some(others.filter(|name| Some(*name) != own).chain(own).collect())
    }
}

/// One step of a shell line, with its own decision; see [`Policy::steps`](crate::Policy::steps).
///
/// It holds text of the line, which may be secret. It displays on one line, safe for a terminal.
#[derive(Clone, Debug)]
pub struct Step<'p> {
    action: String,
    command: String,
    argument: Option<String>,
    is_guess: bool,
    unknown: Option<String>,
    decision: Decision<'p>,
}

/// A long command is cut to this many bytes, since each of its steps shows it.
const LONGEST_SHOWN: usize = 500;

impl<'p> Step<'p> {
    pub(super) fn new(call: &StepCall<'_>, decision: Decision<'p>) -> Self {
        let (step, whole) = (call.step, call.step.command.shown());
        let start = whole.get(..whole.floor_char_boundary(LONGEST_SHOWN)).unwrap_or_default();
        Self {
            action: call.action().to_owned(),
            command: if start.len() < whole.len() {
                format!("{start}…")
            } else {
                whole.to_owned()
            },
            argument: key(step.kind).map(|_| glob::show(&step.argument)),
            is_guess: step.is_guess,
            unknown: step.unknown.as_ref().map(|it| printable(&it.to_string()).into_owned()),
            decision,
        }
    }

    /// The call's own action, or `file.read`, `file.write`, `web.fetch` or `env.set`.
    pub fn action(&self) -> &str {
        &self.action
    }

    /// The first 500 bytes of the simple command that causes it; empty for a redirection.
    pub fn command(&self) -> &str {
        &self.command
    }

    /// Its path, URL or variable, with `…` for what is not known. `None` for a command.
    pub fn argument(&self) -> Option<&str> {
        self.argument.as_deref()
    }

    /// Whether it is a word that may be a path or a URL, and that a `deny` or `ask` rule caught.
    pub fn is_guess(&self) -> bool {
        self.is_guess
    }

    /// What could not be followed, as a clause: ``"`$FILE` is not known"``.
    pub fn unknown(&self) -> Option<&str> {
        self.unknown.as_deref()
    }

    /// What the policy makes of this step alone.
    pub fn decision(&self) -> Decision<'p> {
        self.decision
    }
}

impl fmt::Display for Step<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let subject = self.argument.as_ref().unwrap_or(&self.command);
        let subject = if subject.is_empty() && self.unknown.is_some() { "…" } else { subject };
        write!(f, "{}", printable(format!("{} {subject}", self.action).trim_end()))?;
        if self.is_guess {
            f.write_str(" (a guess)")?;
        }
        self.unknown.iter().try_for_each(|unknown| write!(f, " ({unknown})"))
    }
}

impl Serialize for Step<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut step = serializer.serialize_struct("Step", 7)?;
        step.serialize_field("action", &self.action)?;
        step.serialize_field("command", &self.command)?;
        step.serialize_field("argument", &self.argument)?;
        step.serialize_field("guess", &self.is_guess)?;
        step.serialize_field("unknown", &self.unknown)?;
        step.serialize_field("verdict", self.decision.verdict.as_str())?;
        step.serialize_field("rule", &self.decision.rule)?;
        step.end()
    }
}
