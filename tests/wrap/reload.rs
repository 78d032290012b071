//! A policy that changes under a running `gavel wrap`.

use serde_json::{Value, json};

use super::{Desk, Era, forwarding::listen, refusal};

/// As editors save, so that no pause of this thread shows gavel half a file.
fn replace(desk: &Desk, policy: &str) {
    desk.write("next", policy);
    std::fs::rename(desk.0.path().join("next"), desk.0.path().join("a.policy")).unwrap();
}

#[test]
fn a_good_change_is_enforced_and_the_client_is_told() {
    for era in [Era::Session, Era::Stateless] {
        let desk = Desk::new("allow t.*");
        let mut client = desk.connect("-p a.policy", era, "both");
        if era == Era::Stateless {
            listen(&mut client, &json!({ "toolsListChanged": true }));
        }
        assert_eq!(refusal(&client.call("echo", json!(1))), &Value::Null);
        replace(&desk, "allow t.*\ndeny t.echo");
        assert_eq!(client.next()["method"], "notifications/tools/list_changed");
        assert_eq!(refusal(&client.call("echo", json!(1))), "denied");
        client.finish();
    }
}

#[test]
fn a_bad_change_leaves_the_last_good_policy_and_says_so() {
    let desk = Desk::new("allow t.echo");
    let mut client = desk.connect("--production -p a.policy", Era::Session, "session");
    let changes = [
        (Some("allow t.*\ndeny"), "a.policy:2:"),
        (Some(""), "a.policy is empty"),
        (None, "cannot read a.policy"),
        (Some("default allow"), "production mode"),
        (Some("allow t.*\nask t.die via nobody"), "no channel named"),
    ];
    for (policy, cause) in changes {
        match policy {
            Some(policy) => replace(&desk, policy),
            None => std::fs::remove_file(desk.0.path().join("a.policy")).unwrap(),
        }
        client.await_log(cause);
        assert_eq!(refusal(&client.call("echo", json!(0))), &Value::Null);
        assert_eq!(refusal(&client.call("count", json!(0))), "denied");
    }
    replace(&desk, "allow t.count");
    client.await_log("reloaded the policy");
    assert_eq!(refusal(&client.call("count", json!(0))), &Value::Null);
    assert_eq!(client.finish().1.matches("POLICY NOT RELOADED").count(), changes.len());
}
