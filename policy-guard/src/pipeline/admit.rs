//! The second step: acts on the verdict, and puts the call on record.

use std::{
    convert::Infallible,
    time::{Duration, Instant},
};

use policy_eval::{Decision, Doubt, Verdict};

use super::{
    admission::{Admission, Committed, MAX_OPEN, Ruling},
    check::Checked,
    offer::Offer,
    run::{Run, entry},
};
use crate::{
    Cause, Channel, Continuation, Event, GrantOffer, Guard, Invocation, Mode, Outcome, Question,
    Refusal, RunError,
    approvals::DEFAULT_CHANNEL,
    audit::{Entry, Kind},
    call::{
        fingerprint::Fingerprint, invocation::Round, question, refusal::attributes, shell,
        wait::Wait,
    },
    ids,
    limits::Charges,
    rule_ref::RuleRef,
    store::Access,
};

/// A call that may run.
pub(super) struct Admitted {
    pub(super) call: Invocation,
    pub(super) continuation: Option<Continuation>,
    pub(super) prompt: Option<String>,
}

/// So that a wait which its approval cuts short can say so.
const PAST_EXPIRY: Duration = Duration::from_secs(5);

type Stop = RunError<Infallible>;

impl Guard {
    /// A copy to repeat, if the call may have to wait.
    pub(super) fn spare(&self, call: &Invocation) -> Option<Box<Invocation>> {
        (self.shared.may_wait && !call.host_waits).then(|| Box::new(call.clone()))
    }
}

/// The call again, once its approval has been answered in time.
pub(super) async fn wait(stop: Stop, spare: Option<Box<Invocation>>) -> Result<Invocation, Stop> {
    match (stop, spare) {
        (Stop::Refused(refusal), Some(call)) => {
            let until = refusal.wait(|_, _| async {}).await.map_err(Stop::Refused)?;
            Ok(call.waiting_until(until))
        }
        (stop, _) => Err(stop),
    }
}

impl Run<'_> {
    pub(super) async fn admit(
        &mut self,
        Checked { call, decision }: Checked<'_>,
    ) -> Result<Admitted, Stop> {
        if self.guard.mode() == Mode::Observe {
            if matches!(call.round, Round::First) {
                self.loaded.count(&call, decision.verdict(), decision.rule());
            }
            self.clear(decision.verdict());
            return Ok(Admitted { call, continuation: None, prompt: None });
        }
        let store = &self.guard.shared.store;
        let (fingerprint, mut entry) =
            (Fingerprint::of(&call, store), entry(self.guard, self.loaded, &call, Kind::Decision));
        (entry.verdict, entry.unsure) = (Some(decision.verdict()), decision.is_unsure());
        (entry.rule, entry.digest) = (decision.rule().map(Into::into), Some(fingerprint.digest()));
        let channels = match self.channels(&call, decision) {
            Ok(channels) => channels,
            Err(refusal) => {
                if self.record(&refusal, entry).await {
                    self.loaded.count(&call, decision.verdict(), decision.rule());
                }
                return Err(Stop::Refused(self.refused(refusal)));
            }
        };
        let mut reason = decision.reason();
        if decision.verdict() == Verdict::Allow && !channels.is_empty() {
            (entry.verdict, entry.rule) = (Some(Verdict::Ask), None);
            reason = Some("this tool always needs approval");
        }
        let charges = Charges::of(&self.loaded.policy, &call.request(), store);
        let default_channel =
            self.guard.shared.channels.get(DEFAULT_CHANNEL).filter(|_| charges.may_ask());
        // What is used up must stay used up after a power cut.
        let is_plain =
            channels.is_empty() && default_channel.is_none() && matches!(call.round, Round::First);
        let access = if is_plain { Access::Write } else { Access::Durable };

        // The transaction goes on even if this future is dropped. But until it commits, a host's
        // id may still name an earlier call, which must get no refund.
        self.outcome = (!self.is_hosted).then_some(Outcome::NotRun);
        let (mut steps, mut doubts) = (Vec::new(), None);
        if decision.verdict() == Verdict::Ask {
            let (policy, request) = (&self.loaded.policy, call.request());
            steps = shell::asked_steps(policy, &request);
            entry.doubts = attributes(doubts.insert(policy.doubts(&request)));
        }
        let other_channels = self.safeguards.channels.clone();
        let may_grant =
            !channels.is_empty() && channels.iter().all(|it| !it.terms.max_grant.is_zero());
        let offer =
            || Offer::of(&self.loaded.policy, &call, &fingerprint, !other_channels.is_empty());
        let offer = may_grant.then(offer).flatten();
        // Boxed, since it is handed on several times.
        let admission = Box::new(Admission {
            call,
            fingerprint,
            channels,
            default_channel: default_channel.cloned(),
            reason: reason.map(str::to_owned),
            steps,
            offer,
            other_channels,
            origin: (access == Access::Durable).then(|| self.guard.shared.origin.clone()),
            directory: store.directory.clone(),
            charges,
            entry,
            run: self.id.get_or_insert_with(ids::fresh).clone(),
            instance: (!self.is_hosted).then(|| store.instance().to_owned()),
            clock: self.guard.shared.clock.clone(),
            started: self.started,
            is_prompted: false,
            reserved: Vec::new(),
            taken: self.taken.clone(),
        });
        let scope = store.scope(access, || {
            self.keys = admission.keys();
            self.keys.clone()
        });
        match store.submit(scope, move |records| admission.commit(records)).await {
            Ok(committed) => self.conclude(decision, doubts, committed),
            Err(error) => {
                Err(Stop::Refused(self.refused(Refusal::unrecorded(&self.action, &error))))
            }
        }
    }

    /// Who must approve the call, unless it is denied.
    fn channels(&self, call: &Invocation, decision: Decision<'_>) -> Result<Vec<Channel>, Refusal> {
        let policy = &self.loaded.policy;
        let mut names = match decision.verdict() {
            Verdict::Deny => {
                let request = call.request();
                let refusal = Refusal::denied(&self.action, decision, &policy.doubts(&request));
                return Err(refusal.advising(shell::advice(policy, &request, decision)));
            }
            Verdict::Ask => policy.channels(&call.request()),
            Verdict::Allow => Vec::new(),
        };
        let names_fit = names.is_empty() == (decision.verdict() == Verdict::Allow);
        let of_other =
            call.other_reading.iter().flat_map(|args| policy.channels(&call.request().args(args)));
        for name in of_other.chain(self.safeguards.channels.iter().map(String::as_str)) {
            if !names.contains(&name) {
                names.push(name);
            }
        }
        let channels: Option<_> =
            names.into_iter().map(|name| self.guard.shared.channels.get(name).cloned()).collect();
        channels
            .filter(|_| names_fit)
            .ok_or_else(|| self.refusal(Cause::Configuration, "nobody can approve it"))
    }

    /// `doubts` are known already if the rules ask, and not if only a limit or a safeguard does.
    fn conclude(
        &mut self,
        decision: Decision<'_>,
        doubts: Option<Vec<Doubt>>,
        Committed { admission, ruling, is_new }: Committed,
    ) -> Result<Admitted, Stop> {
        let (action, entry) = (&self.action, &admission.entry);
        if is_new {
            self.count(&admission.call, decision, entry);
        }
        self.outcome = None;
        let refusal = match ruling {
            Ruling::Cleared(clearance) => {
                self.clear(entry.verdict.unwrap_or(decision.verdict()));
                let prompt = admission.is_prompted.then(|| {
                    question::summary(
                        admission.reason.as_deref(),
                        entry.rule.as_ref(),
                        &admission.steps,
                    )
                });
                let Admission { call, fingerprint, run, .. } = *admission;
                let (store, clock) =
                    (self.guard.shared.store.clone(), self.guard.shared.clock.clone());
                let continuation = Continuation {
                    store,
                    clock,
                    fingerprint,
                    clearance,
                    run,
                    started: self.started,
                };
                return Ok(Admitted { call, continuation: Some(continuation), prompt });
            }
            Ruling::Pending { id, key, expires, news } => {
                if let Some((approval, channels)) = news {
                    let listeners = channels.iter().flat_map(|channel| &channel.notify);
                    listeners.for_each(|notify| notify(&approval, &self.guard.approvals()));
                }
                let (policy, request) = (&self.loaded.policy, admission.call.request());
                let doubts = doubts.unwrap_or_else(|| policy.doubts(&request));
                let asks = decision.verdict() == Verdict::Ask;
                let advice = asks.then(|| shell::advice(policy, &request, decision)).flatten();
                let pending = Refusal::pending(
                    entry,
                    admission.reason.as_deref(),
                    &doubts,
                    id.clone(),
                    expires,
                )
                .advising(advice);
                let longest = admission
                    .channels
                    .iter()
                    .map(|it| it.wait.min(it.expires.saturating_add(PAST_EXPIRY)))
                    .max();
                let until =
                    admission.call.waits_until.or_else(|| self.started.checked_add(longest?));
                let wait = until.filter(|until| Instant::now() < *until).map(|until| {
                    let (approvals, action, id) =
                        (self.guard.approvals(), action.clone(), id.clone());
                    Wait { approvals, action, id, key, expires, until }
                });
                let pending = pending.with_wait(wait);
                if admission.is_the_users() {
                    self.tell_of(&pending);
                    let text = question::word(
                        &admission.call,
                        entry.rule.as_ref(),
                        &doubts,
                        &admission.steps,
                    );
                    let terms = admission.channels.iter().map(|it| &it.terms);
                    let offer = admission
                        .offer
                        .as_ref()
                        .and_then(|it| GrantOffer::new(&it.coverage, terms));
                    return Err(Stop::Question(Box::new(Question {
                        offer,
                        ticket: id,
                        text,
                        call: admission.call,
                        pending,
                    })));
                }
                pending
            }
            Ruling::Rejected(reason) => Refusal::rejected(entry, reason.as_deref()),
            Ruling::Limited(excess) => Refusal::limited(action, &excess, entry.time),
            Ruling::TooManyOpen => {
                let why = format!("{MAX_OPEN} of this caller's calls already wait for approval");
                self.refusal(Cause::TooManyApprovals, &why)
            }
            Ruling::Ended => Refusal::ended(action),
        };
        Err(Stop::Refused(self.refused(refusal)))
    }

    /// Counts the call as its audit entry has it, where a limit or a safeguard may have decided.
    fn count(&self, call: &Invocation, decision: Decision<'_>, entry: &Entry) {
        let verdict = entry.verdict.unwrap_or(decision.verdict());
        if verdict == decision.verdict() {
            return self.loaded.count(call, verdict, decision.rule());
        }
        let mut limits = self.loaded.policy.limits(&call.request()).into_iter();
        self.loaded.count(call, verdict, limits.find(|it| Some(RuleRef::from(*it)) == entry.rule));
    }

    fn clear(&mut self, verdict: Verdict) {
        let (action, latency) = (&*self.action, self.started.elapsed());
        self.guard.shared.listeners.tell(Event::Cleared { action, verdict, latency });
        (self.is_cleared, self.outcome, self.started) =
            (true, Some(Outcome::NotRun), Instant::now());
    }
}
