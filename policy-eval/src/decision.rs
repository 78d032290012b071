//! The answer for one call.

use policy_lang::Verdict;
use serde::ser::{Serialize, SerializeStruct, Serializer};

use crate::Rule;

/// A verdict and the statement that gave it.
///
/// It serializes as `{"verdict":…,"unsure":…,"rule":…,"reason":…}`.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Decision<'p> {
    pub(crate) verdict: Verdict,
    pub(crate) unsure: bool,
    /// Counted from 1; 0 for a call with no `command`.
    pub(crate) step: u32,
    pub(crate) rule: Option<&'p Rule>,
}

impl<'p> Decision<'p> {
    /// What holds where nothing is written.
    pub(crate) const UNWRITTEN: Self =
        Self { verdict: Verdict::Deny, unsure: false, step: 0, rule: None };

    /// Allow, ask or deny.
    #[inline]
    pub fn verdict(&self) -> Verdict {
        self.verdict
    }

    /// Whether the deciding rule was unsure. [`Policy::doubts`](crate::Policy::doubts) says why.
    #[inline]
    pub fn is_unsure(&self) -> bool {
        self.unsure
    }

    /// The deciding rule or default; `None` when the call is denied because none applies.
    #[inline]
    pub fn rule(&self) -> Option<&'p Rule> {
        self.rule
    }

    /// For a shell line, the place among its [steps](crate::Policy::steps) of the first one with
    /// this verdict. The rule is that step's.
    pub fn step(&self) -> Option<usize> {
        (self.step as usize).checked_sub(1)
    }

    /// The deciding rule's `because`.
    pub fn reason(&self) -> Option<&'p str> {
        self.rule?.reason()
    }
}

impl Serialize for Decision<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut decision = serializer.serialize_struct("Decision", 4)?;
        decision.serialize_field("verdict", self.verdict.as_str())?;
        decision.serialize_field("unsure", &self.unsure)?;
        decision.serialize_field("rule", &self.rule)?;
        decision.serialize_field("reason", &self.reason())?;
        decision.end()
    }
}
