//! Demands on `count`. A count is reasoned about apart from its leaves, but for whether it is zero.

use policy_lang::tree::{Attribute, Number, Root};
use serde_json::{Value, json};

use super::demand::Demand;
use super::example::{put, slot};
use super::goal::Goal;
use super::solver::Blame;
use super::targets::presence;
use super::values::{may_pass, numbers};
use crate::catalog::Tool;
use crate::condition::{self, Leaf, is_given, operand_value};
use crate::{Call, Request};

/// The longest list that an example holds.
const LONGEST_LIST: u64 = 2_000;

#[derive(Clone, Copy)]
pub(super) struct Count<'a> {
    pub(super) members: &'a [Attribute],
    pub(super) demand: Demand<'a>,
}

impl<'a> Count<'a> {
    /// The demand, with what it implies of the members.
    pub(super) fn spell(self) -> Goal<'a> {
        let mut goals = vec![Goal::Count(self)];
        if self.members.iter().all(|member| member.root == Root::Args) {
            let (demands, counts) = ([self.demand], sizes(&[self.demand]));
            if !counts.contains(&0) {
                goals.push(presence(self.members, true));
            } else if counts == [0] && !may_pass(Leaf::Broken, &demands) {
                goals.push(presence(self.members, false));
            }
        }
        Goal::All(goals)
    }

    pub(super) fn holds(&self, call: &dyn Call) -> bool {
        self.demand
            .bound
            .admits(self.demand.test.of_leaf(condition::count(self.members, call), call))
    }

    fn peers(&self, counts: &[Self]) -> Vec<Demand<'a>> {
        counts.iter().filter(|it| it.members == self.members).map(|it| it.demand).collect()
    }
}

/// Counts that may meet the demands, ascending. If any does, one of these does.
fn sizes(demands: &[Demand<'_>]) -> Vec<u64> {
    let passes = |&number: &Number| may_pass(Leaf::Number(number), demands);
    let numbers = numbers::candidates(demands, &[]).chain([0_u64, 1, 2].map(Number::from));
    let sizes = numbers.filter(passes).filter_map(|it| it.to_integer()?.try_into().ok());
    let mut sizes: Vec<_> = sizes.collect();
    sizes.sort_unstable();
    sizes.dedup();
    sizes
}

/// The blame for counts that no call can have.
pub(super) fn refute(counts: &[Count<'_>], tool: Option<&Tool>) -> Option<Blame> {
    let last = counts.last()?;
    let demands = last.peers(counts);
    let is_argument = |member: &Attribute| member.root == Root::Args;
    let tool = tool.filter(|_| last.members.iter().all(is_argument));
    let most = |tool: &Tool| {
        let taken = last.members.iter().filter(|it| !tool.lacks(it));
        taken.map(|it| tool.schema.shape(&it.keys).is_single.then_some(1)).sum::<Option<u64>>()
    };
    let is_possible = (tool.is_none() && may_pass(Leaf::Broken, &demands))
        || sizes(&demands)
            .first()
            .is_some_and(|&least| tool.and_then(most).is_none_or(|most| least <= most));
    (!is_possible).then(|| demands.iter().fold(0, |blame, demand| blame | demand.blame))
}

/// Repeats a leaf of the request until each count is high enough.
pub(super) fn pad(request: &mut Value, counts: &[Count<'_>], tool: Option<&Tool>) {
    for count in counts {
        for operand in count.demand.written.operands() {
            if Request::from_value(request).is_ok_and(|it| operand_value(operand, &it).is_none()) {
                put(request, operand, json!(1));
            }
        }
        let Ok(call) = Request::from_value(request) else { return };
        let now = match condition::count(count.members, &call) {
            Leaf::Number(now) => now,
            _ => 0_u64.into(),
        };
        let Some(now) = now.to_integer().filter(|_| !count.holds(&call)) else { continue };
        let rank = |member: &&Attribute| {
            let is_list = tool.is_none_or(|tool| !tool.schema.shape(&member.keys).is_single);
            (!is_list, !is_given(member, &call))
        };
        let Some(member) = count.members.iter().min_by_key(rank) else { continue };
        let sizes = sizes(&count.peers(counts)).into_iter().filter(|&it| it <= LONGEST_LIST);
        let missing = sizes
            .map(|size| i128::from(size) - now)
            .find(|&missing| missing > 0 || (missing == 0 && now == 0));
        let (keys, filler) = match (missing, member.keys.split_last()) {
            (Some(_), _) => (&*member.keys, None),
            // A plain value above the member breaks it, which leaves the count unsure.
            (None, Some((_, parent))) if tool.is_none() => (parent, Some(json!(0))),
            (None, _) => continue,
        };
        let value = slot(request, member.root, keys);
        let mut items = match value.take() {
            Value::Array(items) => items,
            Value::Null => Vec::new(),
            one => vec![one],
        };
        let filler = filler.or_else(|| items.iter().find(|it| !it.is_null()).cloned());
        items.extend((0..missing.unwrap_or(1)).map(|_| filler.clone().unwrap_or(json!("example"))));
        *value = items.into();
    }
}
