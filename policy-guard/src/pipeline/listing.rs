//! What a host asks before it offers a tool or a value. None of it clears a call.

use policy_eval::Verdict;

use super::run::{Run, entry, log};
use crate::{
    Guard, Invocation, Mode, Refusal,
    audit::{Entry, Kind},
};

impl Guard {
    /// Whether the rules allow this very call. Use it to choose what to suggest; only
    /// [`run`](Self::run) clears a call.
    pub fn would_allow(&self, call: &Invocation) -> bool {
        let loaded = self.loaded();
        let run = Run::new(self, &loaded, call);
        let is_allowed = || run.apply_policy(call).is_ok_and(|it| it.verdict() == Verdict::Allow);
        self.mode() == Mode::Observe || run.safeguards.channels.is_empty() && is_allowed()
    }

    /// Puts a request for a list in the audit log, before it is served.
    ///
    /// # Errors
    /// When it cannot be recorded, and so should not be served.
    pub async fn note_list_request(&self, request: &Invocation) -> Result<(), Refusal> {
        if self.mode() == Mode::Observe {
            return Ok(());
        }
        let entry = Entry { status: "cleared", ..entry(self, &self.loaded(), request, Kind::List) };
        log(self, entry).await.map_err(|error| Refusal::unrecorded(&request.action, &error))
    }
}
