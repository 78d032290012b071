//! `impossible-value`: a value after `=` or `in` is one that the tool's schema rules out.
//!
//! A `let` list may serve several tools, so an item of it need suit only one of its uses.

use foldhash::{HashMap, HashSet};
use policy_lang::tree::{Literal, Span, Test};

use super::subject::{Role, Subject};
use super::{Context, Lint};
use crate::catalog::{Found, Kinds, Values};
use crate::walk;
use crate::wording::{self, Speller};

pub(super) const LINT: Lint = Lint {
    name: "impossible-value",
    summary: "A value is outside those that the argument's schema lists.",
    check,
};

/// A test, and what its argument can be.
struct Use<'a> {
    subject: &'a Subject<'a>,
    test: &'a Test,
    span: Span,
    values: &'a Values,
}

fn check(context: &mut Context<'_>) {
    let mut uses_of_name = HashMap::<_, usize>::default();
    for name in walk::all_tests(&context.layer.document).filter_map(|it| it.binding.as_ref()) {
        *uses_of_name.entry(name).or_default() += 1;
    }
    let mut speller = Speller::new();
    for uses in by_operand(context.subjects) {
        let Some(first) = uses.first() else { continue };
        let written = first.test.check.literals();
        let distinct: HashSet<_> = written.iter().collect();
        let kinds = written.iter().map(Kinds::of).fold(Kinds::NONE, Kinds::with);
        let suits_none = |it: &&Use<'_>| {
            !it.values.free.meets(kinds) && !it.values.listed.iter().any(|it| distinct.contains(it))
        };
        let mut faults: Vec<_> = uses.iter().filter(suits_none).map(|it| (it, written)).collect();
        let name = first.test.binding.as_ref();
        // A named condition, and a list made of lists, may serve other tools too.
        let is_shared = first.span != first.test.operand || first.test.spliced.is_some();
        let is_every_use =
            name.map_or(!is_shared, |name| uses_of_name.get(name) == Some(&uses.len()));
        let strays: Vec<_>;
        if faults.is_empty() && is_every_use {
            let anywhere = uses.iter().map(|it| it.values.clone()).fold(Values::none(), Values::or);
            strays = written.iter().filter(|it| !anywhere.admits(it)).cloned().collect();
            faults.extend((!strays.is_empty()).then_some((first, strays.as_slice())));
        }
        for (fault, impossible) in faults {
            let message = format!(
                "{} is never {} in {}",
                wording::code(&fault.test.target.value.to_string()),
                wording::list(impossible.iter().map(wording::literal), "or"),
                fault.subject.tool_names()
            );
            context.warn(fault.span, message, help(fault.values, impossible, &mut speller));
        }
    }
}

/// The uses of each `let` together, and each other test alone. A value of another type is left
/// to `type-mismatch`.
fn by_operand<'a>(subjects: &'a [Subject<'a>]) -> Vec<Vec<Use<'a>>> {
    let (mut alone, mut named) = (Vec::new(), HashMap::<_, Vec<_>>::default());
    for subject in subjects {
        for mention in &subject.mentions {
            if let (Role::Tested(used), Found::Taken(values)) = (mention.role, &mention.found)
                && let test = used.test
                && !(test.ignores_case || test.target.value.tested().is_empty())
                && let Some(value) = test.check.literals().first()
                && values.kinds().meets(Kinds::comparable(value))
            {
                let found = Use { subject, test, span: used.place(test.operand), values };
                match &test.binding {
                    Some(name) => named.entry(name).or_default().push(found),
                    None => alone.push(vec![found]),
                }
            }
        }
    }
    alone.extend(named.into_values());
    alone
}

fn help(values: &Values, impossible: &[Literal], speller: &mut Speller) -> String {
    fn text(value: &Literal) -> Option<&str> {
        if let Literal::String(text) = value { Some(text) } else { None }
    }
    if values.listed.is_empty() {
        return "write a whole number".to_owned();
    }
    let choices = values.choices();
    let meant = impossible.first().and_then(text);
    match meant.and_then(|it| speller.nearest(it, values.listed.iter().filter_map(text))) {
        Some(nearest) if values.listed.len() > 1 => {
            format!(
                "write {choices}; the nearest is {}",
                wording::literal(&Literal::String(nearest.into()))
            )
        }
        _ => format!("write {choices}"),
    }
}
