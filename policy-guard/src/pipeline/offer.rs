//! What a grant for a call would cover, and where it would be kept.

use policy_eval::{Policy, Rule, RuleKind, printable};
use sha2::{Digest, Sha256};

use crate::{
    Invocation, Object,
    approvals::Coverage,
    call::{digits::Digits, fingerprint::Fingerprint, shell},
    ids,
    quote::quote,
};

pub(super) struct Offer {
    pub(super) key: String,
    pub(super) coverage: Coverage,
}

impl Offer {
    /// `None` if the policy is unsure. A safeguard's channel, like a default, gives no reason to
    /// think that other arguments are alike.
    pub(super) fn of(
        policy: &Policy,
        call: &Invocation,
        fingerprint: &Fingerprint,
        has_safeguard: bool,
    ) -> Option<Self> {
        // A number that parsing rounds has two readings, of which only one would be looked at.
        call.digits.as_ref().is_none_or(Digits::survive_parsing).then_some(())?;
        let grounds = policy.grounds(&call.request())?;
        let is_exact = grounds.by_arguments || has_safeguard;
        let steps = || grounds.steps.iter().filter(|_| !is_exact);
        // What an approver cannot be shown cannot be granted.
        if steps().count() > shell::MAX_STEPS_SHOWN {
            return None;
        }
        let rules: Vec<_> =
            grounds.rules.iter().map(|it| (it.text().to_owned(), digest(it))).collect();
        let mut digests: Vec<_> = rules.iter().map(|(_, digest)| digest.as_str()).collect();
        digests.sort_unstable();
        // A tool's other arguments can give a step its input, or its machine.
        let others =
            call.args.iter().filter(|(key, _)| !call.shell.names(key) && steps().count() > 0);
        let others: Object = others.map(|(key, value)| (key.clone(), value.clone())).collect();
        let arguments =
            Some(if is_exact { fingerprint.digest() } else { fingerprint.digest_of(&others) });
        let parts = [Some(&*call.action), call.tool.as_deref(), arguments.as_deref()];
        let reasons = digests.into_iter().chain(steps().map(|(identity, _)| identity.as_str()));
        let key = fingerprint.grant_key(parts.into_iter().chain(reasons.map(Some)));

        let written = grounds.rules.iter().filter(|it| it.kind() == RuleKind::Rule && !is_exact);
        let reasons: Vec<_> = (written.map(|it| format!("the rule `{}`", printable(it.text()))))
            .chain(steps().map(|(_, step)| format!("the step `{}`", shell::cut(step))))
            .collect();
        let which = match is_exact {
            true => "with the very same arguments".to_owned(),
            false if !others.is_empty() => {
                format!(
                    "that need approval only for {}, and have the same other arguments",
                    reasons.join(" and ")
                )
            }
            false => format!("that need approval only for {}", reasons.join(" and ")),
        };
        let words = format!("this caller's calls of {} {which}", quote(&call.action));
        Some(Self { key, coverage: Coverage { words, rules } })
    }
}

/// It changes with the rule's text, and with that of any `let` that the rule uses.
pub(super) fn digest(rule: &Rule) -> String {
    ids::hex(&Sha256::digest(rule.full_text().join("\n")))
}
