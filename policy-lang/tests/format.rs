//! The layout, case by case.

use policy_lang::format;

#[track_caller]
fn assert_formats(text: &str, expected: &str) {
    assert_eq!(format("a", text).unwrap(), expected);
    assert_eq!(format("a", expected).unwrap(), expected);
}

#[test]
fn spacing_case_and_line_ends_are_made_uniform() {
    assert_formats(
        "\u{FEFF}\r\n  DEFAULT\tDeny\r\r\r ALLOW a ,B\r\n WHERE NOT( args.X==TRUE )OR user IN[ a,Deny, ]",
        "default deny\n\nallow a, B where not (args.X = true) or user in [a, Deny]\n",
    );
    assert_formats(
        "limit a TO 1_0 PER DAY BY user,action",
        "limit a to 1_0 per day by user, action\n",
    );
    assert_formats(" \n\n", "");
    assert_formats("\n#a \n\n\n  # b", "#a\n\n# b\n");
}

#[test]
fn a_long_statement_breaks_by_clause_then_by_or_then_by_and() {
    let long = "x".repeat(40);
    let (a, b) = (format!("args.a = {long}"), format!("args.b = {long}"));
    assert_formats(
        &format!("ask a where {a} and ({a} or {b}) or {b} and has user via ops because 'why'"),
        &format!(
            "ask a
    where {a}
            and (
                {a}
                or {b}
            )
        or {b} and has user
    via ops
    because 'why'
"
        ),
    );
}

#[test]
fn a_line_holds_exactly_100_characters() {
    let name = "é".repeat(100 - "allow  where has user".len());
    let line = format!("allow {name} where has user\n");
    assert_formats(&line, &line);
    assert_formats(
        &format!("allow {name}é where has user"),
        &format!("allow {name}é\n    where has user\n"),
    );
}

#[test]
fn comments_stay_beside_what_they_speak_of() {
    assert_formats("let x = [a, b # last\n]", "let x = [\n    a,\n    b,  # last\n]\n");
    assert_formats(
        "# gavel: ignore unused-let\nlet x = [ # all\na, b, c # third\n,\n# fourth\nd] #end\n",
        "# gavel: ignore unused-let\nlet x = [  # all\n    a, b,\n    c,  # third\n    # fourth\n    d,\n]  #end\n",
    );
}

#[test]
fn an_action_named_like_a_statement_never_begins_a_line() {
    let long = "x".repeat(90);
    assert_formats(&format!("allow {long}, deny, b"), &format!("allow {long}, deny,\n    b\n"));
    assert_formats("allow a # why\n, deny", "allow a  # why\n    , deny\n");
}

#[test]
fn a_file_with_an_error_is_refused() {
    assert_eq!(format("a", "allow a where amount > 5").unwrap_err()[0].code(), "unknown-attribute");
}

#[test]
fn a_result_past_the_size_bound_is_refused() {
    let comments = "#\n".repeat(policy_lang::MAX_POLICY_BYTES / 240);
    let text = format!("allow a where {}{comments}has user{}", "(".repeat(60), ")".repeat(60));
    assert_eq!(format("a", &text).unwrap_err()[0].code(), "too-large");
}
