//! Calls that both policies ask about, where only one needs some channel's approval.

use policy_lang::Verdict;

use super::{ChangeKind, Search};
use crate::analysis::goal::{Among, Goal, Level};
use crate::analysis::layer_index::LayerIndex;
use crate::rule::DEFAULT_CHANNEL;
use crate::{Rule, RuleKind};

fn asks<'a>(index: &'a LayerIndex<'a>, channel: Option<&'a str>) -> Among<'a> {
    Among { channel, ..Among::new(index, Level::Fires, Verdict::Ask..=Verdict::Ask) }
}

pub(super) fn find(search: &mut Search<'_, '_>) {
    let (strict, lenient) = (&search.strict.index, &search.lenient.index);
    let channels: foldhash::HashSet<_> =
        lenient.layer.rules.iter().filter_map(Rule::channel).collect();
    let both_ask = |channel| {
        // Most policies have one channel, and no rule need then be tried.
        let others = channels.iter().any(|other| *other != channel);
        let others = others.then(|| Among { but_channel: Some(channel), ..asks(lenient, None) });
        let mut asked = Vec::from_iter(others.map(Goal::SomeRule));
        if channel != DEFAULT_CHANNEL {
            let by_default = Goal::Default(lenient, Verdict::Ask..=Verdict::Ask);
            asked.insert(0, Goal::All(vec![by_default, Goal::no_rule_is_true(lenient)]));
        }
        Goal::All(vec![
            Goal::Any(asked),
            Goal::NoRule(asks(lenient, Some(channel))),
            Goal::verdict_at_most(lenient, Verdict::Ask),
            Goal::verdict_is(strict, Verdict::Ask),
        ])
    };
    let is_rule = |line: &super::Line<'_>| line.rule.kind == RuleKind::Rule;
    for &line in search.strict.own.iter().filter(|line| is_rule(line)) {
        if let Some(channel) = line.rule.channel() {
            let goals = vec![Goal::applies(strict, line.rule, Level::Fires), both_ask(channel)];
            search.look(line, ChangeKind::Channel(channel), goals);
        }
    }
    // A rule with a `via` takes over from a `default ask`.
    for &line in search.lenient.own.iter().filter(|line| is_rule(line)) {
        if line.rule.channel().is_some_and(|channel| channel != DEFAULT_CHANNEL) {
            let goals = vec![
                Goal::Default(strict, Verdict::Ask..=Verdict::Ask),
                Goal::applies(lenient, line.rule, Level::Fires),
                Goal::NoRule(asks(strict, None)),
                both_ask(DEFAULT_CHANNEL),
            ];
            search.look(line, ChangeKind::Channel(DEFAULT_CHANNEL), goals);
        }
    }
}
