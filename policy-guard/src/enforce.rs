//! Takes one call from its decision to a clearance or a refusal.

use std::time::Instant;

use policy_eval::{Decision, Verdict};

use crate::{
    Continuation, Delivery, Guard, Invocation, Question, Refusal, RunError, Safeguards, Status,
    StoreError,
    admission::{Admission, Admitted, MAX_OPEN, Ruling},
    approvals::DEFAULT_CHANNEL,
    audit::{self, Entry, Event},
    continuation::micros_since,
    fingerprint::Fingerprint,
    ids,
    invocation::Round,
    limits::Charges,
    loaded::Loaded,
    question,
    store::Access,
};

/// A run that the audit log may hold as under way. Dropping it records how it ended, which is
/// unknown if its handler panicked, or was dropped with the call sent.
pub(crate) struct Run<'g> {
    guard: &'g Guard,
    id: String,
    started: Instant,
    /// `None` once it is known not to have begun.
    pub(crate) outcome: Option<&'static str>,
    delivery: Option<Delivery>,
}

const NOT_RUN: &str = "not_run";

impl<'g> Run<'g> {
    pub(crate) fn new(guard: &'g Guard) -> Self {
        Self { guard, id: String::new(), started: Instant::now(), outcome: None, delivery: None }
    }

    /// From here on the call may have its effect, unless the handler says that it holds it.
    pub(crate) fn begin_handler(&mut self) -> Delivery {
        self.outcome = self.outcome.and(Some("unknown"));
        self.delivery.insert(Delivery::default()).clone()
    }

    pub(crate) fn is_held(&self) -> bool {
        self.delivery.as_ref().is_some_and(Delivery::is_held)
    }
}

impl Drop for Run<'_> {
    fn drop(&mut self) {
        if let Some(outcome) = self.outcome {
            let outcome = if self.is_held() { NOT_RUN } else { outcome };
            let (id, latency) = (std::mem::take(&mut self.id), micros_since(self.started));
            let (store, now) = (&self.guard.shared.store, self.guard.shared.clock.now());
            store.post(move |records| audit::finish(records, &id, outcome, now, latency));
        }
    }
}

impl Guard {
    pub(crate) async fn enforce<E>(
        &self,
        loaded: &Loaded,
        mut call: Invocation,
        safeguards: &Safeguards,
        run: &mut Run<'_>,
    ) -> Result<(Invocation, Continuation), RunError<E>> {
        let (store, mut entry) = (&self.shared.store, self.entry(loaded, &call, Event::Decision));
        let decision = match self.examine(loaded, &mut call, safeguards).await {
            Ok(decision) => decision,
            Err(refusal) => return Err(self.refuse(refusal, entry, run).await),
        };
        let fingerprint = Fingerprint::of(&call, store);
        (entry.verdict, entry.unsure) = (Some(decision.verdict()), decision.is_unsure());
        (entry.rule, entry.digest) = (decision.rule().map(Into::into), Some(fingerprint.digest()));
        if decision.verdict() == Verdict::Deny {
            loaded.count(&call, decision);
            let refusal = Refusal::denied(&call, decision, &loaded.policy.doubts(&call.request()));
            return Err(self.refuse(refusal, entry, run).await);
        }

        let request = call.request();
        let mut names = match decision.verdict() {
            Verdict::Ask => loaded.policy.channels(&request),
            _ => Vec::new(),
        };
        let names_fit = names.is_empty() == (decision.verdict() == Verdict::Allow);
        for name in &safeguards.channels {
            if !names.contains(&name.as_str()) {
                names.push(name);
            }
        }
        let mut reason = decision.reason();
        if decision.verdict() == Verdict::Allow && !names.is_empty() {
            (entry.verdict, entry.rule) = (Some(Verdict::Ask), None);
            reason = Some("this tool always needs approval");
        }
        let channel = |name| self.shared.channels.get(name).cloned();
        let channels: Option<Vec<_>> = names.into_iter().map(channel).collect();
        let Some(channels) = channels.filter(|_| names_fit) else {
            let refusal = Refusal::undecided(&call.action, Status::Denied, "nobody can approve it");
            return Err(self.refuse(refusal, entry, run).await);
        };
        let charges = Charges::of(&loaded.policy, &request, store);
        let default_channel = charges.may_ask().then(|| channel(DEFAULT_CHANNEL)).flatten();
        // What is used up must stay used up after a power cut.
        let is_plain = channels.is_empty() && default_channel.is_none();
        let access = if is_plain && matches!(call.round, Round::First) {
            Access::Write
        } else {
            Access::Durable
        };

        let action = call.action.clone();
        (run.id, run.outcome) = (ids::fresh(), Some(NOT_RUN));
        // Boxed, since it is handed on several times.
        let admission = Box::new(Admission {
            call,
            fingerprint,
            channels,
            default_channel,
            reason: reason.map(str::to_owned),
            charges,
            entry,
            run: run.id.clone(),
            instance: store.instance().to_owned(),
            clock: self.shared.clock.clone(),
            started: run.started,
        });
        let admitted = store.submit(access, move |records| admission.decide(records)).await;
        let admitted = admitted.map_err(|error| RunError::Refused(unrecorded(&action, &error)))?;
        self.conclude(loaded, decision, admitted, run)
    }

    fn conclude<E>(
        &self,
        loaded: &Loaded,
        decision: Decision<'_>,
        Admitted { admission, ruling, is_new }: Admitted,
        run: &mut Run<'_>,
    ) -> Result<(Invocation, Continuation), RunError<E>> {
        let (call, action) = (&admission.call, &admission.call.action);
        if is_new {
            loaded.count(call, decision);
        }
        run.outcome = run.outcome.filter(|_| matches!(ruling, Ruling::Cleared(_)));
        Err(RunError::Refused(match ruling {
            Ruling::Cleared(clearance) => {
                run.started = Instant::now();
                let continuation = Continuation {
                    guard: self.clone(),
                    fingerprint: admission.fingerprint,
                    clearance,
                    run: admission.run,
                    started: run.started,
                };
                return Ok((admission.call, continuation));
            }
            Ruling::Pending { id, expires, news } => {
                if let Some((approval, channels)) = news {
                    let listeners = channels.iter().flat_map(|channel| &channel.notify);
                    listeners.for_each(|notify| notify(&approval, &self.approvals()));
                }
                let (rule, doubts) =
                    (admission.entry.rule.as_ref(), loaded.policy.doubts(&call.request()));
                let pending = Refusal::pending(&admission, &doubts, id.clone(), expires);
                if admission.is_the_users() {
                    let text = question::word(call, rule, &doubts);
                    let question = Question { ticket: id, text, call: admission.call, pending };
                    return Err(RunError::Question(Box::new(question)));
                }
                pending
            }
            Ruling::Rejected(reason) => Refusal::rejected(&admission, reason.as_deref()),
            Ruling::Limited(excess) => Refusal::limited(action, &excess, admission.entry.time),
            Ruling::TooManyOpen => {
                let why = format!("{MAX_OPEN} of this caller's calls already wait for approval");
                Refusal::undecided(action, Status::Limited, &why)
            }
            Ruling::Ended => Refusal::ended(action),
        }))
    }

    pub(crate) fn entry(&self, loaded: &Loaded, call: &Invocation, event: Event) -> Entry {
        Entry {
            time: self.shared.clock.now(),
            event,
            call: ids::fresh(),
            action: call.action.clone(),
            tool: call.tool.clone(),
            user: call.caller.user.clone(),
            tenant: call.caller.tenant.clone(),
            agent: call.caller.agent.clone(),
            policy: Some(loaded.hash.clone()),
            ..Entry::default()
        }
    }

    pub(crate) async fn log(&self, entry: Entry) -> Result<(), StoreError> {
        let append =
            move |records: &mut dyn crate::store::Transaction| audit::append(records, &entry);
        self.shared.store.submit(Access::Write, append).await
    }

    /// A refusal stands even if it cannot be recorded.
    async fn refuse<E>(&self, refusal: Refusal, mut entry: Entry, run: &Run<'_>) -> RunError<E> {
        (entry.status, entry.latency_us) = (refusal.status().as_str(), micros_since(run.started));
        // Boxed, as are the other rare steps, or every call would carry their state.
        if let Err(error) = Box::pin(self.log(entry)).await {
            tracing::error!(%error, "a refusal is missing from the audit log");
        }
        RunError::Refused(refusal)
    }
}

/// The cause goes to the operator, and not to the model.
pub(crate) fn unrecorded(action: &str, error: &StoreError) -> Refusal {
    tracing::error!(%error, "calls are refused until they can be recorded");
    Refusal::unrecorded(action)
}
