//! A starter policy: what was used, and no more.

use std::fmt::{self, Display, Formatter};

use policy_eval::{Verdict, printable, quote};
use policy_guard::{ActionSummary, Inventory};

use crate::report::words::usage;
use crate::words::{count, number};

const RESERVED: [&str; 8] = ["and", "or", "not", "where", "unless", "except", "via", "because"];
/// The MCP methods that have an action beside a server's tools, and what a rule on each covers.
const METHODS: [(&str, &str); 2] = [("resources/read", "resource"), ("prompts/get", "prompt")];
const MOST_ARGUMENTS: usize = 8;
const MOST_RULES: usize = 3;

/// Displays as the text of the policy.
pub(crate) struct Suggestion<'a> {
    inventory: &'a Inventory,
    read_only: Vec<&'a ActionSummary>,
    others: Vec<&'a ActionSummary>,
    gaps: Vec<String>,
}

impl<'a> Suggestion<'a> {
    pub(crate) fn new(inventory: &'a Inventory) -> Self {
        let (mut read_only, mut others, mut gaps) = (Vec::new(), Vec::new(), Vec::new());
        // A name that was only ever refused as invalid may be the model's invention.
        for action in inventory.actions().iter().filter(|it| it.undecided() < it.calls()) {
            match obstacle(action) {
                Some(why) => {
                    let calls = count(action.calls(), "observed call");
                    gaps.push(format!("{calls} of {}: {why}", quote(action.action())));
                }
                None if action.read_only() => read_only.push(action),
                None => others.push(action),
            }
        }
        if let cut @ 1.. = inventory.cut().calls() {
            let calls = count(cut, "observed call");
            gaps.push(format!("up to {calls} of actions that were cut from the full inventory"));
        }
        Self { inventory, read_only, others, gaps }
    }

    /// The observed calls that stay denied, since a rule for them would grant more than was seen.
    pub(crate) fn gaps(&self) -> &[String] {
        &self.gaps
    }
}

impl Display for Suggestion<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let calls = count(self.inventory.calls(), "recorded call");
        comment(
            f,
            format_args!("Suggested by gavel from {calls}. Read it before you enforce it:"),
        )?;
        comment(f, "read-only is the server's own claim, and no rule here checks an argument.")?;
        writeln!(f, "\ndefault deny")?;
        list(f, "WARNING: this policy denies", self.gaps.iter())?;
        rules(f, "Used and read-only", Verdict::Allow, &self.read_only)?;
        rules(f, "Used and may write: a person approves each call", Verdict::Ask, &self.others)?;
        let unused = self.inventory.never_called().iter().map(|action| spell(action));
        list(f, "Listed but never called, and so denied", unused)
    }
}

/// Why no rule can name exactly this action.
fn obstacle(action: &ActionSummary) -> Option<&'static str> {
    let name = action.action();
    if action.name_shortened() {
        Some("only the start of its name was kept")
    } else if name.is_empty() {
        Some("no rule can name an empty action")
    } else if name.contains('*') {
        Some("in a rule, its `*` would match other actions too")
    } else {
        None
    }
}

fn method_subject(action: &str) -> Option<&'static str> {
    let (_server, name) = action.split_once('.')?;
    METHODS.into_iter().find_map(|(method, subject)| (method == name).then_some(subject))
}

fn rules(
    f: &mut Formatter<'_>,
    title: &str,
    verdict: Verdict,
    actions: &[&ActionSummary],
) -> fmt::Result {
    if !actions.is_empty() {
        writeln!(f, "\n# --- {title} ---")?;
    }
    actions.iter().try_for_each(|action| {
        writeln!(f)?;
        evidence(f, action)?;
        writeln!(f, "{verdict} {}", spell(action.action()))
    })
}

/// Numeric ranges are left out: a policy gets committed and shared.
fn evidence(f: &mut Formatter<'_>, action: &ActionSummary) -> fmt::Result {
    comment(f, usage(action))?;
    let arguments = action.arguments().iter().filter(|it| it.types() != ["object"]);
    let paths: Vec<_> = arguments.map(|argument| argument.path()).collect();
    match paths.split_at_checked(MOST_ARGUMENTS) {
        Some((first, rest @ [_, ..])) => {
            comment(f, format_args!("with {} and {} more", first.join(", "), rest.len()))?;
        }
        _ if paths.is_empty() => {}
        _ => comment(f, format_args!("with {}", paths.join(", ")))?,
    }
    for rule in action.rules().iter().take(MOST_RULES) {
        let (calls, file, line) = (number(rule.calls()), rule.file(), rule.line());
        comment(f, format_args!("{calls} decided by {file}:{line}: {}", rule.text()))?;
    }
    match method_subject(action.action()) {
        Some(subject) => {
            comment(f, format_args!("covers every {subject}; narrow it with `where resource ...`"))
        }
        None => Ok(()),
    }
}

fn list(
    f: &mut Formatter<'_>,
    title: &str,
    mut items: impl ExactSizeIterator<Item: Display>,
) -> fmt::Result {
    if items.len() > 0 {
        writeln!(f, "\n# {title}:")?;
    }
    items.try_for_each(|item| comment(f, format_args!("  {item}")))
}

/// One line, whatever the text holds.
fn comment(f: &mut Formatter<'_>, text: impl Display) -> fmt::Result {
    writeln!(f, "# {}", printable(&text.to_string()))
}

/// The action as a policy reads it back, with quotes unless it is plainly a word.
fn spell(action: &str) -> String {
    let is_word = action.starts_with(|c: char| c.is_ascii_alphabetic())
        && action.chars().all(|c| c.is_ascii_alphanumeric() || "_-.:/".contains(c));
    let is_reserved = RESERVED.iter().any(|word| word.eq_ignore_ascii_case(action));
    if is_word && !is_reserved { action.to_owned() } else { quote(action) }
}
