//! Edits to limits.

use super::{NEITHER_CONTAINS, SAME, WIDER, widens};

fn limits_widen(old: &str, new: &str) -> [Option<bool>; 2] {
    widens(&format!("allow pay.*\n{old}"), &format!("allow pay.*\n{new}"))
}

#[test]
fn a_looser_limit_widens_and_a_tighter_one_does_not() {
    let old = "limit pay.* to 10 per day by user";
    for new in [
        "",
        "limit pay.* to 11 per day by user",
        "limit pay.* to 10 per hour by user",
        "limit pay.* to 10 per day by user, tenant",
        "limit pay.* to 10 per day by user else ask",
        "limit pay.out to 10 per day by user",
        "limit pay.* except pay.out to 10 per day by user",
        "limit pay.* where args.amount > 5 to 10 per day by user",
    ] {
        assert_eq!(limits_widen(old, new), WIDER, "{new}");
    }
    assert_eq!(limits_widen("limit pay.* to 10", "limit pay.* to 10 per week"), WIDER);
}

#[test]
fn a_limit_split_in_two_widens() {
    let split = "limit pay.in to 10 per day\nlimit pay.out to 10 per day";
    assert_eq!(limits_widen("limit pay.in, pay.out to 10 per day", split), WIDER);
}

#[test]
fn a_shorter_period_is_as_tight_if_its_totals_add_up_to_no_more() {
    let daily = "limit pay.* to 48 per day";
    assert_eq!(limits_widen("limit pay.* to 2 per hour", daily), WIDER);
    assert_eq!(limits_widen("limit pay.* to 3 per hour", daily), NEITHER_CONTAINS);
}

#[test]
fn a_limit_on_another_sum_or_grouping_does_not_keep_the_old_one() {
    for new in ["limit pay.* to 10 of args.fee by user", "limit pay.* to 10 of args.sum by tenant"]
    {
        let old = "limit pay.* to 10 of args.sum by user";
        assert_eq!(limits_widen(old, new), NEITHER_CONTAINS, "{new}");
    }
}

#[test]
fn reordering_limits_or_dropping_an_idle_one_changes_nothing() {
    for (old, new) in [
        ("limit pay.a to 1\nlimit pay.b to 2", "limit pay.b to 2\nlimit pay.a to 1"),
        ("limit pay.a, pay.b to 1 by user, tenant", "limit pay.b, pay.a to 1 by tenant, user"),
        ("limit pay.a to 1 per day", "limit pay.a to 1 per 24h because 'costly'"),
        ("limit pay.a to 1\nlimit pay.a to 2", "limit pay.a to 1"),
        ("limit denied.anyway to 1", ""),
    ] {
        assert_eq!(limits_widen(old, new), SAME, "{old}\n{new}");
    }
}
