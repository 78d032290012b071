//! The pieces of a policy's text.

use std::fmt::Display;

use policy_eval::{printable, quote};
use policy_guard::ActionSummary;

use crate::report::kinds::describe;
use crate::report::words::usage;
use crate::words::{count, number};

const RESERVED: [&str; 8] = ["and", "or", "not", "where", "unless", "except", "via", "because"];
/// The MCP methods that have an action beside a server's tools, and what a rule on each covers.
const METHODS: [(&str, &str); 2] = [("resources/read", "resource"), ("prompts/get", "prompt")];
const MOST_ARGUMENTS: usize = 8;
const MOST_RULES: usize = 3;
const LINE_WIDTH: usize = 96;

/// A policy, or a part of one.
#[derive(Default)]
pub(super) struct Text(pub(super) String);

impl Text {
    /// Whatever it holds of a user's text must be quoted.
    pub(super) fn line(&mut self, line: impl Display) {
        self.0.extend([&line.to_string(), "\n"]);
    }

    /// One line, whatever the text holds.
    pub(super) fn comment(&mut self, text: impl Display) {
        self.line(format_args!("# {}", printable(&text.to_string())));
    }

    pub(super) fn paragraph(&mut self, text: &str) {
        textwrap::wrap(text, LINE_WIDTH).into_iter().for_each(|line| self.comment(line));
    }

    pub(super) fn section(&mut self, title: &str, body: &Self) {
        if !body.0.is_empty() {
            self.line(format_args!("\n# --- {title} ---\n"));
            self.line(body.0.trim());
        }
    }

    pub(super) fn list(&mut self, title: &str, items: &[impl Display]) {
        if !items.is_empty() {
            self.line(format_args!("\n# {title}:"));
        }
        items.iter().for_each(|item| self.comment(format_args!("  {item}")));
    }

    /// Names a list of strings.
    pub(super) fn define(&mut self, name: &str, items: &[&str]) {
        self.line(format_args!("let {name} = ["));
        let mut line = String::new();
        for item in items.iter().map(|item| quote(item)) {
            if line.len() + item.len() > LINE_WIDTH - 4 {
                self.line(format_args!("   {}", std::mem::take(&mut line)));
            }
            line.extend([" ", &item, ","]);
        }
        self.line(format_args!("   {line}\n]"));
    }

    /// Numeric ranges are left out: a policy gets committed and shared.
    pub(super) fn evidence(&mut self, action: &ActionSummary) {
        let arguments = action.arguments().iter().filter(|it| it.types() != ["object"]);
        let told = arguments.map(|argument| match describe(argument.kinds()) {
            kinds if kinds.is_empty() => argument.path().to_owned(),
            kinds => format!("{} ({kinds})", argument.path()),
        });
        let told: Vec<_> = told.collect();
        self.comment(usage(action));
        match told.split_at_checked(MOST_ARGUMENTS) {
            Some((first, rest @ [_, ..])) => {
                self.comment(format_args!("with {} and {} more", first.join(", "), rest.len()));
            }
            _ if told.is_empty() => {}
            _ => self.comment(format_args!("with {}", told.join(", "))),
        }
        if let old @ 1.. = action.calls_without_kinds() {
            let calls = count(old, "call");
            self.comment(format_args!("no kinds of value were kept for {calls}"));
        }
        for rule in action.rules().iter().take(MOST_RULES) {
            let (calls, file, line) = (number(rule.calls()), rule.file(), rule.line());
            self.comment(format_args!("{calls} decided by {file}:{line}: {}", rule.text()));
        }
        if let Some(subject) = method_subject(action.action()) {
            self.comment(format_args!(
                "covers every {subject}; narrow it with `where resource ...`"
            ));
        }
    }
}

fn method_subject(action: &str) -> Option<&'static str> {
    let (_server, name) = action.split_once('.')?;
    METHODS.into_iter().find_map(|(method, subject)| (method == name).then_some(subject))
}

/// The action as a policy reads it back, with quotes unless it is plainly a word.
pub(super) fn spell(action: &str) -> String {
    let is_word = action.starts_with(|c: char| c.is_ascii_alphabetic())
        && action.chars().all(|c| c.is_ascii_alphanumeric() || "_-.:/".contains(c));
    let is_reserved = RESERVED.iter().any(|word| word.eq_ignore_ascii_case(action));
    if is_word && !is_reserved { action.to_owned() } else { quote(action) }
}
