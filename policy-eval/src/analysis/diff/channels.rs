//! Calls that both policies ask about, where only one needs some channel's approval.

use policy_lang::Verdict;

use super::{ChangeKind, Search};
use crate::RuleKind;
use crate::analysis::book::Book;
use crate::analysis::goal::{Among, Goal, Level};
use crate::rule::DEFAULT_CHANNEL;

fn asks<'a>(book: &'a Book<'a>, channel: Option<&'a str>) -> Among<'a> {
    Among { channel, ..Among::new(book, Level::Fires, Verdict::Ask..=Verdict::Ask) }
}

pub(super) fn find(search: &mut Search<'_, '_>) {
    let (strict, lenient) = (&search.strict.book, &search.lenient.book);
    let both_ask = |channel| {
        let mut goals = vec![
            Goal::NoRule(asks(lenient, Some(channel))),
            Goal::verdict_is(strict, Verdict::Ask),
            Goal::verdict_is(lenient, Verdict::Ask),
        ];
        // If no ask rule fired, the default decided, and it has this channel.
        goals.extend((channel == DEFAULT_CHANNEL).then(|| Goal::SomeRule(asks(lenient, None))));
        Goal::All(goals)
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
