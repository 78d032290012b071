//! `unanchored-regex`: `matches` searches, so `'ls'` in an allow also grants `rm -rf /; ls`.
//!
//! A pattern that takes access away, after `unless` or `not`, is safer without anchors.

use foldhash::HashMap;
use policy_lang::Verdict;
use policy_lang::tree::{Check, Regex, StatementKind};
use regex_syntax::hir::Look;

use super::{Context, Lint};
use crate::walk;
use crate::wording::code;

pub(super) const LINT: Lint = Lint {
    name: "unanchored-regex",
    summary: "A regular expression in an `allow` can match just a part of the value.",
    check,
};

fn check(context: &mut Context<'_>) {
    // Every use of a `let` shares one list.
    let mut faults = HashMap::default();
    for statement in &context.layer.document.statements {
        let StatementKind::Rule(rule) = &statement.kind else { continue };
        if rule.verdict != Verdict::Allow {
            continue;
        }
        for used in walk::uses(&rule.selector) {
            let (Check::Matches(regexes), true) = (&used.test.check, used.match_helps()) else {
                continue;
            };
            let fault =
                faults.entry(regexes.as_ptr()).or_insert_with(|| regexes.iter().find_map(fault));
            if let Some(message) = fault {
                let help = "match the whole value: put the pattern between `^(?:` and `)$`, \
                            without the `m` flag; or use `like`";
                context.warn(used.place(used.test.operand), message.clone(), help.into());
            }
        }
    }
}

fn fault(regex: &Regex) -> Option<String> {
    let parsed = regex_syntax::parse(regex.as_str()).ok()?;
    let starts = parsed.properties().look_set_prefix().contains(Look::Start);
    let ends = parsed.properties().look_set_suffix().contains(Look::End);
    let side = match (starts, ends) {
        (true, true) => return None,
        (true, false) => "after",
        (false, true) => "before",
        (false, false) => "before or after",
    };
    Some(format!("{} allows a value with other text {side} the match", code(regex.as_str())))
}
