//! Where a shadow policy and the one in force differ.

use std::{cmp::Reverse, collections::BTreeMap, time::SystemTime};

use policy_eval::{Decision, Policy, Request, Rule, Verdict};
use serde::{Deserialize, Serialize};

use super::{RuleSummary, add, bounds, report};
use crate::{
    ids,
    store::{StoreError, Table, Transaction},
};

/// The one record, in [`Table::Meta`], that holds them all.
pub(super) const SHADOWS: &str = "shadows";

const MAX_COMPARISONS: usize = 16;

/// Of widenings, and again of the others, so that neither crowds the other out.
const MAX_DIFFERENCES: usize = 250;

/// A policy that is being tried, or why it cannot be.
pub(crate) struct Shadow {
    name: String,
    policy: Result<(Policy, String), String>,
}

impl Shadow {
    pub(crate) fn new(policy: Policy) -> Self {
        let hash = ids::policy_hash(&policy);
        Self { name: name_of(&policy), policy: Ok((policy, hash)) }
    }

    pub(crate) fn broken(files: impl Iterator<Item = String>, fault: String) -> Self {
        Self { name: bounds::kept_text(&Vec::from_iter(files).join(", ")), policy: Err(fault) }
    }
}

fn name_of(policy: &Policy) -> String {
    let mut files: Vec<_> = policy.rules().map(Rule::file).collect();
    files.dedup();
    bounds::kept_text(&files.join(", "))
}

/// How one text of a shadow compares with one text of the policy in force.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Comparison {
    shadow: String,
    beside: String,
    /// Of the two policies. `None` while the shadow has only been broken.
    hashes: Option<[String; 2]>,
    last: u64,
    calls: u64,
    missed: u64,
    fault: Option<String>,
    cut: u64,
    /// By all that they say but their counts.
    differences: BTreeMap<String, Difference>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Difference {
    action: String,
    widens: bool,
    sides: [Side; 2],
    calls: u64,
    last: u64,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Side {
    verdict: String,
    channels: Vec<String>,
    rule: Option<(String, u32, String)>,
}

impl Difference {
    /// `None` if they agree, or the shadow is broken.
    pub(super) fn of(call: &Request<'_>, policy: &Policy, shadow: &Shadow) -> Option<Self> {
        let (tried, _) = shadow.policy.as_ref().ok()?;
        let [now, then] = [policy, tried].map(|policy| {
            let decision = policy.decide(call);
            let asks = decision.verdict() == Verdict::Ask;
            (decision, if asks { policy.channels(call) } else { Vec::new() })
        });
        let widens = match then.0.verdict().cmp(&now.0.verdict()) {
            std::cmp::Ordering::Equal if now.1 == then.1 => return None,
            std::cmp::Ordering::Equal => now.1.iter().any(|channel| !then.1.contains(channel)),
            order => order.is_lt(),
        };
        let side = |(decision, channels): (Decision<'_>, Vec<&str>)| Side {
            verdict: decision.verdict().as_str().to_owned(),
            channels: channels.into_iter().map(bounds::kept_text).collect(),
            rule: decision
                .rule()
                .map(|it| (bounds::kept_text(it.file()), it.line(), bounds::kept_text(it.text()))),
        };
        let action = bounds::kept_name(policy_eval::Call::action(call)).to_owned();
        Some(Self { action, widens, sides: [now, then].map(side), calls: 1, last: 0 })
    }
}

/// Counts one call in the last of `all`, or in a new one if the shadow has changed since.
pub(super) fn count(
    all: &mut Vec<Comparison>,
    (policy, hash): (&Policy, &str),
    shadow: &Shadow,
    difference: Option<Difference>,
) {
    let own_hash = shadow.policy.as_ref().ok().map(|(_, hash)| hash);
    let is_current = |it: &Comparison| {
        it.shadow == shadow.name
            && it.hashes.as_ref().map(|[_, own]| own) == own_hash
            && it.fault.is_some() == own_hash.is_none()
    };
    if !all.last().is_some_and(is_current) {
        // While the store is down they pile up, and a later text replaces an earlier anyway.
        all.drain(..all.len().saturating_sub(MAX_COMPARISONS));
        all.push(Comparison {
            shadow: shadow.name.clone(),
            beside: name_of(policy),
            hashes: own_hash.map(|own| [hash.to_owned(), own.clone()]),
            fault: shadow.policy.as_ref().err().map(|it| bounds::kept_text(it)),
            ..Comparison::default()
        });
    }
    let Some(current) = all.last_mut() else { return };
    current.last = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
    add(if own_hash.is_some() { &mut current.calls } else { &mut current.missed }, 1);
    if let Some(difference) = difference {
        let key = serde_json::json!([difference.action, difference.sides]).to_string();
        current.note(&key, &Difference { last: current.last, ..difference });
    }
}

impl Comparison {
    fn note(&mut self, key: &str, new: &Difference) {
        if let Some(known) = self.differences.get_mut(key) {
            add(&mut known.calls, new.calls);
            known.last = known.last.max(new.last);
        } else if self.differences.values().filter(|it| it.widens == new.widens).count()
            < MAX_DIFFERENCES
        {
            self.differences.insert(key.to_owned(), new.clone());
        } else {
            add(&mut self.cut, new.calls);
        }
    }

    /// What was counted for other texts of the two policies would mislead, so it goes.
    fn merge(&mut self, new: &Self) {
        if new.hashes.is_some() && new.hashes != self.hashes {
            *self = new.clone();
            return;
        }
        (self.last, self.fault) = (self.last.max(new.last), new.fault.clone());
        add(&mut self.calls, new.calls);
        add(&mut self.missed, new.missed);
        add(&mut self.cut, new.cut);
        new.differences.iter().for_each(|(key, it)| self.note(key, it));
    }
}

pub(super) fn save(new: &[Comparison], records: &mut dyn Transaction) -> Result<(), StoreError> {
    if new.is_empty() {
        return Ok(());
    }
    let mut all: Vec<Comparison> = records.get(Table::Meta, SHADOWS)?.unwrap_or_default();
    for new in new {
        match all.iter_mut().find(|it| (&it.shadow, &it.beside) == (&new.shadow, &new.beside)) {
            Some(known) => known.merge(new),
            None => all.push(new.clone()),
        }
    }
    all.sort_by_key(|it| Reverse(it.last));
    all.truncate(MAX_COMPARISONS);
    records.put(Table::Meta, SHADOWS, &all)
}

pub(super) fn read(records: &mut dyn Transaction) -> Result<Vec<ShadowSummary>, StoreError> {
    let all: Vec<Comparison> = records.get(Table::Meta, SHADOWS)?.unwrap_or_default();
    let summarize =
        |Comparison { shadow, beside, calls, missed, fault, cut, differences, .. }| {
            let mut differences: Vec<_> =
                differences.into_values().map(DifferenceSummary::from).collect();
            differences.sort_by_key(|it| Reverse((it.widens, it.calls)));
            ShadowSummary { shadow, beside, calls, missed, fault, cut, differences }
        };
    Ok(all.into_iter().map(summarize).collect())
}

/// How a shadow policy compares with the one in force, since either last changed.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct ShadowSummary {
    /// The names of its files.
    pub shadow: String,
    /// Those of the policy in force.
    pub beside: String,
    /// How many calls both decided.
    pub calls: u64,
    /// How many were made while it did not load.
    pub missed: u64,
    /// Why it did not load for the latest call, if it did not.
    pub fault: Option<String>,
    /// Calls that differed, and whose difference did not fit.
    pub cut: u64,
    /// Widenings first, and then the most frequent.
    pub differences: Vec<DifferenceSummary>,
}

/// Calls of one action on which the same two statements disagree.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct DifferenceSummary {
    /// The action.
    pub action: String,
    /// Whether the shadow is more lenient, or does without a channel.
    pub widens: bool,
    /// What the policy in force says.
    pub in_force: VerdictSummary,
    /// What the shadow says.
    pub shadow: VerdictSummary,
    /// How many calls.
    pub calls: u64,
    /// When the latest was made, in Unix seconds.
    #[serde(serialize_with = "report::rfc3339")]
    pub last_seen: u64,
}

/// What one policy says of some calls.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct VerdictSummary {
    /// `allow`, `ask` or `deny`.
    pub verdict: String,
    /// Who must approve.
    pub channels: Vec<String>,
    /// The statement that decided, unless that is the unwritten default.
    pub rule: Option<RuleSummary>,
}

impl From<Difference> for DifferenceSummary {
    fn from(Difference { action, widens, sides, calls, last }: Difference) -> Self {
        let [in_force, shadow] = sides.map(|Side { verdict, channels, rule }| {
            let rule = rule.map(|(file, line, text)| RuleSummary { file, line, text, calls });
            VerdictSummary { verdict, channels, rule }
        });
        Self { action, widens, in_force, shadow, calls, last_seen: last }
    }
}
