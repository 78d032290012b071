//! Says in the author's words why the grammar stopped.

use super::hints::{self, Place};
use super::node::Stop;
use super::{Chunk, Syntax};
use crate::problem::Problem;
use crate::text::{
    alternatives, code_list, excerpt, first_word, is_forbidden, is_line_end, is_space,
    string_length, tail,
};
use crate::tree::{Operator, Span};

pub(super) fn explain(chunk: &Chunk<'_>, stop: &Stop) -> Vec<Problem> {
    let (before, rest) = chunk.text.split_at_checked(stop.offset).unwrap_or(("", chunk.text));
    let place = Place { before, found: token(rest), expected: &stop.expected };
    let start = chunk.start + before.len();
    let mut problems = vec![describe(&place, Span::at(start, place.found.len()))];

    // A line that starts with a misspelt keyword was read as part of this statement.
    for (line_end, _) in rest.match_indices(is_line_end) {
        let word = first_word(tail(rest, line_end + 1));
        let has_more = tail(rest, line_end + 1 + word.len()).starts_with(is_space);
        if has_more && hints::intended_keyword(word).is_some() {
            problems.push(unknown_statement(word, Span::at(start + line_end + 1, word.len())));
        }
    }
    problems
}

fn describe(place: &Place<'_>, span: Span) -> Problem {
    if place.found.starts_with(is_forbidden) {
        return Problem::ALREADY_REPORTED;
    }
    let could_start = place.expects(Syntax::EOI) && place.starts_line();
    if place.before.is_empty() || (could_start && hints::intended_keyword(place.found).is_some()) {
        return unknown_statement(place.found, span);
    }
    let expected = expectation(place);
    let message = match place.found {
        "" => format!("expected {expected}, but the statement ends here"),
        found if found.starts_with(char::is_whitespace) => {
            let code = found.chars().next().map_or(0, u32::from);
            format!("expected {expected}, found white space (U+{code:04X})")
        }
        found => format!("expected {expected}, found `{}`", excerpt(found)),
    };
    Problem::new("syntax", span, message).help(hints::fix(place))
}

fn unknown_statement(word: &str, span: Span) -> Problem {
    let help = match hints::intended_keyword(word) {
        Some(keyword) => format!("write `{keyword}`"),
        None => hints::STATEMENTS.to_owned(),
    };
    Problem::new("syntax", span, format!("a statement cannot start with `{}`", excerpt(word)))
        .help(help)
}

/// The token that `text` starts with.
fn token(text: &str) -> &str {
    let length = match text.chars().next() {
        None => 0,
        Some('"' | '\'') => string_length(text).unwrap_or(1),
        Some(_) if text.starts_with("&&") || text.starts_with("||") => 2,
        Some(first) => first_word(text).len().max(first.len_utf8()),
    };
    text.get(..length).unwrap_or_default()
}

fn expectation(place: &Place<'_>) -> String {
    let matchers = code_list(Operator::words());
    let phrases = [
        (Syntax::allowed, "`allowed` or `unsure ask`"),
        (Syntax::case, "`case`"),
        (Syntax::verdict, "`allow`, `ask` or `deny`"),
        (Syntax::actions, "an action"),
        (Syntax::pattern, "an action"),
        (Syntax::test, "a test"),
        (Syntax::assignment, "an attribute"),
        (Syntax::attribute, "an attribute"),
        (Syntax::name, "a name"),
        (Syntax::key, "a key"),
        (Syntax::comparison, "an operator"),
        (Syntax::matcher, &matchers),
        (Syntax::word, "a value"),
        (Syntax::number, "a number"),
        (Syntax::channel, "a channel"),
        (Syntax::period, "a period"),
        (Syntax::equals, "`=`"),
        (Syntax::colon, "`:`"),
        (Syntax::string, "a quoted string"),
        (Syntax::list_end, "`,` or `]`"),
        (Syntax::object_end, "`,` or `}`"),
    ];
    if let Some((_, phrase)) = phrases.iter().find(|(syntax, _)| place.expects(*syntax)) {
        return (*phrase).to_owned();
    }
    let mut words: Vec<&str> = hints::CLAUSES
        .iter()
        .filter(|(syntax, _)| place.expects(*syntax))
        .map(|&(_, word)| word)
        .collect();
    if place.expects(Syntax::group_end) {
        words.push("`)`");
    }
    if place.expects(Syntax::EOI) || words.is_empty() {
        words.push("the end of the statement");
    }
    alternatives(&words)
}
