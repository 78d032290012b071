//! `of`.

use serde_json::json;

use crate::{calling::*, limited, pay_n, room, wait};

#[test]
fn sums_are_exact_decimals() {
    let cases = [
        ("0.3", json!([0.1, 0.2]), json!(1e-300)),
        ("1", json!([0.7, 0.1, 0.1, 0.1, 0, -0.0]), json!(5e-324)),
        ("1e308", json!([1e-308, 9e307]), json!(1e307)),
        ("1e308", json!([1e308]), json!(1e-308)),
        ("9007199254740993", json!([9_007_199_254_740_992_u64, 1]), json!(1)),
        ("18446744073709551615", json!([u64::MAX]), json!(0.5)),
    ];
    for (bound, fitting, too_much) in cases {
        let guard = limited(&format!("limit pay to {bound} of args.n"));
        for amount in fitting.as_array().unwrap() {
            assert_eq!(outcome(&guard, pay_n(amount.clone())), "ran", "{amount} of {bound}");
        }
        assert_eq!(outcome(&guard, pay_n(too_much)), "limited", "{bound}");
    }
}

#[test]
fn an_amount_that_is_not_one_number_of_zero_or_more_is_past_the_limit() {
    let guard = limited("limit pay to 10 of args.n per day");
    let amounts = json!([-1, -1e-300, "1", true, null, {}, [], [1, 1], [1, null], ["x", 1]]);
    for amount in amounts.as_array().unwrap() {
        let refusal = attempt(&guard, pay_n(amount.clone())).unwrap_err();
        assert!(
            refusal.message().contains("args.n is not one number of zero or more"),
            "{refusal}"
        );
        assert_eq!(wait(&guard, pay_n(amount.clone())), None);
    }
    assert_eq!(outcome(&guard, pay(json!({}))), "limited");
    assert_eq!(room(&guard, &pay_n(json!([5]))), 2);
}

#[test]
fn a_refused_call_adds_to_no_total() {
    let guard = limited("deny pay where args.n = 2\nlimit pay to 3\nlimit pay to 10 of args.n");
    let outcomes = [2, 8, 3, 11].map(|amount| outcome(&guard, pay_n(amount)));
    assert_eq!(outcomes, ["denied", "ran", "limited", "limited"]);
    assert_eq!(room(&guard, &pay_n(0)), 2);
}
