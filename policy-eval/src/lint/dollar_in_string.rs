//! `dollar-in-string`: nothing is expanded in a plain string, so `"$user/*"` matches a dollar sign.

use std::ops::Range;

use foldhash::HashSet;
use policy_lang::tree::StatementKind;
use policy_lang::{Fix, is_attribute, quote};

use super::{Context, Lint};
use crate::wording::{code, short};

pub(super) const LINT: Lint = Lint {
    name: "dollar-in-string",
    summary: "A plain string holds what looks like a `$name` or a placeholder.",
    check,
};

/// Longer names are not looked for, which keeps the search linear.
const LONGEST_NAME: usize = 128;

fn check(context: &mut Context<'_>) {
    let document = &context.layer.document;
    let lets = document.statements.iter().filter_map(|statement| match &statement.kind {
        StatementKind::Let(definition) => Some(definition.name.value.as_str()),
        _ => None,
    });
    let lets: HashSet<_> = lets.collect();
    let mut seen = HashSet::default();
    for string in document.strings_with_sigils.iter().filter(|it| seen.insert(it.span)) {
        let text = string.value.as_str();
        let found = names(text, |name| lets.contains(name) || is_attribute(name));
        let Some((place, name)) = found.first() else { continue };
        let is_placeholder =
            |name: &str| !lets.contains(name) && !name.starts_with("args.") && name != "roles";
        let replacement = match found.as_slice() {
            [(whole, name)] if whole.len() == text.len() && lets.contains(name) => {
                Some(format!("${name}"))
            }
            all if all.iter().all(|(_, name)| is_placeholder(name)) => Some(template(text, all)),
            _ => None,
        };
        let written = code(text.get(place.clone()).unwrap_or_default());
        let message = format!("{written} is only text here: nothing is expanded in a plain string");
        let help = match &replacement {
            Some(replacement) => format!("write {}", code(replacement)),
            None => format!("write `${}` outside the quotes, or the value itself", short(name)),
        };
        let fix = replacement.map(|replacement| Fix {
            title: format!("Write {}", code(&replacement)),
            span: string.span,
            replacement,
        });
        context.warn_with_fix(string.span, message, help, fix);
    }
}

/// Each `$name`, `${name}` and `{name}` of a name that `exists`, with its place.
fn names(text: &str, exists: impl Fn(&str) -> bool) -> Vec<(Range<usize>, &str)> {
    let mut found: Vec<(Range<usize>, &str)> = Vec::new();
    for (start, _) in text.match_indices(['$', '{']) {
        let rest = text.get(start..).unwrap_or_default();
        let bare = rest.strip_prefix('$').unwrap_or(rest);
        let inner = bare.strip_prefix('{').unwrap_or(bare);
        let in_name = |c: &char| c.is_alphanumeric() || matches!(c, '_' | '-' | '.');
        let length = inner.chars().take_while(in_name).take(LONGEST_NAME).map(char::len_utf8).sum();
        let (word, after) = inner.split_at_checked(length).unwrap_or_default();
        let name = if inner.len() < bare.len() {
            Some(word).filter(|word| after.starts_with('}') && exists(word))
        } else {
            // In `$user.txt` and `$user-notes`, the name ends early.
            let shorter = word.rmatch_indices(['.', '-']).filter_map(|(end, _)| word.get(..end));
            std::iter::once(word).chain(shorter).find(|name| exists(name))
        };
        if let Some(name) = name.filter(|_| found.last().is_none_or(|(last, _)| last.end <= start))
        {
            let signs = rest.len() - inner.len() + usize::from(inner.len() < bare.len());
            found.push((start..start + signs + name.len(), name));
        }
    }
    found
}

fn template(text: &str, names: &[(Range<usize>, &str)]) -> String {
    let literal =
        |part: Option<&str>| part.unwrap_or_default().replace('{', "{{").replace('}', "}}");
    let (mut template, mut done) = (String::new(), 0);
    for (place, name) in names {
        template += &format!("{}{{{name}}}", literal(text.get(done..place.start)));
        done = place.end;
    }
    format!("${}", quote(&(template + &literal(text.get(done..)))))
}
