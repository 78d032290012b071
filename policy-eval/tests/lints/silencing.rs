//! Which statement a `# gavel: ignore` comment speaks for.

use policy_eval::tooling::{Catalogs, check};

/// The lines that are reported, which are the same however the file was saved.
fn reported(text: &str) -> Vec<u32> {
    let lines = |text: &str| -> Vec<u32> {
        let findings = check("test.policy", text, &Catalogs::default());
        findings.diagnostics.iter().map(|it| it.line()).collect()
    };
    for saved in [text.replace('\n', "\r\n"), text.replace('\n', "\r"), format!("\u{FEFF}{text}\n")]
    {
        assert_eq!(lines(&saved), lines(text), "{saved:?}");
    }
    lines(text)
}

#[test]
fn a_comment_above_silences_one_statement() {
    assert_eq!(reported("# gavel: ignore unused-let\nlet a = 1\nlet b = 2"), [3]);
    assert_eq!(reported("#gavel:ignore\tunused-let\n# für später\n  let a = 1\nlet b = 2"), [4]);
}

#[test]
fn a_comment_on_any_line_of_a_statement_silences_only_that_one() {
    assert_eq!(reported("let a = 1 # gavel: ignore unused-let\nlet b = 2"), [2]);
    assert_eq!(reported("let a = [\n  # gavel: ignore unused-let\n  1,\n]\nlet b = 2"), [5]);
    assert_eq!(reported("let a = [\n  1,\n] # gavel: ignore unused-let\nlet b = 2"), [4]);
}

#[test]
fn a_blank_line_detaches_a_comment() {
    assert_eq!(reported("# gavel: ignore unused-let\n\nlet a = 1"), [3]);
}

#[test]
fn only_the_lints_that_are_named_are_silenced() {
    let rule = "allow a where args.x matches 'b' and args.y = \"*\"";
    assert_eq!(reported(rule), [1, 1]);
    assert_eq!(reported(&format!("{rule} # gavel: ignore unanchored-regex")), [1]);
    let both = "# gavel: ignore unanchored-regex, wildcard-in-equality -- meant";
    assert_eq!(reported(&format!("{rule} {both}")), [0; 0]);
}

#[test]
fn text_in_a_string_is_no_comment() {
    assert_eq!(reported(r#"let a = "\" # gavel: ignore unused-let ""#), [1]);
    assert_eq!(reported(r"let a = '\' # gavel: ignore unused-let"), [0; 0]);
}

#[test]
fn an_error_cannot_be_silenced() {
    assert_eq!(reported("deny a where amount > 5 # gavel: ignore unknown-attribute"), [1]);
}
