//! `unknown-argument`: none of the tools that a statement covers takes an argument that it names.

use foldhash::HashMap;
use policy_lang::Verdict;
use policy_lang::tree::{Attribute, Span, StatementKind};

use super::{Context, Lint};
use crate::catalog::{Found, Tool};
use crate::walk;
use crate::wording::{Speller, code};

pub(super) const LINT: Lint = Lint {
    name: "unknown-argument",
    summary: "No tool that the statement covers takes the argument.",
    check,
};

fn check(context: &mut Context<'_>) {
    let (mut reporter, catalogs) =
        (Reporter { speller: Speller::new(), listings: HashMap::default() }, context.catalogs);
    let mut sets = HashMap::<_, Vec<_>>::default();
    for subject in context.subjects {
        for mention in &subject.mentions {
            if let (Found::Missing, Some(first)) = (&mention.found, mention.arguments.first()) {
                let message =
                    format!("{} is not an argument of {}", mention.name(), subject.tool_names());
                reporter.report(context, mention.span, message, first, &subject.tools);
            } else if mention.arguments.len() > 1 {
                sets.entry(mention.arguments).or_default().push(mention.span);
            }
        }
    }
    // A set serves many tools, so a member is a slip only if none at all takes it.
    let (every_tool, document): (Vec<_>, _) =
        (catalogs.tools().iter().collect(), &context.layer.document);
    let mut uses = HashMap::<_, usize>::default();
    walk::all_tests(document)
        .for_each(|it| *uses.entry(it.target.value.attributes()).or_default() += 1);
    for (members, spans) in
        sets.into_iter().filter(|(it, spans)| uses.get(it) == Some(&spans.len()))
    {
        for member in members.iter().filter(|it| every_tool.iter().all(|tool| tool.lacks(it))) {
            let message = format!(
                "{}, in this set, is not an argument of any tool",
                code(&member.to_string())
            );
            reporter.report(
                context,
                spans.first().copied().unwrap_or_default(),
                message,
                member,
                &every_tool,
            );
        }
    }
    // An `expect deny` may well show that a made-up argument is no way round.
    for statement in &document.statements {
        let StatementKind::Expect(expect) = &statement.kind else { continue };
        let mut tools = every_tool.clone();
        tools.retain(|tool| tool.action == expect.action.value && expect.verdict != Verdict::Deny);
        for given in expect.given.iter().filter(|_| !tools.is_empty()) {
            if tools.iter().all(|tool| tool.lacks(&given.value)) {
                let (argument, action) =
                    (code(&given.value.to_string()), code(&expect.action.value));
                let message = format!("{argument} is not an argument of {action}");
                reporter.report(context, given.span, message, &given.value, &tools);
            }
        }
    }
}

struct Reporter<'a> {
    speller: Speller,
    /// The argument names of each run of tools.
    listings: HashMap<Vec<*const Tool>, Vec<&'a str>>,
}

impl<'a> Reporter<'a> {
    fn report(
        &mut self,
        context: &mut Context<'_>,
        span: Span,
        message: String,
        argument: &Attribute,
        tools: &[&'a Tool],
    ) {
        let key = tools.iter().map(|&it| std::ptr::from_ref(it)).collect();
        let names = self.listings.entry(key).or_insert_with(|| {
            let all = tools.iter().flat_map(|tool| tool.arguments());
            let mut names: Vec<_> = all.filter_map(|it| it.0.strip_prefix("args.")).collect();
            names.sort_unstable();
            names.dedup();
            names
        });
        let written = argument.to_string();
        let key = written.strip_prefix("args.").unwrap_or(&written);
        let help = match self.speller.nearest(key, names.iter().copied()) {
            Some(name) => format!("the nearest is {}", code(&format!("args.{name}"))),
            None if names.is_empty() => "there are no arguments to name: remove it".to_owned(),
            None => "correct the name, or remove it".to_owned(),
        };
        context.warn(span, message, help);
    }
}
