//! A suggestion as its rules are gathered.

use std::collections::BTreeMap;

use policy_eval::Verdict;
use policy_eval::kinds::{SECRETS, SETTINGS};

use super::text::Text;

#[derive(Default)]
pub(super) struct Draft {
    pub(super) reading: Text,
    pub(super) writing: Text,
    pub(super) fetching: Text,
    pub(super) steps: Text,
    expectations: Text,
    /// Each set of several arguments, in the order of their names.
    sets: Vec<Vec<String>>,
    /// By the argument or set that holds their paths, the actions that may not touch a secret.
    pub(super) bans: BTreeMap<String, Vec<String>>,
    /// Likewise, those that may write inside `cwd`.
    pub(super) writers: BTreeMap<String, Vec<String>>,
    /// The observed calls that the policy would stop, each as the object of "denies".
    pub(super) denials: Vec<String>,
    /// No more of the observed calls than this would prompt.
    pub(super) prompts: u64,
    /// Whether what is stored leaves open if some of those would.
    pub(super) is_bound: bool,
}

impl Draft {
    /// What a condition calls these arguments.
    pub(super) fn target(&mut self, arguments: &[String]) -> String {
        if let [only] = arguments {
            return only.clone();
        }
        let known = self.sets.iter().position(|set| set == arguments);
        let place = known.unwrap_or(self.sets.len());
        self.sets.extend(known.is_none().then(|| arguments.to_vec()));
        format!("${}", set_name(place))
    }

    pub(super) fn will_prompt(&mut self, calls: u64) {
        self.prompts = self.prompts.saturating_add(calls);
    }

    pub(super) fn may_prompt(&mut self, calls: u64) {
        self.will_prompt(calls);
        self.is_bound |= calls > 0;
    }

    /// A test of a call in the project `/app`. `given` are its further attributes.
    pub(super) fn expect(&mut self, verdict: Verdict, action: &str, given: &str) {
        let with = if given.is_empty() { "" } else { " with cwd = \"/app\", " };
        self.expectations.line(format_args!("expect {verdict} {action}{with}{given}"));
    }

    pub(super) fn write(&self, text: &mut Text) {
        if !self.sets.is_empty() {
            text.line("\n# The arguments that held paths.");
        }
        for (place, set) in self.sets.iter().enumerate() {
            text.line(format_args!("let {} = [{}]", set_name(place), set.join(", ")));
        }
        text.section("Used and read-only", &self.reading);
        text.section("Used and may write", &self.writing);
        text.section("Used with URLs: a person approves each call", &self.fetching);
        text.section("Shell lines and an agent's own tools, step by step", &self.steps);

        let ban = "if unsure ask because \"it holds secrets\"";
        text.section("Well-known secrets", &guard("deny", &self.bans, "secrets", &SECRETS, ban));
        let check = "if allowed because \"git runs it, or it says what the agent may do\"";
        let checks = guard("ask", &self.writers, "settings", &SETTINGS, check);
        text.section("Settings inside the project", &checks);
        text.section("Tests, which `gavel test` runs", &self.expectations);
    }
}

fn set_name(place: usize) -> String {
    if place == 0 { "paths".to_owned() } else { format!("paths_{}", place + 1) }
}

fn guard(
    verdict: &str,
    targets: &BTreeMap<String, Vec<String>>,
    name: &str,
    patterns: &[&str],
    ending: &str,
) -> Text {
    let mut text = Text::default();
    if !targets.is_empty() {
        text.define(name, patterns);
    }
    for (target, actions) in targets {
        let actions = actions.chunks(3).map(|line| line.join(", "));
        text.line(format_args!("{verdict} {}", Vec::from_iter(actions).join(",\n    ")));
        text.line(format_args!("    where any {target} under ${name}\n    {ending}"));
    }
    text
}
