//! Other people's text as HTML, with nothing in it left unseen.

use std::{
    borrow::Cow,
    fmt::{self, Write},
    time::SystemTime,
};

use askama::filters::{Html, HtmlSafe, escape};
use policy_eval::printable;
use serde_json::{Map, Value};

/// More than any script puts on one letter. A taller stack would cover the line above.
const MAX_STACKED_MARKS: usize = 2;

const LONG_BYTES: usize = 1_000;
const LINES_START: &str = r#"<span class="lines">"#;
const LINES_END: &str = "</span></span>";

#[derive(Clone, Copy, PartialEq)]
enum Form {
    Plain,
    /// A JSON string, with its class.
    Quoted(&'static str),
    /// One of several lines, in which a tab is an indent.
    Line,
}

type Digits<'a, 'd> = &'a mut dyn Iterator<Item = &'d str>;

pub(super) struct Markup(String);

impl fmt::Display for Markup {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl HtmlSafe for Markup {}

/// A character that would not show becomes a `<mark>`, which no typed text can be.
pub(super) fn shown(text: impl AsRef<str>) -> Markup {
    let mut html = Markup(String::new());
    html.text(text.as_ref(), Form::Plain);
    html
}

/// In UTC. The script puts it in the reader's own time.
pub(super) fn time(time: SystemTime) -> Markup {
    let exact = humantime::format_rfc3339_seconds(time).to_string();
    let plain = exact.replace('T', " ").replace('Z', " UTC");
    Markup(format!(r#"<time datetime="{exact}">{plain}</time>"#))
}

/// As indented JSON, so that no key or value can pass for another. `digits` are its numbers as
/// they were written, where `args` would print them otherwise.
pub(super) fn arguments<'d>(
    args: &Map<String, Value>,
    mut digits: impl Iterator<Item = &'d str>,
) -> Markup {
    let mut html = Markup(String::new());
    html.object(args, 0, &mut digits);
    html
}

impl Markup {
    /// Each right-to-left word is isolated, or two of them would swap places, as would the numbers
    /// after one.
    fn text(&mut self, text: &str, form: Form) {
        let is_quoted = matches!(form, Form::Quoted(_));
        let _ = match form {
            Form::Quoted(class) => write!(self.0, r#"<bdi dir="ltr" class="{class}">""#),
            Form::Plain | Form::Line => write!(self.0, r#"<bdi dir="ltr">"#),
        };
        let (mut room_for_marks, mut in_word) = (0, false);
        for c in text.chars() {
            if in_word != (is_right_to_left(c) && !is_unseen(c)) {
                in_word = !in_word;
                self.0.push_str(if in_word { "<bdi>" } else { "</bdi>" });
            }
            if c == '\t' && form == Form::Line {
                self.0.push_str("<span class=\"tab\">\t</span>");
                room_for_marks = 0;
                continue;
            }
            let is_mark = !c.is_ascii() && c.escape_debug().len() > 1;
            if is_unseen(c) || is_mark && room_for_marks == 0 {
                // Were every line end as loud as the rest, people would stop looking.
                let class = if matches!(c, '\n' | '\t') { r#" class="usual""# } else { "" };
                let _ = write!(self.0, "<mark{class}>U+{:04X}</mark>", u32::from(c));
                room_for_marks = 0;
                continue;
            }
            room_for_marks = match c {
                // An accent apart from its ASCII letter looks like the one that is part of it.
                _ if c.is_ascii() => 0,
                _ if is_mark => room_for_marks - 1,
                _ => MAX_STACKED_MARKS,
            };
            self.0.extend((is_quoted && matches!(c, '"' | '\\')).then_some('\\'));
            let Ok(escaped) = escape(c, Html);
            let _ = write!(self.0, "{}", escaped.0);
        }
        self.0.extend(in_word.then_some("</bdi>"));
        self.0.push_str(if is_quoted { "\"</bdi>" } else { "</bdi>" });
    }

    /// A box of numbered lines. Its frame takes the place of quotes, so nothing is escaped.
    fn lines(&mut self, text: &str) {
        let is_crlf = text.matches("\r\n").count() == text.matches('\n').count();
        self.0.push_str(if is_crlf { "<small>lines that end in CR LF</small>" } else { "" });
        self.0.push_str(LINES_START);
        let mut lines = text.split(if is_crlf { "\r\n" } else { "\n" }).peekable();
        while let Some(line) = lines.next() {
            self.0.push_str("<span>");
            self.text(line, Form::Line);
            self.0.push_str(if lines.peek().is_some() { "\n</span>" } else { "" });
        }
        self.0.push_str(LINES_END);
    }

    /// Whether it needs more room than a name or a sentence.
    pub(super) fn is_long(&self) -> bool {
        self.0.len() > LONG_BYTES || self.0.contains(LINES_START)
    }

    fn value(&mut self, value: &Value, depth: usize, digits: Digits<'_, '_>) {
        match value {
            // A lone line end, as after a name, is odd enough for a mark.
            Value::String(text) if text.trim_matches(['\r', '\n']).contains('\n') => {
                self.lines(text)
            }
            Value::String(text) => self.text(text, Form::Quoted("string")),
            Value::Object(fields) => self.object(fields, depth, digits),
            Value::Array(items) => {
                let members = items.iter().map(|item| Self::member(None, item, depth, digits));
                self.enclose("[", members.collect(), "]", depth);
            }
            Value::Number(number) => self.0.push_str(digits.next().unwrap_or(&number.to_string())),
            plain => self.0.push_str(&plain.to_string()),
        }
    }

    /// Long fields go last, so that none pushes a short one, such as a path, out of sight.
    fn object(&mut self, fields: &Map<String, Value>, depth: usize, digits: Digits<'_, '_>) {
        let members = fields.iter().map(|(key, it)| Self::member(Some(key), it, depth, digits));
        let mut members: Vec<_> = members.collect();
        members.sort_by_cached_key(|member| member.is_long().then_some(member.0.len()));
        self.enclose("{", members, "}", depth);
    }

    fn member(key: Option<&str>, value: &Value, depth: usize, digits: Digits<'_, '_>) -> Self {
        let mut html = Self("  ".repeat(depth + 1));
        if let Some(key) = key {
            html.text(key, Form::Quoted("key"));
            html.0.push_str(": ");
        }
        html.value(value, depth + 1, digits);
        html
    }

    fn enclose(&mut self, open: &str, members: Vec<Self>, close: &str, depth: usize) {
        self.0.push_str(open);
        for (index, member) in members.iter().enumerate() {
            self.end_line(if index == 0 { "\n" } else { ",\n" });
            self.0.push_str(&member.0);
        }
        if !members.is_empty() {
            self.end_line("\n");
            self.0.push_str(&"  ".repeat(depth));
        }
        self.0.push_str(close);
    }

    /// A box of lines has ended its own.
    fn end_line(&mut self, with: &str) {
        self.0.extend((!self.0.ends_with(LINES_END)).then_some(with));
    }
}

/// The blocks that Unicode sets aside for such scripts.
fn is_right_to_left(c: char) -> bool {
    matches!(c, '\u{590}'..='\u{8FF}' | '\u{FB1D}'..='\u{FDFF}' | '\u{FE70}'..='\u{FEFF}')
        || matches!(c, '\u{10800}'..='\u{10FFF}' | '\u{1E800}'..='\u{1EFFF}')
}

fn is_unseen(c: char) -> bool {
    if c.is_ascii() {
        return c.is_ascii_control();
    }
    let is_blank = matches!(
        c,
        '\u{34F}'
            | '\u{115F}'
            | '\u{1160}'
            | '\u{17B4}'
            | '\u{17B5}'
            | '\u{2800}'
            | '\u{3164}'
            | '\u{FFA0}'
            | '\u{FFFC}'
            | '\u{1D159}'
    );
    // After a letter, `escape_debug` escapes only formats, separators and what is unassigned.
    let is_unprintable = || String::from_iter(['a', c]).escape_debug().count() > 2;
    is_blank || is_unprintable() || matches!(printable(c.encode_utf8(&mut [0; 4])), Cow::Owned(_))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn inner(text: &str) -> String {
        let html = shown(text).0;
        html.strip_prefix(r#"<bdi dir="ltr">"#).unwrap().strip_suffix("</bdi>").unwrap().into()
    }

    #[test]
    fn what_does_not_show_is_marked() {
        let unseen = "\0\r\u{7F}\u{85}\u{A0}\u{AD}\u{34F}\u{61C}\u{200B}\u{200D}\u{2028}\u{202E}\
                      \u{2066}\u{2800}\u{3000}\u{3164}\u{E000}\u{FE0F}\u{FEFF}\u{E0041}\u{E0100}";
        for c in unseen.chars() {
            assert_eq!(inner(&format!("é{c}")), format!("é<mark>U+{:04X}</mark>", u32::from(c)));
        }
        assert_eq!(inner("e\u{301}"), "e<mark>U+0301</mark>");
        assert_eq!(inner("é\u{301}\u{301}\u{301}"), "é\u{301}\u{301}<mark>U+0301</mark>");
    }

    #[test]
    fn ordinary_text_stays_and_cannot_imitate_a_mark() {
        for text in ["naïve 日本語 हिन्दी 🙂", r"U+202E \u202E"] {
            assert_eq!(inner(text), text);
        }
        assert_eq!(inner("mv אב 1 ג"), "mv <bdi>אב</bdi> 1 <bdi>ג</bdi>");
        assert!(!inner("<mark>U+202E</mark>").contains('<'));
    }

    #[test]
    fn arguments_are_json_whose_strings_cannot_end_early() {
        let args = json!({"a\u{200B}": ["x\",\n", 9007199254740993_u64, {}]});
        let expected = "{\n  <bdi dir=\"ltr\" class=\"key\">\"a<mark>U+200B</mark>\"</bdi>: [\n    \
            <bdi dir=\"ltr\" class=\"string\">\"x\\&#34;,<mark class=\"usual\">U+000A</mark>\"</bdi>,\n    \
            9007199254740993,\n    {}\n  ]\n}";
        assert_eq!(arguments(args.as_object().unwrap(), std::iter::empty()).0, expected);
    }

    #[test]
    fn lines_are_boxed_and_follow_the_short_fields_with_their_own_digits() {
        let args = json!({"a": [1.5, "x\r\n\ty\rz"], "b": 2.5});
        let html = arguments(args.as_object().unwrap(), ["1.50", "2.50"].into_iter()).0;
        let expected = "{\n  \"b\": 2.50,\n  \"a\": [\n    1.50,\n    \
            <small>lines that end in CR LF</small><span class=\"lines\"><span>x\n</span>\
            <span><span class=\"tab\">\t</span>y<mark>U+000D</mark>z</span></span>  ]\n}";
        let tags = [r#"<bdi dir="ltr">"#, r#"<bdi dir="ltr" class="key">"#, "</bdi>"];
        assert_eq!(tags.iter().fold(html, |html, tag| html.replace(tag, "")), expected);
    }

    #[test]
    fn numbers_are_shown_as_they_were_written() {
        let (args, digits) = (json!({"a": [10.5, "1", 2.5e19]}), ["10.50", "25000000000000000001"]);
        let html = arguments(args.as_object().unwrap(), digits.into_iter()).0;
        assert!(html.contains(" 10.50,\n") && html.contains(" 25000000000000000001\n"), "{html}");
    }
}
