//! The policy as it is being written, and what could not be carried over exactly.

use std::collections::HashSet;
use std::fmt::Display;

use policy_eval::{Policy, Verdict, printable, quote, tooling};

use crate::error::Error;

const NAME: &str = "the imported policy";

/// The calls that a ban applies to.
pub(super) struct Ban {
    pub(super) actions: String,
    pub(super) condition: Option<String>,
    /// Whether it applies to more than the host's rule did.
    pub(super) is_wider: bool,
}

impl Ban {
    /// For a rule that cannot be expressed at all.
    pub(super) fn everything(actions: &str) -> Self {
        Self { actions: actions.to_owned(), condition: None, is_wider: true }
    }

    pub(super) fn when(actions: &str, condition: String, is_wider: bool) -> Self {
        Self { actions: actions.to_owned(), condition: Some(condition), is_wider }
    }
}

pub(crate) struct Draft {
    host: &'static str,
    lines: Vec<String>,
    warnings: Vec<String>,
    seen: HashSet<String>,
}

impl Draft {
    pub(super) fn new(host: &'static str, default: Verdict) -> Self {
        let lines = vec![format!("default {default}")];
        Self { host, lines, warnings: Vec::new(), seen: HashSet::new() }
    }

    /// Adds statements under a comment, unless there are none.
    pub(super) fn section(&mut self, title: &str, statements: impl IntoIterator<Item = String>) {
        let new: Vec<_> =
            statements.into_iter().filter(|it| self.seen.insert(it.clone())).collect();
        if !new.is_empty() {
            self.lines.push(format!("\n# {title}"));
            self.lines.extend(new);
        }
    }

    pub(super) fn warn(&mut self, message: impl Display) {
        self.warnings.push(message.to_string());
    }

    pub(super) fn leave_out(&mut self, rule: &str, why: &str) {
        self.warn(format_args!("{rule} is left out: {why}"));
    }

    /// The statements for a ban. `rule` names it in a warning.
    pub(super) fn ban(&mut self, rule: &str, verdict: Verdict, ban: Ban, reason: &str) -> String {
        let whole = format!("{verdict} {}", ban.actions);
        let (statement, is_wider) = match ban.condition.map(|it| format!("{whole} where {it}")) {
            Some(statement) if compiles(&statement) => (statement, ban.is_wider),
            Some(_) => (whole.clone(), true),
            None => (whole.clone(), ban.is_wider),
        };
        if is_wider {
            self.warn(format_args!("{rule} is widened to `{statement}`"));
        }
        let because = format!("because {}", quote(reason));
        let bans_every_line =
            statement == whole && ban.actions.split(", ").next() == Some("shell.run");
        if bans_every_line {
            // A line such as `> file` has no `shell.run` step.
            format!("{whole} {because}\n{verdict} file.*, env.set where has command {because}")
        } else {
            format!("{statement} {because}")
        }
    }

    /// Allows the commands that meet one of the conditions, with the steps that they cause.
    pub(super) fn allow_commands(&mut self, conditions: &[String], folders: &str) {
        if conditions.is_empty() {
            return;
        }
        let statements = [
            format!("let allowed = ({})", conditions.join(" or ")),
            "allow shell.run where $allowed".to_owned(),
            "allow web.fetch where has command and $allowed".to_owned(),
            // A redirection has an empty command, and no rule on commands grants its file.
            format!(
                "allow file.write where has command and command != \"\" and $allowed \
                 and args.path under {folders}"
            ),
        ];
        self.section("Allowed commands, the hosts they reach, and the project's files", statements);
    }

    pub(crate) fn warnings(&self) -> &[String] {
        &self.warnings
    }

    pub(crate) fn policy(&self) -> Result<String, Error> {
        let mut text = format!("# Imported from {}'s rules. \".\" is the project.\n", self.host);
        text.extend(self.warnings.iter().map(|it| format!("# WARNING: {}\n", printable(it))));
        text.push('\n');
        text.extend(self.lines.iter().flat_map(|line| [line, "\n"]));
        let text = tooling::format(NAME, &text).map_err(Error::Unformattable)?;
        Policy::compile(NAME, &text)?;
        Ok(text)
    }
}

pub(super) fn compiles(statement: &str) -> bool {
    Policy::compile(NAME, statement).is_ok()
}

/// One string, or a list of the distinct ones.
pub(super) fn strings<T: AsRef<str>>(items: &[T]) -> String {
    let mut seen = HashSet::new();
    let distinct = items.iter().map(T::as_ref).filter(|it| seen.insert(*it));
    match &*distinct.map(quote).collect::<Vec<_>>() {
        [only] => only.clone(),
        all => format!("[{}]", all.join(", ")),
    }
}
