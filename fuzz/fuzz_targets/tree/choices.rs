//! Bytes read as choices that build a crowded policy, and requests that come close to its rules.

use libfuzzer_sys::arbitrary::Unstructured;
use policy_lang::quote;
use serde_json::{Value, json};

use crate::universe::*;

const KEYS: &[&str] = &["a", "b", "c"];

/// Rules for few attributes and operators, so that the tree indexes them.
pub(crate) fn case(input: &[u8]) -> (String, Vec<Value>) {
    // A short input is read again, so that it too can fill a large policy.
    let bytes: Vec<u8> = input.iter().copied().cycle().take(input.len() * 8).collect();
    let mut choices = Choices { bytes: Unstructured::new(&bytes), raw: Vec::new() };
    choices.raw = choices.several(4, Choices::raw_text);
    let kinds: Vec<Kind> = KEYS.iter().map(|_| choices.pick(KINDS)).collect();
    let columns: Vec<_> = KEYS.iter().copied().zip(kinds).take(1 + choices.below(3)).collect();
    let requests = choices.several(4, |choices| choices.request(&columns));
    let default = choices.pick(&["allow", "ask", "deny"]);
    let verdicts = choices.pick::<&[_]>(&[&["allow"], &["deny"], &["allow", "ask", "deny"]]);
    let rules = choices.several(24, |choices| choices.rule(verdicts, &columns));
    (format!("default {default}\nlet set = [args.a, args.b]\n{}", rules.join("\n")), requests)
}

struct Choices<'b> {
    bytes: Unstructured<'b>,
    /// The fuzzer's own strings, which both rules and requests draw on.
    raw: Vec<String>,
}

impl Choices<'_> {
    fn below(&mut self, count: usize) -> usize {
        self.bytes.choose_index(count).unwrap_or(0)
    }

    fn rarely(&mut self) -> bool {
        self.below(8) == 7
    }

    fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())]
    }

    fn several<T>(&mut self, most: usize, mut each: impl FnMut(&mut Self) -> T) -> Vec<T> {
        (0..=self.below(most)).map(|_| each(self)).collect()
    }

    fn raw_text(&mut self) -> String {
        let length = self.below(40);
        let bytes = self.bytes.bytes(length).unwrap_or_default();
        // Most fast paths are for ASCII, which random bytes seldom are.
        String::from_utf8(bytes.to_vec())
            .unwrap_or_else(|_| bytes.iter().map(|byte| char::from(byte & 0x7f)).collect())
    }

    /// A word from one of the lists, or a raw string.
    fn word(&mut self, lists: &[&[&str]]) -> String {
        match lists.get(self.below(lists.len() + 1)) {
            Some(list) => self.pick(list).to_owned(),
            None => {
                let at = self.below(self.raw.len());
                self.raw[at].clone()
            }
        }
    }

    fn words(&mut self, lists: &[&[&str]], separator: &str) -> String {
        self.several(3, |choices| choices.word(lists)).join(separator)
    }

    fn rule(&mut self, verdicts: &[&str], columns: &[(&str, Kind)]) -> String {
        let verdict = self.pick(verdicts);
        let action = if self.rarely() { self.pick(ACTION_PATTERNS) } else { "fs.read" };
        let mut rule = format!("{verdict} {action} where {}", self.condition(columns));
        if self.rarely() {
            rule += &format!(" unless {}", self.condition(columns));
        }
        match verdict {
            "ask" if self.below(2) == 0 => rule += " if allowed",
            "deny" if self.below(2) == 0 => rule += " if unsure ask",
            _ => {}
        }
        if verdict == "ask" {
            rule += &format!(" via team{}", self.below(8));
        }
        rule
    }

    fn condition(&mut self, columns: &[(&str, Kind)]) -> String {
        let parts = self.several(columns.len(), |choices| {
            let test = choices.test(columns);
            match choices.below(16) {
                14 => format!("({test} or {})", choices.test(columns)),
                15 => format!("not {test}"),
                _ => test,
            }
        });
        parts.join(" and ")
    }

    fn test(&mut self, columns: &[(&str, Kind)]) -> String {
        let (key, kind) = self.pick(columns);
        let target = match self.below(16) {
            13 => "$set".to_owned(),
            14 if kind == Kind::Prose => "args.*".to_owned(),
            15 => return format!("count args.{key} > {}", self.below(4)),
            _ => format!("args.{key}"),
        };
        if kind == Kind::Number && self.below(2) == 0 {
            let order = self.pick(&["<", "<=", ">", ">="]);
            return format!("{}{target} {order} {}", self.quantifier(), self.pick(NUMBERS));
        }
        let operator = match kind {
            Kind::Word | Kind::Number | Kind::Flag => "in",
            Kind::Prose => self.pick(&["like", "matches"]),
            Kind::Path => "under",
            Kind::Host => "at",
        };
        let most = if self.rarely() { 20 } else { 1 };
        let mut items = self.several(most, |choices| choices.operand(kind, operator));
        let valid = |item: &String| {
            policy_lang::parse("", &format!("allow a where user {operator} [{item}]")).is_ok()
        };
        items.retain(|item| operator == "in" || valid(item));
        let not = if self.rarely() { "not " } else { "" };
        let is_text = kind == Kind::Word || operator == "like";
        if self.rarely() && (is_text || kind == Kind::Path) {
            items.push(format!("$\"{}{{user}}\"", self.pick(&["/", "/srv/*", "**/a"])));
        }
        let case = if is_text && self.below(4) == 0 { " ignoring case" } else { "" };
        format!("{}{target} {not}{operator} [{}]{case}", self.quantifier(), items.join(", "))
    }

    fn quantifier(&mut self) -> &'static str {
        if self.rarely() { self.pick(&["any ", "all "]) } else { "" }
    }

    fn operand(&mut self, kind: Kind, operator: &str) -> String {
        quote(&match kind {
            Kind::Number => return self.pick(NUMBERS).to_owned(),
            Kind::Flag => return self.pick(&["true", "false"]).to_owned(),
            Kind::Word => self.word(&[WORDS]),
            Kind::Prose if operator == "like" => self.words(&[LIKES, &["*"]], ""),
            Kind::Prose => self.words(&[REGEXES], ""),
            Kind::Path => self.pick(PATTERN_STARTS).to_owned() + &self.words(&[PATTERN_NAMES], "/"),
            Kind::Host => self.word(&[HOST_PATTERNS, HOST_PATTERNS]),
        })
    }

    fn request(&mut self, columns: &[(&str, Kind)]) -> Value {
        let action = if self.rarely() { self.word(&[ACTIONS]) } else { "fs.read".to_owned() };
        let mut request = json!({ "action": action });
        for root in ["cwd", "home"] {
            if !self.rarely() {
                request[root] = self.word(&[DIRECTORIES, DIRECTORIES, ODD_DIRECTORIES]).into();
            }
        }
        request["user"] = self.word(&[WORDS, PATH_NAMES]).into();
        for &(key, kind) in columns {
            request["args"][key] = self.value(kind);
        }
        request
    }

    fn value(&mut self, kind: Kind) -> Value {
        match self.below(16) {
            12 => Value::Null,
            13 => json!([]),
            14 | 15 => self.several(6, |choices| choices.leaf(kind)).into(),
            _ => self.leaf(kind),
        }
    }

    fn leaf(&mut self, kind: Kind) -> Value {
        match if self.rarely() { self.pick(KINDS) } else { kind } {
            Kind::Word => self.word(&[WORDS]).into(),
            Kind::Number => self.pick(NUMBERS).parse().unwrap(),
            Kind::Flag => self.pick(&[true, false]).into(),
            Kind::Prose => self.words(&[PROSE, PROSE], "").into(),
            Kind::Path => {
                let start = self.word(&[PATH_STARTS, PATH_STARTS, ODD_PATHS]);
                (start + &self.words(&[PATH_NAMES, PATH_NAMES, ODD_PATH_NAMES], "/")).into()
            }
            Kind::Host => {
                let start = self.word(&[&["https://", "ana@", ""], ODD_HOST_STARTS]);
                let host = self.word(&[HOSTS, HOSTS, ODD_HOSTS]);
                (start + &host + &self.word(&[&[""], ODD_HOST_ENDS])).into()
            }
        }
    }
}
