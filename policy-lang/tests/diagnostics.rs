//! What an author sees. Each file in `mistakes` holds one mistake in each statement.

use insta::assert_snapshot;
use policy_lang::Diagnostic;

use crate::{codes, errors};

fn report(text: &str) -> String {
    let errors = errors(text);
    assert!(errors.iter().all(|error| error.help().is_some()));
    errors.iter().map(Diagnostic::to_string).collect::<Vec<_>>().join("\n\n")
}

#[test]
fn syntax() {
    assert_snapshot!(report(include_str!("mistakes/syntax.policy")));
}

#[test]
fn names() {
    assert_snapshot!(report(include_str!("mistakes/names.policy")));
}

#[test]
fn operands() {
    assert_snapshot!(report(include_str!("mistakes/operands.policy")));
}

#[test]
fn statements() {
    assert_snapshot!(report(include_str!("mistakes/statements.policy")));
}

#[test]
fn additions() {
    assert_snapshot!(report(include_str!("mistakes/additions.policy")));
}

#[test]
fn invisible_characters() {
    assert_snapshot!(report(
        "# \u{202E}a\nallow a\u{200B}b\n\tdeny a because \"\u{1B}[2J\"\nallow\u{2003}a"
    ));
}

#[test]
fn a_broken_let_is_reported_once() {
    let uses = "allow a where args.p under $x\n".repeat(3);
    for (definition, code) in [
        ("let x = [a, b", "unclosed-bracket"),
        ("let x = \"a", "unclosed-string"),
        ("let $x = a", "syntax"),
        ("let x = [a, 1]", "bad-list"),
        ("let x = [\"/a\", b]", "bad-path"),
    ] {
        assert_eq!(codes(&format!("{uses}{definition}\n{uses}")), [code]);
    }
}

#[test]
fn a_stray_closer_does_not_hide_the_statements_before_it() {
    let text = "allow a where (user = a\ndeny b where n = 1\ndeny c where user = a)";
    assert_eq!(codes(text), ["unclosed-bracket", "unknown-attribute", "syntax"]);
}

#[test]
fn positions_count_characters() {
    let error = errors("\u{FEFF}allow é where größe > 1").remove(0);
    let place = (error.line(), error.column(), error.end_line(), error.end_column());
    assert_eq!(place, (1, 15, 1, 20));
}

#[test]
fn a_long_line_is_cut_but_keeps_its_column() {
    let long = "é".repeat(50_000);
    let shown = errors(&format!("allow {long} where n > 1 because \"{long}\""))[0].to_string();
    assert!(shown.contains("test.policy:1:50014") && shown.len() < 800, "{shown}");
}

#[test]
fn only_colour_puts_escapes_on_a_terminal() {
    let error = policy_lang::parse("\u{1B}[2J", "allow a where args.u at \"\\u001B[2J\"")
        .unwrap_err()
        .remove(0);
    assert!(!error.render(false).contains('\u{1B}'));
    assert!(error.render(true).contains('\u{1B}') && !error.render(true).contains("\u{1B}[2J"));
}
