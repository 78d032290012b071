//! What to write instead, for the slips that people make.

use super::Syntax;
use super::split::{KEYWORDS, is_keyword};
use crate::text::{code_list, excerpt, first_word, is_line_end, is_space, is_word_char, nearest};
use crate::tree::Operator;

pub(super) const STATEMENTS: &str = "a statement starts with `allow`, `ask`, `deny`, `default`, `let`, `limit` or `expect`, and a comment with `#`";

/// The words that go on a statement, in the order in which they may stand.
pub(super) const CLAUSES: [(Syntax, &str); 16] = [
    (Syntax::and, "`and`"),
    (Syntax::or, "`or`"),
    (Syntax::for_clause, "`for`"),
    (Syntax::with_clause, "`with`"),
    (Syntax::except_clause, "`except`"),
    (Syntax::where_clause, "`where`"),
    (Syntax::unless_clause, "`unless`"),
    (Syntax::if_clause, "`if`"),
    (Syntax::via_clause, "`via`"),
    (Syntax::channels_clause, "`via`"),
    (Syntax::to_clause, "`to`"),
    (Syntax::of_clause, "`of`"),
    (Syntax::per_clause, "`per`"),
    (Syntax::by_clause, "`by`"),
    (Syntax::else_clause, "`else`"),
    (Syntax::because_clause, "`because`"),
];

const RESERVED: [&str; 8] = ["and", "or", "not", "where", "unless", "except", "via", "because"];

/// Where the grammar stopped.
pub(super) struct Place<'a> {
    /// The statement up to here.
    pub(super) before: &'a str,
    /// Empty at the end of the statement.
    pub(super) found: &'a str,
    pub(super) expected: &'a [Syntax],
}

impl Place<'_> {
    pub(super) fn expects(&self, syntax: Syntax) -> bool {
        self.expected.contains(&syntax)
    }

    pub(super) fn starts_line(&self) -> bool {
        self.before.trim_end_matches(is_space).ends_with(is_line_end)
    }

    fn touches_word(&self) -> bool {
        !self.found.is_empty() && self.before.ends_with(is_word_char)
    }

    fn possible_clauses(&self) -> impl Iterator<Item = &'static str> {
        let possible = CLAUSES.iter().filter(|(syntax, _)| self.expects(*syntax));
        possible.map(|(_, word)| word.trim_matches('`'))
    }
}

/// The keyword meant by a word that starts a line.
pub(super) fn intended_keyword(word: &str) -> Option<&'static str> {
    match word.trim_end_matches(':').to_ascii_lowercase().as_str() {
        "permit" | "grant" | "accept" => Some("allow"),
        "forbid" | "block" | "reject" | "disallow" => Some("deny"),
        "except" => None,
        word => nearest(word, KEYWORDS),
    }
}

pub(super) fn fix(place: &Place<'_>) -> String {
    let word = place.found.to_ascii_lowercase();
    from_another_language(place, &word)
        .map(str::to_owned)
        .or_else(|| misplaced_word(place, &word))
        .or_else(|| for_operator(place))
        .or_else(|| for_expectation(place).map(str::to_owned))
        .unwrap_or_else(|| form(place).to_owned())
}

fn from_another_language(place: &Place<'_>, word: &str) -> Option<&'static str> {
    let wants_operator = place.expects(Syntax::matcher);
    Some(match word {
        "&&" | "&" => "write `and`",
        "||" | "|" => "write `or`",
        "!" if place.expects(Syntax::test) => "write `not`",
        _ if place.expects(Syntax::allowed) => {
            "a condition starts with `where`; `if` is only for `ask … if allowed` and `deny … if unsure ask`"
        }
        "if" if matches!(first_word(place.before), "ask" | "deny") => form(place),
        "when" | "if" => "a condition starts with `where`, and goes on with `and` or `or`",
        "ignore" | "ignorecase" | "ignoring_case" | "nocase" | "ilike" => {
            "write `ignoring case` after the value, as in `args.table = salaries ignoring case`"
        }
        _ if place.expects(Syntax::case) => "write `ignoring case`",
        "permit" => "write `allow`",
        "forbid" => "write `deny`",
        "contains" | "includes" => {
            "write `like \"*text*\"` for a part of a string, or `any roles = admin` for an item of a list"
        }
        "startswith" | "starts_with" if wants_operator => {
            "write `like \"text*\"`, or `under` for a path"
        }
        "endswith" | "ends_with" if wants_operator => "write `like \"*text\"`, or `at` for a host",
        "is" | "equals" if wants_operator => "write `=` or `!=`",
        "exists" if wants_operator => "write `has` before the attribute",
        "[" if wants_operator => {
            "a path goes through every item of a list, as in `args.files.path`; quote an odd key, as in `args.\"file name\"`"
        }
        "(" if place.expects(Syntax::word) => "a list is written `[a, b]`",
        "[" if place.expects(Syntax::test) => {
            "name the set, as in `let paths = [args.path, args.source]`, and write `$paths` here"
        }
        _ if place.expects(Syntax::EOI)
            && first_word(place.before).eq_ignore_ascii_case("let")
            && (word.starts_with(['=', '!', '<', '>']) || Operator::read(word).is_some()) =>
        {
            "put a condition in parentheses, as in `let admin = (any roles = admin)`"
        }
        "$" if place.expects(Syntax::name)
            && first_word(place.before).eq_ignore_ascii_case("limit") =>
        {
            "`of` and `by` take attributes, and no `$name`"
        }
        ";" => "leave out the `;`, and start each statement on its own line",
        "=" | ">" | "<" if place.before.ends_with(['=', '<', '>']) => {
            "the comparisons are `=`, `!=`, `<`, `<=`, `>` and `>=`"
        }
        _ if word.starts_with("/*") && !place.touches_word() => "a comment starts with `#`",
        _ if word.starts_with(char::is_whitespace)
            && !place.expects(Syntax::key)
            && !place.expects(Syntax::name) =>
        {
            "write an ordinary space"
        }
        _ => return None,
    })
}

fn misplaced_word(place: &Place<'_>, word: &str) -> Option<String> {
    let found = excerpt(place.found);
    let wants_word = [Syntax::word, Syntax::pattern, Syntax::actions, Syntax::channel];
    if RESERVED.contains(&word) && wants_word.iter().any(|&syntax| place.expects(syntax)) {
        return Some(format!(
            "`{found}` is reserved: add what is missing before it, or write \"{found}\" if it is the name"
        ));
    }
    if is_keyword(word) && place.expects(Syntax::EOI) {
        return Some("start each statement on its own line".to_owned());
    }
    if matches!(word, "and" | "or") && place.expects(Syntax::except_clause) {
        return Some("separate actions with commas, and start a condition with `where`".to_owned());
    }
    if CLAUSES.iter().any(|(_, clause)| clause.trim_matches('`') == word)
        && !place.expects(Syntax::test)
    {
        return Some(form(place).to_owned());
    }
    let operators = Operator::words().filter(|_| place.expects(Syntax::matcher));
    let verdicts = ["allow", "ask", "deny"].into_iter().filter(|_| place.expects(Syntax::verdict));
    let candidates = place.possible_clauses().chain(operators).chain(verdicts);
    nearest(word, candidates)
        .filter(|_| word.len() > 2)
        .map(|meant| format!("did you mean `{meant}`?"))
}

fn for_operator(place: &Place<'_>) -> Option<String> {
    let is_due = place.expects(Syntax::comparison) && !place.expects(Syntax::key);
    (is_due && !place.touches_word())
        .then(|| format!("write {}, as in `args.force = true`", code_list(Operator::spellings())))
}

fn for_expectation(place: &Place<'_>) -> Option<&'static str> {
    let expects = |syntax| place.expects(syntax);
    Some(if expects(Syntax::key) || (expects(Syntax::comparison) && place.touches_word()) {
        "a key is letters, digits, `_` and `-`; quote any other, as in `args.\"file name\"`"
    } else if expects(Syntax::matcher) {
        "to negate a comparison, write `!=`, or `not` before the whole test"
    } else if expects(Syntax::test) {
        "a test is an attribute, an operator and a value, as in `args.amount > 50`"
    } else if expects(Syntax::name) && place.before.ends_with('$') {
        "write the name right after `$`, as in `$maintainers`"
    } else if expects(Syntax::word) && place.found.is_empty() {
        "write a value; quote one that starts with `#`, or with a keyword on a new line"
    } else if place.found == "," && expects(Syntax::and) {
        "join tests with `and` or `or`; a list is written `[a, b]`, and a number `1_000`"
    } else if matches!(place.found, ")" | "]" | "}") && expects(Syntax::EOI) {
        "remove it, or add the bracket that it closes"
    } else if expects(Syntax::word) || (place.touches_word() && place.found != ",") {
        "text with other characters than letters, digits and `_ - . : / @ +` needs quotes, as in \"*.txt\""
    } else if expects(Syntax::list_end) {
        "put a comma between items, and quotes around an item with a space in it"
    } else if expects(Syntax::object_end) || expects(Syntax::colon) {
        "an object is JSON, as in {\"path\": \"a\"}"
    } else if expects(Syntax::period) {
        "write `second`, `minute`, `hour`, `day`, `week` or a count with a unit, as in `15m`"
    } else if place.expected == [Syntax::string] {
        "put the text in double quotes"
    } else if expects(Syntax::EOI) && place.starts_line() {
        STATEMENTS
    } else if expects(Syntax::and) {
        "join tests with `and` or `or`, and quote a value with a space in it"
    } else {
        return None;
    })
}

fn form(place: &Place<'_>) -> &'static str {
    match first_word(place.before).to_ascii_lowercase().as_str() {
        "default" => "the form is `default VERDICT [for ACTION, …]`",
        "let" => {
            "the form is `let NAME = VALUE`, `let NAME = [VALUE, …]` or `let NAME = (CONDITION)`"
        }
        "expect" => {
            "the form is `expect VERDICT ACTION [with ATTRIBUTE = VALUE, …] [via CHANNEL, …]`"
        }
        "limit" => {
            "the form is `limit ACTION, … [except …] [where …] [unless …] to NUMBER [of ATTRIBUTE] [per PERIOD] [by ATTRIBUTE, …] [else ask] [because \"…\"]`"
        }
        _ => {
            "the form is `VERDICT ACTION, … [except ACTION, …] [where CONDITION] [unless CONDITION] [if allowed | if unsure ask] [via CHANNEL] [because \"…\"]`"
        }
    }
}
