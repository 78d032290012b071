//! Sure fixes.

use policy_eval::tooling::check;

use super::{codes, shop};

fn fixed(text: &str) -> String {
    check("test.policy", text, &shop()).fixed(text).0
}

#[test]
fn a_fix_changes_only_its_own_words_and_leaves_no_warning() {
    for (before, after) in [
        (
            "\u{FEFF}allow a where user = é\r\nask a where args.n > 1 # big\r\n  via x",
            "\u{FEFF}allow a where user = é\r\nask a where args.n > 1 if allowed # big\r\n  via x",
        ),
        (
            "allow a where user = b\nask a, c except d",
            "allow a where user = b\nask a, c except d if allowed",
        ),
        (
            r#"deny a where args.b like '$user/{x}\*'"#,
            r#"deny a where args.b like $"{user}/{{x}}\\*""#,
        ),
        (
            "let t = b\ndeny a where user in [\"$t\", $t]",
            "let t = b\ndeny a where user in [$t, $t]",
        ),
        (
            "allow disk.write\nask disk.write where args.draft = false",
            "allow disk.write\nask disk.write where args.draft != true",
        ),
    ] {
        assert_eq!(fixed(before), after);
        assert_eq!(codes(after, &shop()), [""; 0], "{after}");
    }
}

#[test]
fn a_fix_that_would_draw_another_finding_is_not_offered() {
    for text in [
        // `!=` would catch every call of the tools that take no `draft`.
        "allow disk.*\nask disk.* where args.draft = false",
        // The grant is meant.
        "allow a where user = b\nask a where args.n > 1\nexpect ask a with args.n = 2",
        // A template of a list is always unsure.
        "deny a where args.b = \"$roles\"",
        // `matches` takes no template.
        "let p = \"a$user\"\ndeny a where args.b like $p or args.c matches $p",
    ] {
        assert_eq!(codes(text, &shop()).len(), 1, "{text}");
        assert_eq!(fixed(text), text);
    }
}
