//! What a call does, as told by a host that knows the tool and has the disk.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::bash::{self, Directories, Kind};
use crate::Value;
use crate::request::Shape;

/// Stands in a request's `command`, and is decided as its steps.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Effects {
    /// With none, the call is denied.
    pub all: Vec<Effect>,
    /// The further places that a step's path leads to. `None` is one that is not known.
    pub links: BTreeMap<String, Vec<Option<String>>>,
}

/// One thing that a call does. `None` is a line, an absolute path or a URL that is not known.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Effect {
    /// Runs a shell line.
    Line(Option<String>),
    /// Reads a file or a directory.
    Read(Option<String>),
    /// Writes a file.
    Write(Option<String>),
    /// Fetches a URL.
    Fetch(Option<String>),
    /// May be a call of this action, with the call's own arguments.
    Action(String),
}

impl Effects {
    /// Whether it runs a shell line.
    pub fn has_line(&self) -> bool {
        self.all.iter().any(|effect| matches!(effect, Effect::Line(_)))
    }

    /// For [`Request::command`](crate::Request::command).
    pub fn as_command(&self) -> Value<'_> {
        Value(Shape::Effects(self))
    }

    pub(super) fn steps(&self, directories: Directories<'_>) -> Vec<bash::Step> {
        let of_tool = |kind, it: Option<&str>| bash::tool_steps(kind, it);
        let steps = self.all.iter().flat_map(|effect| match effect {
            Effect::Line(line) => bash::steps(line.as_deref(), directories),
            Effect::Read(path) => of_tool(Kind::Read, path.as_deref()),
            Effect::Write(path) => of_tool(Kind::Write, path.as_deref()),
            Effect::Fetch(url) => of_tool(Kind::Fetch, url.as_deref()),
            Effect::Action(action) => of_tool(Kind::Run, Some(action)),
        });
        let with_links = |step: bash::Step| {
            let is_file = matches!(step.kind, Kind::Read | Kind::Write);
            let targets = self.links.get(&step.argument).filter(|_| is_file).into_iter().flatten();
            let linked: Vec<_> = targets.map(|target| step.linked(target.as_deref())).collect();
            [step].into_iter().chain(linked)
        };
        steps.flat_map(with_links).collect()
    }
}
