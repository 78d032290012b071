//! The rules files of Codex.

use std::collections::HashMap;

use policy_eval::{Verdict, quote};

use super::Invalid;
use super::command::{Allowed, WIDER_BANS, ban_prefixes, is_program};
use super::draft::{Ban, Draft};
use super::starlark::{self, Call, Value};

const MOST_WORDS: usize = 10_000;

/// Each function's parameters, in order.
const FUNCTIONS: [(&str, &[&str]); 3] = [
    ("prefix_rule", &["pattern", "decision", "match", "not_match", "justification"]),
    ("network_rule", &["host", "protocol", "decision", "justification"]),
    ("host_executable", &["name", "paths"]),
];

struct Import {
    draft: Draft,
    allowed: Allowed,
    bans: Vec<String>,
    bans_a_command: bool,
}

pub(crate) fn import(text: &str) -> Result<Draft, Invalid> {
    let calls = starlark::calls(text)?;
    if calls.is_empty() {
        return Err(Invalid { line: 1, cause: "there is no `prefix_rule` to import".to_owned() });
    }
    let mut draft = Draft::new("Codex", Verdict::Ask);
    draft.warn("what no rule covers is asked about, edits too; Codex leaves it to its sandbox");
    let reading = "allow file.read where args.path under \".\"".to_owned();
    draft.section("To allow edits too, add file.write", [reading]);
    let mut import =
        Import { draft, allowed: Allowed::default(), bans: Vec::new(), bans_a_command: false };
    for call in &calls {
        import.add(call).map_err(|cause| Invalid { line: call.line, cause })?;
    }
    let Import { mut draft, allowed, bans, bans_a_command } = import;
    draft.allow_commands(&allowed.conditions(), "\".\"");
    draft.section("The prompt and forbidden rules", bans);
    if bans_a_command {
        draft.warn(WIDER_BANS);
    }
    Ok(draft)
}

impl Import {
    fn add(&mut self, call: &Call<'_>) -> Result<(), String> {
        let arguments = bind(call)?;
        let text = |name: &str| match arguments.get(name) {
            Some(Value::Text(text)) => Ok(Some(text.as_str())),
            Some(Value::List(_)) => Err(format!("`{name}` must be a string")),
            None => Ok(None),
        };
        let rule = format!("the `{}` on line {}", call.function, call.line);
        let verdict = match (text("decision")?, call.function) {
            (None | Some("allow"), _) => Verdict::Allow,
            (Some("prompt"), _) => Verdict::Ask,
            (Some("forbidden"), _) | (Some("deny"), "network_rule") => Verdict::Deny,
            (Some(other), _) => {
                return Err(format!("`{other}` is no decision: write allow, prompt or forbidden"));
            }
        };
        let ban = match (call.function, verdict) {
            ("prefix_rule", _) => self.add_prefixes(&rule, verdict, arguments.get("pattern"))?,
            ("network_rule", Verdict::Ask | Verdict::Deny) => {
                let host = text("host")?.ok_or("`host` is missing")?;
                Some(Ban::when("web.fetch", format!("args.url at {}", quote(host)), true))
            }
            ("network_rule", _) => {
                self.draft.leave_out(&rule, "gavel cannot grant a host for one protocol");
                None
            }
            _ => {
                self.draft.leave_out(&rule, "allow rules match a program only as they spell it");
                None
            }
        };
        if let Some(ban) = ban {
            let reason = text("justification")?.unwrap_or("a rule imported from Codex");
            self.bans.push(self.draft.ban(&rule, verdict, ban, reason));
        }
        Ok(())
    }

    /// Adds an allow rule, or gives the ban.
    fn add_prefixes(
        &mut self,
        rule: &str,
        verdict: Verdict,
        pattern: Option<&&Value>,
    ) -> Result<Option<Ban>, String> {
        let Some(Value::List(pattern)) = pattern else {
            return Err("`pattern` must be a list".to_owned());
        };
        let prefixes = prefixes(pattern)?;
        if verdict != Verdict::Allow {
            self.bans_a_command = true;
            return Ok(Some(match prefixes.iter().any(|it| may_be_own_shell(it)) {
                true => Ban::everything("shell.run"),
                false => ban_prefixes(&prefixes, false),
            }));
        }
        for prefix in prefixes {
            if prefix.first().is_some_and(|it| is_program(it)) && !may_be_own_shell(&prefix) {
                self.allowed.add_prefix(&prefix);
            } else {
                let rule = format!("`{}` in {rule}", prefix.join(" "));
                self.draft.leave_out(&rule, "allow the commands that it runs instead");
            }
        }
        Ok(None)
    }
}

/// A call's arguments, by name.
fn bind<'c>(call: &'c Call<'_>) -> Result<HashMap<&'c str, &'c Value>, String> {
    let function = call.function;
    let Some((_, parameters)) = FUNCTIONS.iter().find(|(name, _)| *name == function) else {
        return Err(format!("`{function}` is not a rule that gavel can import"));
    };
    let mut arguments = HashMap::new();
    for (at, (name, value)) in call.arguments.iter().enumerate() {
        let name = name.or(parameters.get(at).copied()).filter(|it| parameters.contains(it));
        let name = name.ok_or_else(|| format!("`{function}` takes {}", parameters.join(", ")))?;
        if arguments.insert(name, value).is_some() {
            return Err(format!("`{name}` is given twice"));
        }
    }
    Ok(arguments)
}

/// Every choice among a pattern's alternatives.
fn prefixes(pattern: &[Value]) -> Result<Vec<Vec<&str>>, String> {
    let mut prefixes = vec![Vec::new()];
    for token in pattern {
        let choices = match token {
            Value::List(choices) => choices,
            text => std::slice::from_ref(text),
        };
        let words = choices.iter().filter_map(|choice| match choice {
            Value::Text(word) => Some(word.as_str()),
            Value::List(_) => None,
        });
        if prefixes.len().saturating_mul(choices.len()).saturating_mul(pattern.len()) > MOST_WORDS {
            return Err(format!("the pattern expands to more than {MOST_WORDS} words"));
        }
        let longer = |word| prefixes.iter().map(move |it: &Vec<_>| [it, &[word][..]].concat());
        prefixes = words.flat_map(longer).collect();
    }
    match pattern.is_empty() || prefixes.is_empty() {
        true => Err("a pattern and its lists cannot be empty".to_owned()),
        false => Ok(prefixes),
    }
}

/// Codex matches a line that it cannot split as `bash -lc LINE`, but a hook is given just the line.
fn may_be_own_shell(prefix: &[&str]) -> bool {
    let program = prefix.first().and_then(|it| it.rsplit('/').next());
    matches!(program, Some("sh" | "bash" | "zsh"))
        && matches!(prefix.get(1), None | Some(&("-c" | "-lc")))
}
