//! What a host that enforces limits is told about a call.

use std::collections::BTreeSet;
use std::time::Duration;

use policy_eval::Request;
use serde_json::{Value, json};

use crate::support::{compile, request};

/// The conditions are unsure for this call, or true, so the limit applies.
fn identity(text: &str) -> String {
    compile(&[text]).charges(&Request::new("a"))[0].identity().to_owned()
}

fn groups(by: &str, args: &Value) -> (Vec<String>, Option<String>) {
    let policy = compile(&[&format!("limit a to 1 by {by}")]);
    let charge = policy.charges(&Request::new("a").args(args)).remove(0);
    (charge.groups(str::to_owned).iter().map(|it| it.join(" ")).collect(), charge.problem())
}

/// Stored totals are found by these spellings: a change here resets users' totals.
#[test]
fn the_spelling_of_an_identity_is_fixed() {
    assert_eq!(identity("limit a to 1"), r#"["a"]"#);
    assert_eq!(
        identity("limit b.*, a except b.c to 1 of args.'x y' per day by user, action else ask"),
        r#"["a","b.*"] except ["b.c"] of args."x y" per 86400s by [action,user]"#
    );
    let spellings = [
        ("user = ana unless has context.x", r#"not(context."x" has()),user =("ana")"#),
        ("any roles not in [b, a]", r#"any roles not in(["a","b"])"#),
        ("all roles like 'a*'", r#"all roles like(["a*"])"#),
        ("user != true or not agent = 1", "or[not(agent =(1)),user not =(true)]"),
        ("user < 0.5 and user <= 1e300 and user > -2", "user <(5e-1),user <=(1e300),user >(-2)"),
        (r"user matches '\d'", r#"user matches(["\\d"])"#),
        (
            "cwd under ['/a/**/b', '**/c', '~', './d/']",
            r#"cwd under(["**/c","./d","/a/**/b","~/"])"#,
        ),
        (
            "user at ['A.com', '*.b.com', '10.0.0.1']",
            r#"user at(["*.b.com","10.0.0.1/32","a.com"])"#,
        ),
        ("user >= $context.n", r#"user >=($context."n")"#),
        ("user in $staff", "user in($staff)"),
    ];
    for (condition, spelled) in spellings {
        let text = format!("let staff = [ana]\nlimit a where {condition} to 1");
        assert_eq!(identity(&text), format!(r#"["a"] where [{spelled}]"#));
    }
}

#[test]
fn layout_order_and_the_values_of_names_are_no_part_of_an_identity() {
    let first = "let staff = [ana]
        limit a, b where user in $staff and agent = x and tenant = 1 to 5 per day by user, agent";
    let second = "# moved\nLIMIT 'b',a WHERE (tenant == 1.0 AND agent=\"x\")\n AND user IN $staff
        TO 9 PER 24h BY agent,user ELSE ask BECAUSE 'why'\nlet staff = [ana, bo]";
    assert_eq!(identity(first), identity(second));
}

#[test]
fn limits_that_count_different_things_have_different_identities() {
    let limits = [
        "a to 1",
        "a* to 1",
        "a, b to 1",
        "a except b to 1",
        "a to 1 per day",
        "a to 1 per hour",
        "a to 1 by user",
        "a to 1 by args.x",
        "a to 1 of args.x",
        "a to 1 of args.x.y",
        "a to 1 of args.'x.y'",
        "a where user = 1 to 1",
        "a where user = '1' to 1",
        "a where user != 1 to 1",
        "a unless user = 1 to 1",
        "a where user = 1 and agent = 1 to 1",
        "a where user = 1 or agent = 1 to 1",
    ];
    let identities = BTreeSet::from(limits.map(|limit| identity(&format!("limit {limit}"))));
    assert_eq!(identities.len(), limits.len());
}

#[test]
fn a_charge_has_its_bound_period_and_amount() {
    let policy = compile(&["limit a to 2.5 of args.n per 90s\nlimit a to 7\nlimit b to 1"]);
    let args = json!({"n": 0.1});
    let charges = policy.charges(&Request::new("a").args(&args));
    let seen = charges.iter().map(|it| (it.rule().line(), it.bound(), it.period(), it.amount()));
    let sum = (1, json!(2.5), Some(Duration::from_secs(90)), Some(json!(0.1)));
    assert_eq!(Vec::from_iter(seen), [sum, (2, json!(7), None, Some(json!(1)))]);
}

#[test]
fn a_call_is_in_the_group_of_each_distinct_leaf() {
    let args = json!({"x": [1, 1.0, "1", [true], {}, null], "y": ["p", "q"]});
    assert_eq!(groups("args.x", &args).0, ["1", "\"1\"", "true", "null"]);
    let pairs = [r#""a" "p" null"#, r#""a" "q" null"#];
    assert_eq!(groups("user, args.y, action", &args).0, pairs);
    for (side, is_past) in [(8, false), (9, true), (10_000, true)] {
        let args = json!({"x": Vec::from_iter(0..side), "y": Vec::from_iter(0..8)});
        let (groups, problem) = groups("args.x, args.y", &args);
        assert_eq!((groups.len(), problem.is_some()), (64, is_past));
    }
}

#[test]
fn names_count_by_what_they_hold_except_in_an_operand() {
    let identity = |text: &str| {
        let call = json!({"action": "a", "user": "b", "args": {"x": "/c"}});
        compile(&[text]).charges(&request(&call))[0].identity().to_owned()
    };
    let named = |users| {
        identity(&format!(
            "let users = [{users}]\nlet tools = [z, a]\nlet set = [args.x]\nlet ours = (user in $users)
            limit $tools where $ours and $set under \"/\" to 1"
        ))
    };
    assert_eq!(named("b"), named("b, c"));
    assert_eq!(
        named("b"),
        identity("let users = [b]\nlimit a, z where args.x under \"/\" and user in $users to 1")
    );
    let spliced =
        |users| identity(&format!("let users = [{users}]\nlimit a where user in [$users, d] to 1"));
    assert_eq!(
        (spliced("b"), spliced("b, c")),
        (spliced("b, c"), r#"["a"] where [user in(["d",$users])]"#.into())
    );
    assert_ne!(
        identity("limit a where user = b to 1"),
        identity("limit a where user = b ignoring case to 1")
    );
}
