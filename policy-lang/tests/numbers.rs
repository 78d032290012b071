//! Numbers compare by value.

use policy_lang::tree::{Check, Number};

use crate::test;

fn number(text: &str) -> Number {
    let Check::Compare(_, number) = test(&format!("args.n > {text}")).check else { panic!() };
    number
}

#[test]
fn spellings_of_one_value_are_equal() {
    for (left, right) in [
        ("1", "1.0"),
        ("-0", "0.0"),
        ("1_000", "1E3"),
        ("9223372036854775808", "9223372036854775808.0"),
    ] {
        assert_eq!(number(left), number(right));
    }
}

#[test]
fn order_is_exact_across_integers_and_doubles() {
    let ascending = "-1e300 -1e19 -9223372036854775808 -9223372036854775807 -1.5 -1 -0.5 0 5e-324 1 1.5 \
        9007199254740992.0 9007199254740993 9223372036854775807 9223372036854775808 \
        18446744073709551615 18446744073709551616 1e300";
    let numbers: Vec<_> = ascending.split(' ').map(number).enumerate().collect();
    for (i, left) in &numbers {
        for (j, right) in &numbers {
            assert_eq!(
                (left.cmp(right), left == right),
                (i.cmp(j), i == j),
                "{left} against {right}"
            );
        }
    }
}
