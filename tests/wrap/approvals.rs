//! Asks that the client cannot answer, `gavel approvals`, and limits.

use serde_json::{Value, json};

use super::{Client, Desk, Era, PAIRS, decision, refusal};

const ASKING: &str = "allow t.*\nask t.echo";

fn pending(client: &mut Client, value: Value) -> String {
    let answer = client.call("echo", value);
    assert_eq!(refusal(&answer), "pending");
    decision(&answer)["approvalId"].as_str().unwrap().to_owned()
}

fn open(desk: &Desk) -> Vec<Value> {
    let (_, list, _) = desk.run("approvals list --format json", &[]);
    serde_json::from_str::<Value>(&list).unwrap()["approvals"].as_array().unwrap().clone()
}

#[test]
fn an_approved_call_runs_once_even_after_a_restart() {
    for (era, kind) in PAIRS {
        let desk = Desk::new(ASKING);
        let mut client = desk.connect("-p a.policy", era, kind);
        let id = pending(&mut client, json!(1));
        assert_eq!(pending(&mut client, json!(1)), id);
        client.finish();
        let [listed] = &open(&desk)[..] else { panic!() };
        assert_eq!((&listed["id"], &listed["args"]), (&json!(id), &json!({ "value": 1 })));

        let (status, said, _) = desk.run(&format!("approvals approve {id} --store gavel.db"), &[]);
        assert!(status == Some(0) && said.starts_with("Approved. t.echo"), "{said}");
        let mut client = desk.connect("-p a.policy", era, kind);
        assert_ne!(pending(&mut client, json!(2)), id);
        assert_eq!(refusal(&client.call("echo", json!(1))), &Value::Null);
        assert_ne!(pending(&mut client, json!(1)), id);
        // The one that ran, and this question.
        assert_eq!(client.seen_by_server("tools/call").len(), 2);
        assert_eq!(desk.run(&format!("approvals approve {id}"), &[]).0, Some(1));
        client.finish();
    }
}

#[test]
fn several_are_answered_at_once_and_by_the_start_of_their_ids() {
    let desk = Desk::new(ASKING);
    let mut client = desk.connect("-p a.policy", Era::Session, "session");
    let [first, second, third] = [1, 2, 3].map(|value| pending(&mut client, json!(value)));
    let ids = format!(
        "{} zzzz {} {}",
        first.get(..8).unwrap().to_uppercase(),
        third.get(..3).unwrap(),
        second.get(..8).unwrap()
    );
    let (status, said, complaint) = desk.run(&format!("approvals approve {ids}"), &[]);
    assert_eq!((status, said.matches(": Approved.").count()), (Some(1), 2), "{said}");
    assert!(complaint.contains("\"zzzz\" is open in gavel.db"), "{complaint}");
    assert!(complaint.contains("give at least 4 characters"), "{complaint}");
    let ran = [1, 2, 3].map(|value| refusal(&client.call("echo", json!(value))).is_null());
    assert_eq!(ran, [true, true, false]);
    client.finish();
}

#[test]
fn a_grant_is_shown_before_it_is_given_and_can_be_listed_and_revoked() {
    let desk = Desk::new(ASKING);
    let mut client = desk.connect("-p a.policy", Era::Session, "session");
    let (id, covers) = (pending(&mut client, json!(1)), "only for the rule `ask t.echo`");
    assert!(desk.run("approvals list", &[]).1.contains(covers));
    let (status, _, complaint) = desk.run(&format!("approvals approve {id} --for 9h"), &[]);
    assert!(status == Some(1) && complaint.contains("at most 8h"), "{complaint}");
    assert!(desk.run(&format!("approvals approve {id} --for 1h"), &[]).1.contains(covers));
    assert_eq!(refusal(&client.call("echo", json!(2))), &Value::Null);
    assert!(desk.run("approvals grants", &[]).1.contains(covers));
    assert!(desk.run("approvals grants --format json", &[]).1.contains(&id));
    assert!(
        desk.run(&format!("approvals revoke {}", id.get(..6).unwrap()), &[])
            .1
            .starts_with("Revoked.")
    );
    assert!(desk.run("approvals grants", &[]).1.starts_with("No grant stands in "));
    pending(&mut client, json!(2));
    client.finish();
}

#[test]
fn a_rejection_reaches_the_model_with_its_reason() {
    let desk = Desk::new(ASKING);
    let mut client = desk.connect("-p a.policy", Era::Session, "session");
    let id = pending(&mut client, json!(1));
    assert_eq!(desk.run(&format!("approvals reject {id} --reason too-early"), &[]).0, Some(0));
    let answer = client.call("echo", json!(1));
    assert_eq!(refusal(&answer), "rejected");
    assert!(answer["result"]["content"][0]["text"].as_str().unwrap().contains("too-early"));
    let (_, list, _) = desk.run("approvals list", &[]);
    assert!(list.starts_with("No approval is open in ") && list.ends_with("gavel.db.\n"), "{list}");
    client.finish();
}

#[test]
fn arguments_are_shown_in_full_and_stay_text() {
    let desk = Desk::new(ASKING);
    let mut client = desk.connect("-p a.policy", Era::Session, "session");
    let value = format!("\u{1b}[2J\u{202e}\n  status    approved{}end", "x".repeat(50_000));
    pending(&mut client, json!(value));
    client.finish();
    let (_, list, _) = desk.run("approvals list", &[]);
    assert!(list.contains("xend\"") && list.contains("needs 1 approver on default"));
    assert!(!list.contains(['\u{1b}', '\u{202e}']) && !list.contains("\n  status    approved"));
    assert_eq!(open(&desk)[0]["args"]["value"], value);
}

#[cfg(unix)]
#[test]
fn a_channel_takes_answers_by_user_and_group_and_never_by_the_environment() {
    let me = whoami::username().unwrap();
    let group = uzers::get_effective_groupname().unwrap().into_string().unwrap();
    for (channel, flags, status, said) in [
        (format!("roles = ['{group}']"), "--user ana", 0, "Approved"),
        (format!("users = ['{me}']\nrequester_may_answer = true"), "", 0, "Approved"),
        (format!("users = ['{me}']"), "", 1, "on finance, you made this call"),
        (
            "users = ['boss']\nroles = ['boss']".into(),
            "--user ana",
            1,
            &format!("nor any of your roles. You are the user {me}"),
        ),
        ("approvers = 2".into(), "--user ana", 0, "still needs 1 more approver on finance"),
    ] {
        let desk = Desk::new("ask t.echo via finance");
        desk.write(
            "gavel.toml",
            &format!("policies = ['a.policy']\n[channels.finance]\n{channel}"),
        );
        let mut client =
            desk.connect(&format!("--config gavel.toml {flags}"), Era::Session, "both");
        let id = pending(&mut client, json!(1));
        // The second answer is the same person's, whatever the environment says.
        for claimed in ["boss", "other"] {
            let mut approve = desk.command(&format!("approvals approve {id}"), &[]);
            let run = approve.env("USER", claimed).env("LOGNAME", claimed).output().unwrap();
            let text = String::from_utf8([run.stdout, run.stderr].concat()).unwrap();
            assert!(run.status.code() == Some(status) && text.contains(said), "{channel}: {text}");
        }
        assert_eq!(refusal(&client.call("echo", json!(1))).is_null(), said == "Approved");
        client.finish();
    }
}

#[test]
fn a_limit_holds_across_restarts_and_says_when_to_retry() {
    let desk = Desk::new("allow t.*\nlimit t.echo to 2 per day");
    for runs in [true, true, false] {
        let mut client = desk.connect("-p a.policy", Era::Session, "session");
        let answer = client.call("echo", json!(1));
        assert_eq!(refusal(&answer).as_str(), (!runs).then_some("limited"));
        assert_eq!(decision(&answer)["retryAfterSeconds"].is_u64(), !runs);
        client.finish();
    }
}
