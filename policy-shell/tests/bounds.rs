//! Lines at and past each bound. A test's thread has a small stack, and its code is unoptimised.

use policy_shell::{MAX_DEPTH, MAX_LINE_BYTES, MAX_STEPS};

use crate::{has_unknown_command, steps};

fn nested((open, close): (&str, &str), depth: usize) -> String {
    format!("{}a{}", open.repeat(depth), close.repeat(depth))
}

#[test]
fn nesting_is_followed_to_its_bound_and_no_further() {
    let kinds = [
        ("a $(", ")"),
        ("a \"b$(", ")\""),
        ("a <(", ")"),
        ("( ", " )"),
        ("{ ", "; }"),
        ("f() { ", "; }"),
        ("if a fi; then ", "; fi"),
        ("while a; do ", "; done"),
        ("for i in 1; do ", "; done"),
        ("env ", ""),
        ("eval ", ""),
    ];
    for kind in kinds {
        assert!(!has_unknown_command(&steps(&nested(kind, MAX_DEPTH))), "{kind:?}");
        for depth in [MAX_DEPTH + 1, 20_000] {
            assert!(has_unknown_command(&steps(&nested(kind, depth))), "{kind:?} {depth}");
        }
    }
}

#[test]
fn text_that_makes_a_parser_backtrack_is_refused() {
    let kinds = [
        ("a ${b:-", ""),
        ("a $((", ""),
        ("((", ""),
        ("\"$(", ""),
        ("a[", "="),
        ("a[a[]", ""),
        ("{a,", ""),
        ("case a in a) ", ""),
        ("case a in a) ", " ;; esac) "),
        ("function f () { ", ""),
        ("coproc ", ""),
        ("a <<E $(", ""),
    ];
    for kind in kinds {
        for depth in [60, 20_000] {
            assert!(has_unknown_command(&steps(&format!("{} )", nested(kind, depth)))), "{kind:?}");
        }
    }
    for term in ["! ", "( ", "a && "] {
        assert!(has_unknown_command(&steps(&format!("[[ {}a ]]", term.repeat(20_000)))));
    }
}

#[test]
fn a_line_may_be_as_long_as_its_bound() {
    let line = |length: usize| format!("cat <<E\n{}", "(a\n".repeat(length).split_at(length - 8).0);
    assert_eq!(steps(&line(MAX_LINE_BYTES)).len(), 1);
    assert!(has_unknown_command(&steps(&line(MAX_LINE_BYTES + 1))));
}

#[test]
fn a_line_may_have_as_many_steps_as_its_bound() {
    assert!(!has_unknown_command(&steps(&"a\n".repeat(MAX_STEPS))));
    let past = steps(&"a\n".repeat(MAX_STEPS + 1));
    assert!(has_unknown_command(&past));
    assert_eq!(past.len(), MAX_STEPS + 5);
}

#[test]
fn expansion_is_bounded() {
    let loops = format!("{}b=1{}", "for i in 1 2 3 4; do ".repeat(30), "; done".repeat(30));
    let moves = nested(("while a; do cd b; ", "; done"), 30);
    for line in
        [&format!("echo {}", "{a,b}".repeat(40)), "echo {1..99999999999999}", &loops, &moves]
    {
        assert!(has_unknown_command(&steps(line)), "{line}");
    }
}

#[test]
fn the_work_for_one_command_is_bounded() {
    let many = |word: &str| word.repeat(20_000);
    for line in [
        format!("find {}{}", many("a "), many("-true ")),
        format!("cp {}", many("* ")),
        format!("cp {}", many("-t a b ")),
    ] {
        assert!(has_unknown_command(&steps(&line)));
    }
}
