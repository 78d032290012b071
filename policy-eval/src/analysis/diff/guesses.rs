//! Words of a shell line that only one policy catches as guesses.
//!
//! No default has a say in a guess. So a rule that only repeats the default still stops some lines.

use policy_lang::{Root, Verdict};

use super::Search;
use crate::analysis::goal::Goal;
use crate::analysis::solver::Answer;
use crate::shell::ACTIONS;
use crate::{RuleKind, Truth, pattern_matches};

pub(super) fn find(search: &mut Search<'_, '_>) {
    let (strict, lenient) = (&search.strict.index, &search.lenient.index);
    let mut tested = lenient.layer.conditions.targets().iter().flat_map(|it| it.tested());
    if !tested.any(|it| it.root == Root::Command) {
        return;
    }
    let [guessed @ .., _] = ACTIONS;
    for &line in &search.strict.own {
        let verdict = line.rule.verdict;
        if line.rule.kind != RuleKind::Rule || verdict == Verdict::Allow {
            continue;
        }
        for pattern in guessed.into_iter().filter(|it| pattern_matches(line.pattern, it)) {
            let action = Goal::Action { pattern, matches: true };
            let caught = Goal::applies(strict, line.rule, Truth::True);
            let goals = [
                action,
                caught,
                Goal::none_fires(lenient, verdict),
                Goal::verdict_is(lenient, verdict),
            ];
            // Which lines these are depends on the programs that are allowed, so none is shown.
            if !matches!(search.ask(line.rule, &goals), Answer::No(_)) {
                search.diff.undecided.push(line.rule);
            }
        }
    }
}
