//! The calls that deserve a look.

use policy_eval::{
    Call, Root,
    kinds::{Kinds, StepKind},
};
use serde::{Deserialize, Serialize};

use super::{add, steps};

const DESTRUCTIVE: [&str; 8] =
    ["rm", "rmdir", "unlink", "shred", "truncate", "git rm", "git reset", "git clean"];

/// How many calls of an action deserve a look, for each reason.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Findings {
    /// They named the path of a well-known secret.
    pub secrets: u64,
    /// They may have written outside `cwd`.
    pub writes_outside: u64,
    /// They named a loopback or private address.
    pub private_addresses: u64,
    /// Their arguments held text that is shaped like a credential.
    pub credentials: u64,
    /// Their tool did not say that it is not destructive, or their line ran a program that deletes.
    pub destructive: u64,
}

impl Findings {
    /// `args` are the kinds of all the call's strings.
    pub(super) fn of(call: &impl Call, may_write: bool, args: Kinds, steps: &[StepKind]) -> Self {
        let (mut named, mut written, mut destroys) = (Kinds::NONE, Kinds::NONE, false);
        if !steps::are_own(steps) {
            named = args;
            written = if may_write { args } else { Kinds::NONE };
            destroys = call.attribute(Root::Tool).get("destructive").as_bool() == Some(true);
        }
        for step in steps {
            match step {
                StepKind::Read(kinds) | StepKind::Fetch(kinds) | StepKind::Guess(kinds) => {
                    named |= *kinds;
                }
                StepKind::Write(kinds) => written |= *kinds,
                StepKind::Run(Some(name)) => destroys |= DESTRUCTIVE.contains(&name.as_str()),
                _ => {}
            }
        }
        Self {
            secrets: (named | written).has(Kinds::SECRET).into(),
            writes_outside: written.has(Kinds::ELSEWHERE).into(),
            private_addresses: named.has(Kinds::LOOPBACK | Kinds::PRIVATE).into(),
            credentials: (named | args).has(Kinds::CREDENTIAL).into(),
            destructive: destroys.into(),
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    pub(super) fn merge(&mut self, other: &Self) {
        add(&mut self.secrets, other.secrets);
        add(&mut self.writes_outside, other.writes_outside);
        add(&mut self.private_addresses, other.private_addresses);
        add(&mut self.credentials, other.credentials);
        add(&mut self.destructive, other.destructive);
    }
}
