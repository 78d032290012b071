//! Input at a bound is read, and input past it is refused, on a small stack.

use std::sync::Arc;

use policy_lang::MAX_POLICY_BYTES;
use policy_lang::tree::{Check, Condition};

use crate::{codes, errors, only_test, rules};

fn codes_on_small_stack(text: String) -> Vec<&'static str> {
    std::thread::Builder::new()
        .stack_size(2 << 20)
        .spawn(move || codes(&text))
        .unwrap()
        .join()
        .unwrap()
}

#[test]
fn nesting() {
    for (start, open, middle, close, most) in [
        ("allow a where ", "(", "has user", ")", 64),
        ("allow a where ", "not ", "has user", "", 64),
        ("allow a where ", "has cwd or has home and not (", "has user", ")", 64),
        ("allow a where has args", ".a", "", "", 99),
        ("expect allow a with args", ".a", " = 1", "", 99),
        ("expect allow a with args.a = ", "[", "1", "]", 98),
        ("expect allow a with args.a = ", "{\"a\":", "1", "}", 98),
    ] {
        let nest =
            |levels| format!("{start}{}{middle}{}", open.repeat(levels), close.repeat(levels));
        assert!(codes_on_small_stack(nest(most)).is_empty(), "{open}");
        for levels in [most + 1, 100_000] {
            assert_eq!(codes_on_small_stack(nest(levels)), ["too-deep"], "{open}");
        }
    }
}

#[test]
fn size() {
    let errors = errors(&"ask a\n".repeat(200_001));
    assert_eq!((errors.len(), errors[0].code(), errors[0].line()), (1, "too-large", 200_001));
    assert_eq!(codes("ask a where user matches 'a{1000}{1000}'"), ["bad-regex"]);
}

#[test]
fn regular_expressions_share_one_budget() {
    let rule = |regex: &str| format!("deny a where user matches '{regex}'\n");
    let one_wide_class: String = ('\u{20000}'..'\u{30000}').step_by(2).collect();
    for costly in [
        "a".repeat(5 << 20),
        r"\w".repeat(100_000),
        format!("(?i){}", r"[\s\S]{0}".repeat(2_000)),
        format!("[{one_wide_class}{one_wide_class}]"),
    ] {
        assert_eq!(codes(&(rule(&costly) + &rule("b"))), ["too-large"]);
    }

    // Leaves room for a few large expressions, which keeps the test quick.
    let most_of_it = rule(&format!("(?i){}", r"(?-i)\p{Any}{0}".repeat(920)));
    let large = |count| (0..count).map(|n| rule(&format!(r"\w{{40}}{n}"))).collect::<String>();
    assert!(codes(&(most_of_it.clone() + &large(1).repeat(100))).is_empty());
    assert_eq!(codes(&(most_of_it + &large(100))), ["too-large"]);

    let ordinary = (0..200).map(|n| rule(&format!(r"(?i)^job-{n}-[\w.-]+\d$")));
    assert!(codes(&ordinary.collect::<String>()).is_empty());
}

#[test]
fn a_long_chain_is_flat() {
    let text = format!("allow a where has user{}", " or has user".repeat(20_000));
    assert!(
        matches!(&rules(&text)[0].selector.when, Some(Condition::Or(parts)) if parts.len() == 20_001)
    );
}

#[test]
fn uses_of_a_let_share_its_value() {
    let mut checks = rules("let x = [a]\nask a where user in $x\nask b where user not in $x")
        .into_iter()
        .map(|rule| only_test(rule).check);
    let (Some(Check::In(first)), Some(Check::In(second))) = (checks.next(), checks.next()) else {
        panic!()
    };
    assert!(Arc::ptr_eq(&first, &second));
}

#[test]
fn a_file_too_large_to_show_still_gets_its_name_and_a_fix() {
    insta::assert_snapshot!(errors(&" ".repeat(MAX_POLICY_BYTES + 1))[0]);
}
