//! `uncovered-argument`: a ban on one path argument misses another that a sibling tool takes.
//!
//! `deny fs.* where args.path under "**/.env"` misses `move_file`, whose paths are `source` and
//! `destination`.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};
use policy_lang::Verdict;
use policy_lang::tree::{Anchor, Attribute, Check, Operator, PathPattern, Root, Test};

use super::granting_ask::narrowed;
use super::subject::Subject;
use super::{Context, Lint};
use crate::Truth;
use crate::analysis::{Search, within};
use crate::catalog::Tool;
use crate::walk::{self, Use};
use crate::wording::{self, code};

pub(super) const LINT: Lint = Lint {
    name: "uncovered-argument",
    summary: "A ban on a path misses another path argument of the same server.",
    check,
};

/// Each test with `under`, by the server that it is for and the argument that it is on.
type PathTests<'a> = HashMap<&'a str, HashMap<&'a Attribute, Vec<(&'a Subject<'a>, &'a Test)>>>;

fn path_tests<'a>(subject: &Subject<'a>) -> impl Iterator<Item = Use<'a>> + use<'a> {
    walk::uses(subject.selector)
        .into_iter()
        .filter(|it| it.test.check.operator() == Some(Operator::Under))
}

fn check(context: &mut Context<'_>) {
    let (subjects, mut known) = (context.subjects, PathTests::default());
    for subject in subjects {
        let servers: HashSet<_> = subject.tools.iter().map(|tool| tool.server()).collect();
        for (used, server) in
            path_tests(subject).flat_map(|it| servers.iter().map(move |server| (it, server)))
        {
            for argument in
                used.test.target.value.tested().iter().filter(|it| it.root == Root::Args)
            {
                known
                    .entry(server)
                    .or_default()
                    .entry(argument)
                    .or_default()
                    .push((subject, used.test));
            }
        }
    }
    for subject in
        subjects.iter().filter(|it| it.limit.is_none() && it.rule.verdict != Verdict::Allow)
    {
        let rule = subject.rule;
        let mut tests = path_tests(subject).peekable();
        if tests.peek().is_none()
            || (rule.grants() && !matches!(narrowed(rule, context.escapes), Ok(Some(_))))
        {
            continue;
        }
        for used in tests {
            let missed = missed(context, subject, used, &known);
            if missed.is_empty() {
                continue;
            }
            let each = missed
                .iter()
                .map(|(tool, argument)| format!("{} of {}", code(argument), code(tool)));
            let tested = used.test.target.value.tested().iter().map(Attribute::to_string);
            let set: BTreeSet<_> = tested.chain(missed.iter().map(|it| it.1.clone())).collect();
            let set = wording::short(&Vec::from_iter(set).join(", "));
            context.warn(
                used.span,
                format!("this `{}` misses {}", rule.verdict, wording::list(each, "and")),
                format!("cover that tool too, and test a set of arguments, as with `let paths = [{set}]`"),
            );
        }
    }
}

/// The tools and arguments by which the test's paths can still be reached, sorted.
fn missed(
    context: &Context<'_>,
    subject: &Subject<'_>,
    used: Use<'_>,
    known: &PathTests<'_>,
) -> Vec<(String, String)> {
    let spares_readers = subject.tools.iter().all(|tool| !tool.only_reads());
    let mut missed = Vec::new();
    for tool in
        context.catalogs.tools().iter().filter(|tool| !(spares_readers && tool.only_reads()))
    {
        for (&other, tests) in
            known.get(tool.server()).into_iter().flatten().filter(|(it, _)| tool.takes(it))
        {
            // Tools that take both use them for different things, as with a repository and its files.
            let is_stand_in = |own: &Attribute| {
                let takers =
                    subject.tools.iter().filter(|it| it.server() == tool.server() && it.takes(own));
                takers.clone().next().is_some() && takers.clone().all(|it| it.lacks(other))
            };
            let is_found = || {
                let search = context.escapes.by_using(
                    subject.rule,
                    used.test,
                    Truth::from(used.helps),
                    other,
                    tool,
                );
                !matches!(search, Search::None)
            };
            if used.test.target.value.tested().iter().any(is_stand_in)
                && !is_covered(subject, used.test, tool, tests)
                && is_found()
            {
                missed.push((tool.action.clone(), other.to_string()));
            }
        }
    }
    missed.sort_unstable();
    missed
}

/// Whether rules as strict, for the tool, test something inside or around each of the patterns.
fn is_covered(
    subject: &Subject<'_>,
    test: &Test,
    tool: &Tool,
    others: &[(&Subject<'_>, &Test)],
) -> bool {
    let as_strict = others.iter().filter(|(other, _)| {
        other.limit.is_none()
            && other.rule.verdict >= subject.rule.verdict
            && other.tools.iter().any(|it| std::ptr::eq(*it, tool))
    });
    let checks: Vec<_> = as_strict.map(|(_, other)| &other.check).collect();
    if checks.contains(&&test.check) {
        return true;
    }
    let (own, theirs): (_, Vec<_>) =
        (patterns(&test.check), checks.into_iter().flat_map(patterns).collect());
    let is_related = |own| {
        theirs.iter().any(|it| within(own, it, str::to_owned) || within(it, own, str::to_owned))
    };
    !own.is_empty() && own.iter().all(is_related)
}

fn patterns(check: &Check) -> Vec<PathPattern> {
    let start = |anchor| vec![PathPattern { anchor, components: Vec::new() }];
    match check.plain() {
        Check::Under(patterns) => patterns.to_vec(),
        Check::Relates(_, it) if it.root == Root::Cwd => start(Anchor::Cwd),
        Check::Relates(_, it) if it.root == Root::Home => start(Anchor::Home),
        _ => Vec::new(),
    }
}
