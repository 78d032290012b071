//! Holds what approvers are shown to the policy and the channels in force.

use policy_eval::{Rule, Verdict};

use super::offer::{self, Offer};
use crate::{
    Guard, Mode, StoreError,
    approvals::{GrantRecord, HeldCall, Overtaken, Record, Terms},
    call::{fingerprint::Fingerprint, shell},
    reload::Loaded,
    store::{Access, Table},
};

impl Guard {
    /// Decides this guard's open approvals again, so that approvers see what would happen now,
    /// and ends its grants whose rules have changed. [`reload`](Self::reload) does this too; call
    /// it once when a guard takes over from an earlier one. It blocks.
    ///
    /// No verdict depends on it, since each call is decided afresh.
    ///
    /// # Errors
    /// When the store fails.
    pub fn review_approvals(&self) -> Result<(), StoreError> {
        let (store, mut has_any) = (&self.shared.store, false);
        if self.mode() != Mode::Observe {
            store.transact(Access::Read, |records| {
                has_any =
                    !Record::all(records, "")?.is_empty() || !GrantRecord::all(records)?.is_empty();
                Ok(())
            })?;
        }
        if !has_any {
            return Ok(());
        }
        store.transact(Access::Durable, |records| {
            let (loaded, now) = (self.loaded(), self.shared.clock.now());
            let is_own = |origin: &Option<String>| origin.as_ref() == Some(&self.shared.origin);
            for Record { id, .. } in Record::all(records, "")? {
                let open = Record::open(records, &id, now)?.filter(|(_, it)| is_own(&it.origin));
                let Some((mut record, mut held)) = open else { continue };
                let shown = |record: &Record, held: &HeldCall| {
                    serde_json::to_string(&(record, &held.rule, &held.reason, &held.steps)).ok()
                };
                let before = shown(&record, &held);
                self.decide_again(&loaded, &mut record, &mut held);
                if shown(&record, &held) != before {
                    record.save(records)?;
                    records.put(Table::HeldCalls, &id, &held)?;
                }
            }
            for grant in GrantRecord::all(records)?.into_iter().filter(|it| is_own(&it.origin)) {
                let is_in_force = |(text, digest): &(String, String)| {
                    loaded
                        .policy
                        .rules()
                        .any(|it| it.text() == text && offer::digest(it) == *digest)
                };
                let channels = self.terms(grant.channels.iter().map(|it| &*it.name));
                let channels = channels.filter(|_| grant.coverage.rules.iter().all(is_in_force));
                grant.renew(
                    records,
                    channels.unwrap_or_default(),
                    store.directory.as_ref(),
                    now,
                )?;
            }
            Ok(())
        })
    }

    fn decide_again(&self, loaded: &Loaded, record: &mut Record, held: &mut HeldCall) {
        let mut call = held.invocation(&record.action).caller(held.caller.0.clone());
        call.digits.clone_from(&held.digits);
        let (policy, request) = (&*loaded.policy, call.request());
        let decision = policy.decide(&request);
        let rule = decision.rule().map(Rule::text);
        if decision.verdict() == Verdict::Deny {
            record.overtaken = Some(Overtaken::Denied(rule.unwrap_or("default deny").to_owned()));
            return;
        }
        let mut names = policy.channels(&request);
        let others = held.other_channels.iter().map(String::as_str);
        names.extend(others.filter(|it| !names.contains(it)).collect::<Vec<_>>());
        record.overtaken = names.is_empty().then_some(Overtaken::Allowed);
        if let Some(terms) = self.terms(names.into_iter()).filter(|it| !it.is_empty()) {
            record.channels = terms;
        }
        let fingerprint = Fingerprint::of(&call, &self.shared.store);
        let offer = Offer::of(policy, &call, &fingerprint, !held.other_channels.is_empty());
        record.grant_key.take_if(|key| offer.is_none_or(|offer| offer.key != *key));
        if decision.verdict() == Verdict::Ask {
            (held.rule, held.reason) = (rule.map(Into::into), decision.reason().map(Into::into));
            held.steps = shell::asked_steps(policy, &request);
        }
    }

    fn terms<'n>(&self, names: impl Iterator<Item = &'n str>) -> Option<Vec<Terms>> {
        names.map(|name| Some(self.shared.channels.get(name)?.terms.clone())).collect()
    }
}
