//! The policy in force, with what belongs to it.

use std::{collections::HashMap, sync::Arc};

use policy_eval::{Policy, Request, Rule, RuleKind, Verdict};

use super::shadow::ShadowSlot;
use crate::{
    BuildError, Channel, Invocation, Mode, Store, ids,
    inventory::{Recorder, Settings},
};

/// A call holds one of these from start to end, so a reload never mixes two policies.
pub(crate) struct Loaded {
    pub(crate) policy: Arc<Policy>,
    pub(crate) hash: Arc<str>,
    pub(crate) recorder: Option<Recorder>,
    pub(crate) shadow: ShadowSlot,
}

impl Loaded {
    pub(crate) fn new(
        policy: Policy,
        mode: Mode,
        channels: &HashMap<String, Channel>,
        inventory: Option<(&Store, Settings)>,
        shadow: ShadowSlot,
    ) -> Result<Self, BuildError> {
        for rule in policy.rules().filter(|_| mode != Mode::Observe) {
            if let Some(channel) = rule.channel().filter(|name| !channels.contains_key(*name)) {
                let (file, line, channel) = (rule.file().into(), rule.line(), channel.into());
                return Err(BuildError::UnknownChannel { file, line, channel });
            }
        }
        if mode == Mode::Production {
            require_default_deny(&policy)?;
        }
        let recorder =
            inventory.map(|(store, settings)| Recorder::start(store.clone(), &policy, settings));
        Ok(Self {
            hash: ids::policy_hash(&policy).into(),
            policy: Arc::new(policy),
            recorder,
            shadow,
        })
    }

    pub(crate) fn count(&self, call: &Invocation, verdict: Verdict, rule: Option<&Rule>) {
        if let Some(recorder) = &self.recorder {
            recorder.call(
                &call.request(),
                &call.args,
                call.schema.as_ref(),
                (verdict, rule),
                &self.policy,
            );
            self.compare(&call.request());
        }
    }

    pub(crate) fn compare(&self, call: &Request<'_>) {
        if let Some((recorder, shadow)) = self.recorder.as_ref().zip(self.shadow.get()) {
            recorder.compare(call, (&self.policy, &self.hash), &shadow);
        }
    }
}

/// The strictest layer wins, so one that denies by default is enough; the others may only add bans.
fn require_default_deny(policy: &Policy) -> Result<(), BuildError> {
    let plain = policy
        .rules()
        .filter(|it| it.kind() == RuleKind::Default && it.patterns().next().is_none());
    let lenient: Vec<_> = plain.filter(|default| default.verdict() != Verdict::Deny).collect();
    match lenient.first() {
        Some(first) if lenient.len() == policy.layer_count() => {
            Err(BuildError::LenientDefault { file: first.file().into(), line: first.line() })
        }
        _ => Ok(()),
    }
}
