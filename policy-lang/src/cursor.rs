//! What may be typed at a place in a file, which is usually unfinished there.

use crate::check::attribute::TOOL_HINTS;
use crate::syntax::{KEYWORDS, Node, Syntax, code_tokens, is_keyword, split, tokens};
use crate::text::{is_line_end, is_space, is_word_char, string_length, tail};
use crate::tree::Operator;
use crate::{Root, printable, quote};

const RULE_CLAUSES: &[&str] = &["except", "where", "unless", "if", "via", "because"];
const LIMIT_CLAUSES: &[&str] =
    &["except", "where", "unless", "to", "of", "per", "by", "else", "because"];

/// What an editor can offer at one place.
#[derive(Debug, Default)]
pub struct Cursor<'a> {
    /// The part of the word there that is already typed.
    pub typed: &'a str,
    /// The keywords that may come.
    pub keywords: Vec<&'static str>,
    /// Whether an action may come.
    pub takes_action: bool,
    /// Whether an attribute may come.
    pub takes_attribute: bool,
    /// Whether an attribute may come after a `$`.
    pub takes_reference: bool,
    /// The statement's action patterns, without those after `except`.
    pub actions: Vec<&'a str>,
    /// The names of the file's `let`s, if a `$name` may come.
    pub names: Vec<&'a str>,
}

#[derive(Clone, Copy, PartialEq)]
enum Due {
    Statement,
    Verdict,
    Action,
    Term,
    Attribute,
    Operator,
    Value,
    Period,
    /// What follows `if`.
    Proviso,
    /// What follows `ignoring`.
    Case,
    /// A name, a number or a reason: nothing that can be offered.
    Text,
    /// The clause is whole, and may go on or give way to another.
    More,
}

impl<'a> Cursor<'a> {
    /// Every attribute. Those that need a key end in their dot.
    pub fn attributes() -> impl Iterator<Item = String> {
        Root::ALL.into_iter().flat_map(|root| match root {
            Root::Args | Root::Claims | Root::Context => vec![format!("{}.", root.name())],
            Root::Tool => TOOL_HINTS.map(|hint| format!("tool.{hint}")).to_vec(),
            _ => vec![root.name().to_owned()],
        })
    }

    /// An action as a policy spells it: bare if it reads back so, else quoted.
    pub fn spell_action(action: &str) -> String {
        let is_bare = Node::parse(Syntax::pattern, action, 0)
            .is_ok_and(|node| node.text() == action)
            && printable(action) == action
            && !action.starts_with("//")
            && !is_keyword(action);
        if is_bare { action.to_owned() } else { quote(action) }
    }

    /// Looks at a byte offset. Inside a comment or a string there is nothing to offer.
    pub fn at(text: &'a str, offset: usize) -> Self {
        let before = text.get(..offset).unwrap_or_default();
        let before = before.strip_prefix('\u{FEFF}').unwrap_or(before);
        let head = before.trim_end_matches(is_word_char);
        let head = head.strip_suffix('$').unwrap_or(head);
        let line = head.rsplit(is_line_end).next().unwrap_or_default();
        let is_open =
            |token: &str| token.starts_with(['"', '\'']) && string_length(token).is_none();
        if tokens(line).any(|token| token.starts_with('#') || is_open(token)) {
            return Self::default();
        }
        let mut cursor = Self { typed: tail(before, head.len()), ..Self::default() };
        let statement = split(head).ok().and_then(|mut chunks| chunks.pop());
        let mut walk = Walk { due: Due::Statement, kind: "", clause: "", lists: 0 };
        for token in code_tokens(statement.map_or("", |chunk| chunk.text)) {
            if walk.due == Due::Action && walk.clause != "except" {
                cursor.actions.push(token.trim_matches(['"', '\'']));
            }
            walk.step(token);
        }
        let lets = lets(text.strip_prefix('\u{FEFF}').unwrap_or(text));
        let named = lets.iter().filter(|(name, _)| {
            cursor.actions.iter().any(|action| action.strip_prefix('$') == Some(name))
        });
        let items = named.flat_map(|(_, statement)| code_tokens(statement).skip(3));
        let items: Vec<_> = items.map(|item| item.trim_matches(['"', '\''])).collect();
        cursor.actions.extend(items);
        cursor.keywords = walk.keywords();
        if walk.due == Due::More && walk.lists == 0 && line.chars().all(is_space) {
            cursor.keywords.extend(KEYWORDS);
        }
        cursor.takes_action = walk.due == Due::Action;
        cursor.takes_attribute = matches!(walk.due, Due::Term | Due::Attribute);
        cursor.takes_reference = walk.due == Due::Value && walk.lists == 0 && walk.in_condition();
        let takes_name = match walk.due {
            Due::Action => walk.kind != "expect",
            Due::Attribute => !matches!(walk.clause, "of" | "by"),
            due => matches!(due, Due::Term | Due::Value),
        };
        if takes_name {
            cursor.names = lets.into_iter().map(|(name, _)| name).collect();
        }
        cursor
    }
}

/// Follows a statement token by token, forgiving what the grammar would not.
struct Walk {
    due: Due,
    kind: &'static str,
    clause: &'static str,
    lists: usize,
}

impl Walk {
    fn step(&mut self, token: &str) {
        let among = |words: &[&'static str]| {
            words.iter().copied().find(|word| word.eq_ignore_ascii_case(token))
        };
        self.due = match (self.due, token) {
            (_, "[" | "{") => {
                self.lists += 1;
                Due::Value
            }
            (_, "]" | "}") => {
                self.lists = self.lists.saturating_sub(1);
                Due::More
            }
            _ if self.lists > 0 => Due::Value,
            (Due::Statement, _) if is_keyword(token) => {
                self.kind = among(&KEYWORDS).unwrap_or_default();
                match self.kind {
                    "default" | "expect" => Due::Verdict,
                    "let" => Due::Text,
                    _ => Due::Action,
                }
            }
            (_, "=" | "!" | "<" | ">") => Due::Value,
            (Due::Value, "$") => Due::Value,
            (Due::Value, "(") if self.kind == "let" => self.enter("where"),
            (Due::Verdict, _) if self.kind == "expect" => Due::Action,
            (Due::Term, "(") => Due::Term,
            (Due::Term, _) if among(&["not", "any", "all", "count"]).is_some() => Due::Term,
            (Due::Term, _) if among(&["has"]).is_some() => Due::Attribute,
            (Due::Term, _) if among(&["runs"]).is_some() => Due::Value,
            (Due::Term, _) => Due::Operator,
            (Due::Operator, _) if Operator::read(token).is_some() => Due::Value,
            (Due::Operator, _) if among(&["not"]).is_some() => Due::Operator,
            (Due::Operator, _) if token.starts_with(['"', '\'', '.']) => Due::Operator,
            // What stood before was a named condition.
            (Due::Operator, _) => {
                self.due = Due::More;
                return self.step(token);
            }
            (Due::Proviso, _) if among(&["unsure"]).is_some() => Due::Verdict,
            (Due::More, _) if among(&["ignoring"]).is_some() => Due::Case,
            (Due::More, ",") if self.clause == "via" => Due::Text,
            (Due::More, ",") if matches!(self.clause, "by" | "with") => Due::Attribute,
            (Due::More, ",") => Due::Action,
            (Due::More, _) if among(&["and", "or"]).is_some() => Due::Term,
            (Due::More, _) => among(self.clauses()).map_or(Due::More, |clause| self.enter(clause)),
            _ => Due::More,
        };
    }

    fn enter(&mut self, clause: &'static str) -> Due {
        self.clause = clause;
        match clause {
            "except" | "for" => Due::Action,
            "where" | "unless" => Due::Term,
            "of" | "by" | "with" => Due::Attribute,
            "else" => Due::Verdict,
            "per" => Due::Period,
            "if" => Due::Proviso,
            _ => Due::Text,
        }
    }

    fn in_condition(&self) -> bool {
        matches!(self.clause, "where" | "unless")
    }

    fn clauses(&self) -> &'static [&'static str] {
        match self.kind {
            "default" => &["for"],
            "expect" => &["with", "via"],
            "limit" => LIMIT_CLAUSES,
            "let" => &[],
            _ => RULE_CLAUSES,
        }
    }

    fn keywords(&self) -> Vec<&'static str> {
        match self.due {
            Due::Statement => KEYWORDS.to_vec(),
            Due::Verdict if self.kind == "limit" => vec!["ask", "deny"],
            Due::Verdict if self.kind == "deny" => vec!["ask"],
            Due::Verdict => vec!["allow", "ask", "deny"],
            Due::Term => vec!["not", "has", "any", "all", "count", "runs"],
            Due::Attribute if self.clause == "by" => vec!["action"],
            Due::Operator => Operator::words().chain(["not"]).collect(),
            Due::Proviso if self.kind == "ask" => vec!["allowed"],
            Due::Proviso => vec!["unsure"],
            Due::Case => vec!["case"],
            Due::Value => vec!["true", "false"],
            Due::Period => vec!["second", "minute", "hour", "day", "week"],
            Due::Action | Due::Attribute | Due::Text => Vec::new(),
            Due::More => {
                let clauses = self.clauses();
                let past = clauses.iter().position(|clause| *clause == self.clause);
                let later = clauses.iter().skip(past.map_or(0, |index| index + 1));
                let joins: &[_] =
                    if self.in_condition() { &["and", "or", "ignoring"] } else { &[] };
                let allowed = |word: &&str| match *word {
                    "via" => matches!(self.kind, "ask" | "expect"),
                    "if" => self.kind != "allow",
                    _ => true,
                };
                joins.iter().chain(later).copied().filter(allowed).collect()
            }
        }
    }
}

/// The name and the text of each `let`.
fn lets(text: &str) -> Vec<(&str, &str)> {
    let named = |statement| {
        let mut words = code_tokens(statement);
        words.next().filter(|word| word.eq_ignore_ascii_case("let"))?;
        Some((words.next()?, statement))
    };
    split(text).unwrap_or_default().iter().filter_map(|chunk| named(chunk.text)).collect()
}
