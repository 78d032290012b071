//! `gavel diff`.

use pulldown_cmark::{Event, Options, Parser, Tag};
use serde_json::json;

use super::{Run, Sandbox};

fn diff(old: &str, new: &str, format: &str) -> Run {
    let sandbox = Sandbox::new().file("old", old).file("new", new);
    sandbox.run(&format!("diff old new --format {format}"))
}

#[test]
fn widenings_come_first_each_with_its_example_and_rules() {
    diff("allow a\nask b", "allow b", "text").assert_prints(
        1,
        r#"Access widens

WIDENS b: ask → allow
  example   {"action":"b"}
  before    ask by old:2: ask b
  after     allow by new:1: allow b

NARROWS a: allow → deny
  example   {"action":"a"}
  before    allow by old:1: allow a
  after     deny, as no rule grants it

1 widening, 1 narrowing, 0 undecided statements
"#,
    );
}

#[test]
fn narrowing_or_rewording_succeeds() {
    diff("allow a, b", "\u{feff}allow b\r\nallow a", "text")
        .assert_prints(0, "Access does not change\n");
    let run = diff("allow a", "ask a", "markdown");
    assert_eq!((run.status, run.stdout.lines().next()), (0, Some("### Access only narrows")));
}

#[test]
fn eval_confirms_the_example_in_json() {
    let sandbox = Sandbox::new()
        .file("old", "allow refund where args.amount <= 50")
        .file("new", "allow refund where args.amount <= 80");
    let report = sandbox.run("diff old new --format json").json_lines().remove(0);
    let change = &report["changes"][0];
    assert_eq!(
        json!([report["widens"], change["old"], change["new"]]),
        json!([true, "deny", "allow"])
    );
    let sandbox = sandbox.file("call", change["request"].to_string());
    for side in ["old", "new"] {
        let decisions = sandbox.run(&format!("eval -p {side} --requests call")).json_lines();
        assert_eq!(decisions[0]["verdict"], change[side]);
    }
}

#[test]
fn a_raised_limit_and_a_dropped_channel_widen() {
    for (old, new, shown) in [
        ("allow a\nlimit a to 5", "allow a\nlimit a to 6", "old limit old:2: limit a to 5"),
        ("ask a\nask a via finance", "ask a", "WIDENS a: channel finance need not approve"),
    ] {
        let run = diff(old, new, "text");
        assert!(run.status == 1 && run.stdout.contains(shown), "{run:#?}");
    }
}

#[test]
fn an_undecided_statement_is_named_and_fails() {
    // Nine pigeons in eight holes: impossible, but only a long search shows it.
    let holes = |pigeon| (0..8).map(move |hole| format!("args.p{pigeon} = {hole}"));
    let mut tests: Vec<_> = (0..9).map(|it| holes(it).collect::<Vec<_>>().join(" or ")).collect();
    for (one, other) in (0..9).flat_map(|one| (0..one).map(move |other| (one, other))) {
        tests.extend(holes(one).zip(holes(other)).map(|(a, b)| format!("not ({a} and {b})")));
    }
    let new = format!("allow a where ({})", tests.join(") and ("));
    for format in ["text", "markdown"] {
        let run = diff("", &new, format);
        assert_eq!(run.status, 1);
        assert!(run.stdout.contains("Access may widen") && run.stdout.contains("new:1: allow a"));
    }
    assert!(diff("", &new, "json").stdout.starts_with(r#"{"widens":null,"#));
}

#[test]
fn a_policy_that_does_not_compile_is_refused() {
    diff("allow a", "permit a", "markdown").assert_refused("new:1:1");
}

#[test]
fn users_text_stays_text() {
    let action = r#""`` <img src=x> [a](http://b) @team **x** \n# y\u001b[2J`""#;
    let new = format!("allow {action}");
    assert!(!diff("", &new, "text").stdout.contains('\x1b'));
    let comment = diff("", &new, "markdown").stdout;
    let mut quoted = 0;
    for event in Parser::new_ext(&comment, Options::all()) {
        match event {
            Event::Code(code) => quoted += usize::from(code.contains("@team")),
            Event::Text(text) => assert!(!text.contains(['@', '<', '[', '`']), "{comment}"),
            Event::Start(Tag::Heading { .. } | Tag::Paragraph | Tag::List(_) | Tag::Item) => {}
            Event::End(_) => {}
            other => panic!("{other:?} in {comment}"),
        }
    }
    assert_eq!(quoted, 3, "{comment}");
}

#[test]
fn a_comment_fits_github_and_counts_what_it_leaves_out() {
    let long = "é`".repeat(200);
    let rules =
        |name| (0..100).map(|it| format!("allow \"{name}{it}{long}\"\n")).collect::<String>();
    let comment = diff(&rules("a"), &rules("b"), "markdown").stdout;
    assert!(comment.len() < 65_536, "{}", comment.len());
    assert!(comment.contains("100 widenings, 100 narrowings"), "{comment}");
    for verdicts in ["deny → allow", "allow → deny"] {
        let shown = comment.matches(verdicts).count();
        assert!(shown > 0 && comment.contains(&format!("And {} more.", 100 - shown)), "{comment}");
    }
}
