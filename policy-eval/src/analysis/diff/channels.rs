//! Calls that both policies ask about, where only one needs some channel's approval.

use policy_lang::Verdict;
use policy_lang::tree::Proviso;

use super::{ChangeKind, Line, Search};
use crate::analysis::goal::{Among, Goal, Level, firing};
use crate::analysis::layer_index::LayerIndex;
use crate::rule::DEFAULT_CHANNEL;
use crate::{Rule, RuleKind, Truth};

fn asks<'a>(index: &'a LayerIndex<'a>) -> Among<'a> {
    Among::new(index, Level::Fires, Verdict::Ask..=Verdict::Ask)
}

fn default_asks<'a>(index: &'a LayerIndex<'a>) -> Goal<'a> {
    Goal::Default(index, Verdict::Ask..=Verdict::Ask)
}

pub(super) fn find(search: &mut Search<'_, '_>) {
    let (strict, lenient) = (&search.strict.index, &search.lenient.index);
    let channels: foldhash::HashSet<_> =
        lenient.layer.rules.iter().filter_map(Rule::channel).collect();
    // Both ask, and the lenient policy does not need the channel.
    let both_ask = |channel| {
        // Most policies have one channel, and no rule need then be tried.
        let others = channels.iter().any(|other| *other != channel);
        let others = others.then(|| asks(lenient).only(move |it| it.channel() != Some(channel)));
        let mut asked = Vec::from_iter(others.map(Goal::SomeRule));
        let mut goals =
            vec![Goal::NoRule(asks(lenient).only(move |it| it.channel() == Some(channel)))];
        if channel != DEFAULT_CHANNEL {
            asked.insert(0, Goal::All(vec![default_asks(lenient), Goal::no_rule_is_true(lenient)]));
        } else if lenient.layer.has_narrowing_asks {
            goals.push(Goal::Any(vec![
                Goal::Default(lenient, Verdict::Allow..=Verdict::Allow),
                Goal::NoRule(asks(lenient).only(|it| it.proviso == Some(Proviso::Allowed))),
                Goal::SomeRule(Among::new(lenient, Level::True, Verdict::Allow..=Verdict::Ask)),
            ]));
        }
        goals.insert(0, Goal::Any(asked));
        goals.extend([
            Goal::verdict_at_most(lenient, Verdict::Ask),
            Goal::verdict_is(strict, Verdict::Ask),
        ]);
        Goal::All(goals)
    };
    let is_rule = |line: &Line<'_>| line.rule.kind == RuleKind::Rule;
    for &line in search.strict.own.iter().filter(|line| is_rule(line)) {
        if let Some(channel) = line.rule.channel() {
            let goals = vec![Goal::applies(strict, line.rule, Truth::Unsure), both_ask(channel)];
            search.look(line, ChangeKind::Channel(channel), goals);
        }
    }
    // A rule with a `via` takes over from a `default ask`.
    for &line in search.lenient.own.iter().filter(|line| is_rule(line)) {
        if line.rule.channel().is_some_and(|channel| channel != DEFAULT_CHANNEL) {
            let goals = vec![
                default_asks(strict),
                Goal::applies(lenient, line.rule, Truth::Unsure),
                Goal::NoRule(asks(strict)),
                both_ask(DEFAULT_CHANNEL),
            ];
            search.look(line, ChangeKind::Channel(DEFAULT_CHANNEL), goals);
        }
    }
    // Beside `if allowed`, any change may bring a `default ask` in or keep it out.
    for side in
        [search.strict, search.lenient].into_iter().filter(|_| strict.layer.has_narrowing_asks)
    {
        for &line in side.own.iter().filter(|line| line.rule.kind != RuleKind::Limit) {
            let goals = vec![
                Goal::applies(&side.index, line.rule, firing(line.rule)),
                Goal::default_asks_too(strict),
                Goal::no_rule_is_true(strict),
                both_ask(DEFAULT_CHANNEL),
            ];
            search.look(line, ChangeKind::Channel(DEFAULT_CHANNEL), goals);
        }
    }
}
