//! Edits to rules, channels and names that do or do not widen access.

use super::rules::NESTED;
use super::{NEITHER_CONTAINS, SAME, WIDER, widens};

#[test]
fn an_allow_for_more_calls_widens() {
    for (narrow, wide) in NESTED {
        let [old, new] = [narrow, wide].map(|test| format!("allow a where {test}"));
        assert_eq!(widens(&old, &new), WIDER, "{old}\n{new}");
    }
}

#[test]
fn a_deny_for_fewer_calls_widens() {
    for (narrow, wide) in NESTED {
        let [old, new] = [wide, narrow].map(|test| format!("default allow\ndeny a where {test}"));
        let [forwards, backwards] = widens(&old, &new);
        assert_eq!(forwards, Some(true), "{old}\n{new}");
        // The narrow test may be unsure where the wide one is false.
        assert!(backwards.is_some(), "{new}\n{old}");
    }
}

#[test]
fn another_spelling_changes_nothing() {
    for (old, new) in [
        ("allow a, b", "allow b\nallow a"),
        ("allow a where user in [ana, bo]", "allow a where all user in [bo, ana]"),
        ("allow a unless args.n > 5", "allow a where args.n <= 5.0"),
        ("allow a where args.p under '/srv/'", "allow a where args.p under ['/srv/**', '/srv/x']"),
        ("allow a where has args.x and args.x > 5", "allow a where args.x > 5"),
        ("allow a where has args.x and args.x.y = 1", "allow a where args.x.y = 1"),
    ] {
        assert_eq!(widens(old, new), SAME, "{old}\n{new}");
    }
}

#[test]
fn a_dropped_channel_widens() {
    assert_eq!(widens("ask a via finance\nask a via legal", "ask a via finance"), WIDER);
    assert_eq!(widens("ask a via finance", "ask a via legal"), NEITHER_CONTAINS);
    assert_eq!(widens("default ask", "default ask\nask a via finance"), NEITHER_CONTAINS);
    assert_eq!(widens("default ask", "default ask\nask a"), SAME);
    assert_eq!(widens("deny a\nask a via finance", "deny a\nask a"), SAME);
    let above = |amount| format!("ask a\nask a where args.amount > {amount} via finance");
    assert_eq!(widens(&above(50), &above(500)), WIDER);
}

#[test]
fn a_changed_let_changes_the_rules_that_name_it() {
    for (test, old, new) in [
        ("user in $it", "[ana]", "[ana, bo]"),
        ("args.amount < $it", "9007199254740992", "9007199254740993"),
        ("args.path under $it", "'/srv/app'", "'/srv'"),
        ("args.url at $it", "'10.0.0.0/16'", "'10.0.0.0/8'"),
        ("args.sql matches $it", "['^SELECT']", "['^SELECT', '^DROP']"),
    ] {
        let [old, new] = [old, new].map(|value| format!("let it = {value}\nallow a where {test}"));
        assert_eq!(widens(&old, &new), WIDER, "{old}\n{new}");
    }
    assert_eq!(widens("let it = [bo]\nallow a where user in $it", "allow a where user = bo"), SAME);
}
