//! What formatting keeps, however a policy is spaced and commented.

use policy_lang::{Cursor, format};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use crate::document;

const STARTS: [&str; 7] = ["allow", "ask", "deny", "default", "let", "limit", "expect"];
#[rustfmt::skip]
const WORDS: &[&str] = &[
    "a", "deny", "Allow", "let", "limit", "expect", "default", "ask", "to", "\"é😀\"", "'x,]'",
    "github.add_reply_to_pull_request_comment", "a_name_of_middling_length",
];
#[rustfmt::skip]
const GAPS: &[&str] = &[
    " ", " ", " ", " ", " ", " ", " ", " ", " ", " ", " ", " ", " ", " ", "", "", "\t\u{A0} ", "\n",
    "\r\n\r\n  ", " # @ \n", "\r# @ \"[\r\r# @\n",
];

/// Tokens are separated by single spaces, and hold neither a space nor `#`.
fn words(most: usize) -> impl Strategy<Value = String> {
    vec(select(WORDS), 1..most).prop_map(|words| words.join(" , "))
}

fn condition() -> impl Strategy<Value = String> {
    let test = prop_oneof![
        select(
            &[
                "HAS args.\"é\".b",
                "args.n >= 1_0.5",
                "args.b == TRUE",
                "COUNT args.to > 2",
                "ANY args.* LIKE $\"{user}*\" IGNORING CASE"
            ][..]
        )
        .prop_map(str::to_owned),
        words(2).prop_map(|word| format!("user != {word}")),
        (words(12), select(&["", ", "][..]))
            .prop_map(|(items, comma)| format!("ANY roles NOT IN [ {items} {comma}]")),
        Just("args.a in [ ] or args.p under $cwd".to_owned()),
    ];
    test.prop_recursive(4, 12, 2, |inner| {
        prop_oneof![
            (inner.clone(), select(&["and", "OR"][..]), inner.clone())
                .prop_map(|(a, join, b)| format!("{a} {join} {b}")),
            inner.clone().prop_map(|a| format!("( {a} )")),
            inner.prop_map(|a| format!("Not ( {a} )")),
        ]
    })
}

fn statement() -> impl Strategy<Value = String> {
    let long = format!("\"{}\"", "x".repeat(45));
    (0..10, words(9), words(2), condition()).prop_map(move |(kind, many, one, test)| match kind {
        0 => format!("allow {many}"),
        1 => format!("DENY {one} except {many} where {test}"),
        2 => format!("ask {many} where {test} Unless {test} via {one} because 'x'"),
        3 => format!("Default ask FOR {many}"),
        4 => format!("let name@ = [ {many} ]"),
        5 => format!("limit {many} where {test} to 5 of args.n per 15m by user , action else ask"),
        6 => format!("let test@ = ( {test} )"),
        7 => format!("ask {many} where {test} IF Allowed via {one}"),
        8 => format!("deny {many} unless {test} If Unsure ASK because 'x'"),
        _ => format!(
            "expect ask {one} with args.a = [ {many} ] , user = {one} , \
             args.o = {{ \"k\" : [ {{ \"j\" : null }} , [ 1 , {long} , {long} ] ] , \"e\" : {{ }} }} VIA {many}"
        ),
    })
}

fn policy() -> impl Strategy<Value = String> {
    let ends = select(&["\n", "\r\n\n\n\t", " #@\r", "\n#@\n", "\n\n  # @\n\n"][..]);
    (vec((statement(), ends), 1..4), vec(select(GAPS), 1..40)).prop_map(|(statements, gaps)| {
        let mut gaps = gaps.iter().cycle();
        let mut text = String::new();
        for (statement, end) in statements {
            let mut depth = 0;
            let mut previous = "";
            for token in statement.split(' ') {
                let gap = *gaps.next().unwrap();
                let is_sign = |token: &str| "()[]{},".contains(token);
                let would_start = depth == 0 && STARTS.contains(&&*token.to_lowercase());
                let would_merge = gap.is_empty() && !is_sign(token) && !is_sign(previous);
                if !previous.is_empty() {
                    text += if would_start || would_merge { " " } else { gap };
                }
                text += token;
                depth += i32::from("([{".contains(token)) - i32::from(")]}".contains(token));
                previous = token;
            }
            text += end;
        }
        // Numbers tell the comments, and the names, apart.
        text.split_inclusive('@')
            .enumerate()
            .map(|(n, part)| part.replace('@', &n.to_string()))
            .collect()
    })
}

/// The checked tree, without positions.
fn meaning(text: &str) -> String {
    let kinds: Vec<_> = document(text).statements.into_iter().map(|each| each.kind).collect();
    let tree = format!("{kinds:?}");
    let mut parts = tree.split("Span { start: ");
    let first = parts.next();
    let tree: String =
        first.into_iter().chain(parts.map(|part| part.split_once('}').unwrap().1)).collect();
    tree.split(", end: ")
        .map(|part| part.trim_start_matches(|c: char| c.is_ascii_digit()))
        .collect()
}

/// Each comment, with how many statements begin and how many end on the lines above it.
fn comments(text: &str) -> Vec<(String, usize, usize)> {
    let document = document(text);
    let line = |offset| document.source.position(offset).0;
    let placed = text.match_indices('#').map(|(offset, _)| {
        let comment = text.split_at(offset).1.split(['\r', '\n']).next().unwrap().trim_end();
        let offset = offset as u32;
        let spans = || document.statements.iter().map(|statement| statement.span);
        let begun = spans().filter(|span| span.start < offset).count();
        let ended = spans().filter(|span| line(span.end) < line(offset)).count();
        (comment.to_owned(), begun, ended)
    });
    placed.collect()
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 600,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn formatting_is_idempotent_and_keeps_meaning_and_comments(text in policy()) {
        let once = format("a", &text).unwrap_or_else(|errors| panic!("{}", errors[0]));
        prop_assert_eq!(meaning(&once), meaning(&text));
        prop_assert_eq!(comments(&once), comments(&text));
        prop_assert_eq!(&format("a", &once).unwrap(), &once);
        prop_assert!(!once.contains(['\r', '\t', '\u{A0}']) && !once.contains(" \n"), "{}", once);
    }

    #[test]
    fn spacing_within_a_statement_never_shows(statement in statement()) {
        let text = statement.replace('@', "");
        let spread = text.replace(" ,", "\n,").replace('(', "(\r\n").replace(' ', " \t");
        prop_assert_eq!(format("a", &spread).unwrap(), format("a", &text).unwrap());
    }

    #[test]
    fn what_is_typed_ends_at_the_cursor(text in policy(), place in any::<prop::sample::Index>()) {
        let offset = text.floor_char_boundary(place.index(text.len()));
        prop_assert!(text.split_at(offset).0.ends_with(Cursor::at(&text, offset).typed));
    }
}
