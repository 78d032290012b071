//! Bounds the work of an analysis in steps, so that its answers do not depend on the machine.

use std::cell::Cell;

const MOST_FOR_ONE_QUESTION: usize = 2_000_000;
/// Each question gets this much, however many hard ones came before it.
const LEAST_FOR_ONE_QUESTION: usize = 1_000;
const SHARED: usize = 4_000_000;
const SHARED_FOR_EACH_RULE: usize = 3_000;

pub(super) struct Budget {
    question: Cell<usize>,
    shared: Cell<usize>,
}

impl Budget {
    pub(super) fn new(rules: usize) -> Self {
        Self { question: Cell::new(0), shared: Cell::new(SHARED + rules * SHARED_FOR_EACH_RULE) }
    }

    pub(super) fn next_question(&self) {
        self.question.set(self.shared.get().clamp(LEAST_FOR_ONE_QUESTION, MOST_FOR_ONE_QUESTION));
    }

    /// False once the question has used its steps.
    pub(super) fn spend(&self, steps: usize) -> bool {
        self.shared.update(|left| left.saturating_sub(steps));
        self.question.update(|left| left.saturating_sub(steps));
        !self.is_spent()
    }

    /// Whether only easy questions can still be answered.
    pub(super) fn is_exhausted(&self) -> bool {
        self.shared.get() == 0
    }

    pub(super) fn is_spent(&self) -> bool {
        self.question.get() == 0
    }
}
