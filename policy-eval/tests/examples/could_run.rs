//! Which tools a caller is shown.

use policy_eval::Request;

use crate::support::compile;

fn shown(policy: &str, call: Request<'_>) -> bool {
    compile(&[policy]).could_run(&call)
}

#[test]
fn an_action_that_is_always_denied_is_hidden() {
    for policy in
        ["allow b", "allow *\ndeny a", "allow * except a", "default allow\ndefault deny for a"]
    {
        assert!(!shown(policy, Request::new("a")), "{policy}");
    }
}

#[test]
fn an_action_that_some_arguments_allow_is_shown() {
    for policy in [
        "allow a where args.amount < 5",
        "ask a where args.path under \"/srv\"",
        "allow a\ndeny a where args.amount > 5",
        "default ask\ndeny a unless has args.reason",
    ] {
        assert!(shown(policy, Request::new("a")), "{policy}");
    }
}

#[test]
fn what_is_known_of_the_caller_can_hide_an_action() {
    let policy =
        "allow a where any roles = dev and args.amount < 5\ndeny a where user = bo or has args.x";
    let call = Request::new("a");
    assert!(shown(policy, call.user("ana").roles(&["dev"])));
    assert!(!shown(policy, call.user("ana").roles(&["qa"])));
    assert!(!shown(policy, call.user("bo").roles(&["dev"])));
}

#[test]
fn doubt_about_the_caller_hides_what_no_arguments_could_rescue() {
    assert!(!shown("allow a where user != guest", Request::new("a")));
    assert!(!shown("allow a\ndeny a where user = guest", Request::new("a")));
    assert!(!shown("ask a where user = ana", Request::new("a")));
    assert!(shown("allow a\ndeny a where user = guest and has args.x", Request::new("a")));
}

#[test]
fn the_resource_is_open_only_while_it_is_unset() {
    for policy in ["allow a where resource = x", "allow a where user = $resource"] {
        let call = Request::new("a").user("x");
        assert!(shown(policy, call), "{policy}");
        assert!(shown(policy, call.resource("x")), "{policy}");
        assert!(!shown(policy, call.resource("y")), "{policy}");
    }
}

#[test]
fn any_layer_can_hide_an_action() {
    let policy = compile(&["allow *", "default allow\ndeny a"]);
    assert!(!policy.could_run(&Request::new("a")));
    assert!(policy.could_run(&Request::new("b")));
}
