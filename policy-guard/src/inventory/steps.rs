//! The steps of an action's shell lines, and of a coding agent's own tools.

use std::collections::BTreeMap;

use policy_eval::kinds::{Kinds, StepKind};
use serde::{Deserialize, Serialize, Serializer, ser::SerializeStruct};

use super::{Tally, add};

/// What the calls that were decided as steps did.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Steps {
    /// The calls that had steps.
    pub calls: u64,
    /// Those that did more than run programs of the table and touch ordinary files inside `cwd`.
    pub unusual_calls: u64,
    /// Those whose tool's name may stand for several actions.
    pub ambiguous_calls: u64,
    /// How often each program or subcommand of the table ran, which bounds the map.
    pub programs: BTreeMap<String, u64>,
    /// How often any other ran.
    pub other_programs: u64,
    /// The files that were read.
    pub reads: Tally,
    /// The files that were written.
    pub writes: Tally,
    /// The URLs that were reached.
    pub fetches: Tally,
    /// How often a variable was set.
    pub variables: u64,
}

impl Steps {
    pub(super) fn note(&mut self, steps: &[StepKind]) {
        self.ambiguous_calls += u64::from(steps.contains(&StepKind::Reading));
        if !are_own(steps) {
            return;
        }
        self.calls += 1;
        self.unusual_calls += u64::from(!steps.iter().all(is_usual));
        for step in steps {
            match step {
                StepKind::Run(Some(name)) => *self.programs.entry(name.clone()).or_default() += 1,
                StepKind::Run(None) => self.other_programs += 1,
                StepKind::Read(kinds) => self.reads.add(*kinds, 1),
                StepKind::Write(kinds) => self.writes.add(*kinds, 1),
                StepKind::Fetch(kinds) => self.fetches.add(*kinds, 1),
                StepKind::Set => self.variables += 1,
                StepKind::Guess(_) | StepKind::Doubt | StepKind::Reading => {}
            }
        }
    }

    pub(super) fn merge(&mut self, other: &Self) {
        add(&mut self.calls, other.calls);
        add(&mut self.unusual_calls, other.unusual_calls);
        add(&mut self.ambiguous_calls, other.ambiguous_calls);
        for (name, &runs) in &other.programs {
            add(self.programs.entry(name.clone()).or_default(), runs);
        }
        add(&mut self.other_programs, other.other_programs);
        self.reads.merge(&other.reads);
        self.writes.merge(&other.writes);
        self.fetches.merge(&other.fetches);
        add(&mut self.variables, other.variables);
    }

    pub(super) fn reported<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut steps = serializer.serialize_struct("Steps", 7)?;
        steps.serialize_field("calls", &self.calls)?;
        steps.serialize_field("programs", &self.programs)?;
        steps.serialize_field("other_programs", &self.other_programs)?;
        steps.serialize_field("reads", &self.reads.by_name())?;
        steps.serialize_field("writes", &self.writes.by_name())?;
        steps.serialize_field("fetches", &self.fetches.by_name())?;
        steps.serialize_field("variables", &self.variables)?;
        steps.end()
    }

    pub(super) fn is_empty(&self) -> bool {
        self.calls == 0
    }
}

/// Whether the steps say what the call does. If not, its arguments do.
pub(super) fn are_own(steps: &[StepKind]) -> bool {
    steps.iter().any(|step| *step != StepKind::Reading)
}

fn is_usual(step: &StepKind) -> bool {
    match step {
        StepKind::Run(name) => name.is_some(),
        StepKind::Read(kinds) => kinds.is_plainly_inside(),
        StepKind::Write(kinds) => kinds.is_plainly_inside() && !kinds.has(Kinds::SETTINGS),
        StepKind::Guess(kinds) => !kinds.has(Kinds::SECRET | Kinds::UNCLEAR | Kinds::SETTINGS),
        StepKind::Fetch(_) | StepKind::Set | StepKind::Doubt | StepKind::Reading => false,
    }
}
