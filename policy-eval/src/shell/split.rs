//! A call's steps, found once for all the questions that a guard asks.

use super::step::is_tools;
use super::{bash, has_line, split};
use crate::request::Shape;
use crate::{Call, Value};

/// Stands in the `command` of the call that it was made of, and of no other.
#[derive(Clone)]
pub struct Split {
    pub(super) steps: Vec<bash::Step>,
    pub(super) is_tools: bool,
}

impl Split {
    /// `None` for a call without steps.
    pub fn of(call: &impl Call) -> Option<Self> {
        has_line(call).then(|| Self { steps: split(call), is_tools: is_tools(call) })
    }

    /// For [`Request::command`](crate::Request::command).
    pub fn as_command(&self) -> Value<'_> {
        Value(Shape::Split(self))
    }
}
