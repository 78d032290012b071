//! What a call adds to the totals of the limits that apply to it.

mod identity;

use std::fmt;
use std::ops::ControlFlow;
use std::time::Duration;

use policy_lang::tree::{Attribute, Grouping, Limit, Number, StatementKind};

pub(crate) use self::identity::Identity;
use crate::condition::{Leaf, each_leaf};
use crate::shell::Line;
use crate::{Call, Policy, Rule};

/// The most totals of one limit that one call may add to.
const MAX_GROUPS: usize = 64;

/// What one call adds under one limit; see [`Policy::charges`].
///
/// Keep a total for each [`identity`](Self::identity) and [group](Self::groups). The call is past
/// the limit if there is a [`problem`](Self::problem), or if its [`amount`](Self::amount) would
/// take one of them past the [`bound`](Self::bound).
pub struct Charge<'p> {
    rule: &'p Rule,
    limit: &'p Limit,
    identity: &'p Identity,
    amount: Option<Number>,
    /// The distinct values of each attribute after `by`, as JSON.
    values: Vec<Vec<String>>,
}

impl Policy {
    /// What the call adds under each of its [`limits`](Self::limits), for a host that enforces them.
    ///
    /// A shell line may have several charges under one limit, for steps in different groups.
    pub fn charges(&self, call: &impl Call) -> Vec<Charge<'_>> {
        let charges = |call: &dyn Call| {
            self.limits_of(call).into_iter().filter_map(|rule| Charge::new(rule, call)).collect()
        };
        let Some(line) = Line::of(&self.layers, call) else { return charges(call) };
        let (mut charges, mut seen) = (line.of_each(charges), std::collections::HashSet::new());
        charges
            .retain(|it| seen.insert((std::ptr::from_ref(it.rule), it.amount, it.values.clone())));
        charges
    }
}

impl<'p> Charge<'p> {
    fn new(rule: &'p Rule, call: &dyn Call) -> Option<Self> {
        let StatementKind::Limit(limit) = &rule.written()?.kind else { return None };
        let identity = rule.identity.get_or_init(|| Box::new(Identity::of(limit)));
        let amount = limit.of.as_ref().map_or(Some(1_u64.into()), |of| amount(&of.value, call));
        let values = identity.by.iter().map(|by| values(by, call)).collect();
        Some(Self { rule, limit, identity, amount, values })
    }

    /// The limit. Its verdict is that of a call past it.
    pub fn rule(&self) -> &'p Rule {
        self.rule
    }

    /// Names what is counted, in a spelling that later releases keep. Limits that differ only in
    /// their number, `else`, `because`, place or layout have the same one. They share their
    /// totals, to which a call adds once.
    pub fn identity(&self) -> &'p str {
        &self.identity.text
    }

    /// The most that a total may reach.
    pub fn bound(&self) -> serde_json::Value {
        self.limit.to.to_json()
    }

    /// The length of the window, or `None` if totals never reset.
    pub fn period(&self) -> Option<Duration> {
        self.limit.per
    }

    /// The number that the call adds: 1, or its `of` value if that is one number of zero or more.
    pub fn amount(&self) -> Option<serde_json::Value> {
        self.amount.map(Number::to_json)
    }

    /// The groups that the call adds to, at least one and at most 64. Each has an item for each
    /// attribute after `by`: what `key` makes of its value in JSON, which is `null` for all that
    /// are not a string, number or boolean. A list puts the call in the group of each of its items.
    pub fn groups<K: Clone>(&self, mut key: impl FnMut(&str) -> K) -> Vec<Vec<K>> {
        self.values.iter().fold(vec![Vec::new()], |groups, values| {
            let keys: Vec<K> = values.iter().map(|value| key(value)).collect();
            let pairs = groups.iter().flat_map(|group| keys.iter().map(move |key| (group, key)));
            let longer = pairs.map(|(group, key)| group.iter().chain([key]).cloned().collect());
            longer.take(MAX_GROUPS).collect()
        })
    }

    /// Why the call cannot be counted, and so is past the limit. It quotes no value.
    pub fn problem(&self) -> Option<String> {
        if let (Some(of), None) = (&self.limit.of, self.amount) {
            return Some(format!("{} is not one number of zero or more", of.value));
        }
        let groups = self.values.iter().map(Vec::len).fold(1, usize::saturating_mul);
        (groups > MAX_GROUPS)
            .then(|| format!("its lists put it in more than {MAX_GROUPS} of the limit's groups"))
    }
}

/// Shows no value of the call's.
impl fmt::Debug for Charge<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Charge").field("rule", self.rule).finish_non_exhaustive()
    }
}

fn amount(of: &Attribute, call: &dyn Call) -> Option<Number> {
    let mut amount = None;
    each_leaf(of, call, &mut |leaf| {
        amount = match leaf {
            Leaf::Number(number) if amount.is_none() && number >= 0_u64.into() => Some(number),
            _ => None,
        };
        if amount.is_some() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    });
    amount
}

/// Stops at one more than a call may have.
fn values(by: &Grouping, call: &dyn Call) -> Vec<String> {
    let mut leaves = Vec::new();
    match by {
        Grouping::Action => leaves.push(Leaf::String(call.action())),
        Grouping::Attribute(attribute) => each_leaf(attribute, call, &mut |leaf| {
            let leaf = leaf.without_gaps();
            let is_plain = matches!(leaf, Leaf::String(_) | Leaf::Number(_) | Leaf::Bool(_));
            let leaf = if is_plain { leaf } else { Leaf::Absent };
            if !leaves.contains(&leaf) {
                leaves.push(leaf);
            }
            if leaves.len() > MAX_GROUPS {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            }
        }),
    }
    let spell = |leaf| match leaf {
        Leaf::String(text) => identity::string(text),
        Leaf::Number(number) => identity::number(number),
        Leaf::Bool(value) => value.to_string(),
        _ => "null".to_owned(),
    };
    leaves.into_iter().map(spell).collect()
}
