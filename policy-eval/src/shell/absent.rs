//! Stands in for `policy-shell` where the `shell` feature is off.
//!
//! No pattern compiles, and no line has a step, so a call with one is denied.
#![allow(dead_code, reason = "nothing here is ever made")]

use std::sync::Arc;

pub(crate) const NO_SUPPORT: &str = "`policy-eval` was built without its `shell` feature";

pub(crate) enum Never {}

pub(crate) type Command = Never;
pub(crate) type Pattern = Never;

impl Never {
    pub(crate) fn parse(_: &str) -> Result<Self, &'static str> {
        Err(NO_SUPPORT)
    }

    pub(crate) fn text(&self) -> Option<&str> {
        match *self {}
    }

    pub(crate) fn program(&self) -> Option<&str> {
        match *self {}
    }

    pub(crate) fn shown(&self) -> &str {
        match *self {}
    }

    pub(crate) fn identity(&self) -> Option<()> {
        match *self {}
    }

    pub(crate) fn table_name(&self) -> Option<String> {
        match *self {}
    }

    pub(crate) fn example(&self) -> String {
        match *self {}
    }

    pub(crate) fn includes(&self, _: &Self) -> bool {
        match *self {}
    }

    pub(crate) fn excludes(&self, _: &Self) -> bool {
        match *self {}
    }

    pub(crate) fn test(&self, _: &Self, _: Option<&str>) -> Match {
        match *self {}
    }
}

pub(crate) enum Match {
    No,
    Maybe,
    Yes,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Kind {
    Run,
    Read,
    Write,
    Fetch,
    Set,
}

#[derive(Clone)]
pub(crate) struct Step {
    pub(crate) kind: Kind,
    pub(crate) argument: String,
    pub(crate) is_guess: bool,
    pub(crate) command: Arc<Command>,
    pub(crate) unknown: Option<String>,
}

impl Step {
    pub(crate) fn linked(&self, _: Option<&str>) -> Self {
        match *self.command {}
    }
}

pub(crate) fn tool_steps(_: Kind, _: Option<&str>) -> Vec<Step> {
    Vec::new()
}

#[derive(Clone, Copy)]
pub(crate) struct Directories<'d> {
    pub(crate) workdir: Option<&'d str>,
    pub(crate) home: Option<&'d str>,
}

pub(crate) fn steps(_: Option<&str>, _: Directories<'_>) -> Vec<Step> {
    Vec::new()
}

pub(crate) mod glob {
    pub(crate) const BETWEEN: &str = "";
    pub(crate) const WHOLE: char = '\0';

    pub(crate) fn is_literal(_: &str) -> bool {
        false
    }

    pub(crate) use is_literal as is_known;

    pub(crate) fn show(text: &str) -> String {
        text.to_owned()
    }

    pub(crate) fn meets<'p>(_: &str, _: impl Iterator<Item = &'p str>) -> bool {
        true
    }
}
