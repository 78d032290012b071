//! A guard's settings.

use std::sync::Arc;

use policy_eval::{Policy, RuleKind};

use crate::{
    BuildError, Guard, Store,
    guard::Shared,
    inventory::{Recorder, Settings},
    tickets::Tickets,
};

/// Whether a guard acts on its verdicts.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Mode {
    /// A call runs only if it is allowed, or asked about and approved.
    #[default]
    Enforce,
    /// Every call is decided and recorded, and then runs whatever the verdict.
    Observe,
}

/// Builds a [`Guard`]; see [`Guard::builder`].
#[derive(Debug)]
#[must_use]
pub struct GuardBuilder {
    policy: Policy,
    mode: Mode,
    store: Option<Store>,
    keeps_numbers: bool,
    allows_undeclared: bool,
}

impl GuardBuilder {
    pub(crate) fn new(policy: Policy) -> Self {
        let mode = Mode::default();
        Self { policy, mode, store: None, keeps_numbers: true, allows_undeclared: false }
    }

    /// Sets the mode. To observe with no policy, give one with no layers.
    pub fn mode(mut self, mode: Mode) -> Self {
        self.mode = mode;
        self
    }

    /// Keeps an inventory of the calls in `store`, in either mode.
    pub fn store(mut self, store: Store) -> Self {
        self.store = Some(store);
        self
    }

    /// Leaves the range and median of numeric arguments out of the inventory. They are real
    /// values, such as the largest amount paid.
    pub fn without_numbers(mut self) -> Self {
        self.keeps_numbers = false;
        self
    }

    /// Lets through arguments that a call's schema does not declare. An argument that the handler
    /// ignores can then satisfy an `allow`, and one in another letter case can miss a `deny`.
    pub fn allow_undeclared_arguments(mut self) -> Self {
        self.allows_undeclared = true;
        self
    }

    /// Builds the guard. In observe mode it logs a warning that nothing is enforced.
    ///
    /// # Errors
    /// [`BuildError::Limit`] when the policy holds a `limit`.
    pub fn build(self) -> Result<Guard, BuildError> {
        let Self { policy, mode, store, keeps_numbers, allows_undeclared } = self;
        if let Some(limit) = policy.rules().find(|rule| rule.kind() == RuleKind::Limit) {
            return Err(BuildError::Limit { file: limit.file().to_owned(), line: limit.line() });
        }
        let observing = mode == Mode::Observe;
        if observing {
            tracing::warn!("observe mode: nothing is enforced, and every call runs");
        }
        let settings = Settings { observing, keeps_numbers };
        let recorder = store.map(|store| Recorder::start(store, &policy, settings));
        let (policy, tickets) = (Arc::new(policy), Tickets::default());
        Ok(Guard {
            shared: Arc::new(Shared { policy, mode, recorder, tickets, allows_undeclared }),
        })
    }
}
