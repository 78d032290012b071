use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering},
};

use policy_guard::{Approver, Caller, HookCall, RunError, Safeguards, Status, Store};
use serde_json::{Value, json};

use crate::{audited, builder, call, echo, guard, object, refusal, withheld};

/// Appends `name` to the argument `path`, and in capitals to the result's.
fn marking(name: &'static str) -> Safeguards {
    let mark = |old: &Value, new: &str| json!({"path": format!("{}{new}", old.as_str().unwrap())});
    Safeguards::new()
        .before(name, move |call: HookCall| async move {
            Ok::<_, String>(object(mark(&call.args()["path"], name)))
        })
        .after(name, move |_, result: Value| async move {
            Ok::<_, String>(mark(&result["path"], &name.to_uppercase()))
        })
}

#[tokio::test]
async fn hooks_run_as_added_but_for_those_excluded() {
    let guard = (builder("allow t").safeguards("*", marking("a")).safeguards("*", marking("b")))
        .safeguards("t", marking("c").without_hook("b"))
        .safeguards("other", marking("d"));
    let result = echo(&guard.build().unwrap(), call(json!({"path": ""}))).await;
    assert_eq!(result.unwrap()["path"], "acAC");
}

#[tokio::test]
async fn changed_arguments_and_their_resource_are_decided_again() {
    let call = call(json!({"path": "x"})).resource_from(|args| Some(args["path"].as_str()?.into()));
    for test in ["args.path = xa", "resource = xa", "args.path = x"] {
        let guard = guard(&format!("allow t\ndeny t where {test}"), marking("a"));
        assert_eq!(refusal(echo(&guard, call.clone()).await).status(), Status::Denied, "{test}");
    }
    let short = call.schema(object(json!({"properties": {"path": {"maxLength": 1}}})));
    let outcome = echo(&guard("allow t", marking("a")), short).await;
    assert_eq!(refusal(outcome).status(), Status::Invalid);
}

#[tokio::test]
async fn an_approval_is_for_the_changed_arguments_and_they_change_once() {
    let (guard, call) = (guard("ask t", marking("a")), call(json!({"path": "x"})));
    let Err(RunError::Question(question)) = echo(&guard, call.clone().attended()).await else {
        panic!("nobody was asked");
    };
    assert!(question.text().contains("\"xa\""));
    assert_eq!(echo(&guard, question.answer(true)).await.unwrap()["path"], "xaA");

    let pending = refusal(echo(&guard, call).await);
    let id = pending.approval_id().unwrap();
    guard.approvals().approve(id, &Approver::new("bo")).unwrap();
    let resumed =
        guard.resume_json(id, Caller::new(), async |it| Ok::<_, String>(it.into_args().into()));
    assert_eq!(resumed.await.unwrap()["path"], "xaA");
}

#[tokio::test]
async fn resuming_cannot_shed_a_calls_own_safeguards() {
    let guard = guard("ask t", Safeguards::new());
    let call = call(json!({"cost": 1})).safeguards(Safeguards::new().redact(["cost"]));
    let pending = refusal(echo(&guard, call.clone()).await);
    let id = pending.approval_id().unwrap();
    guard.approvals().approve(id, &Approver::new("bo")).unwrap();
    let resumed = guard.resume_json(id, Caller::new(), async |_| Ok::<_, String>(json!(1))).await;
    assert!(refusal(resumed).message().contains("repeat it"));
    assert_eq!(echo(&guard, call).await.unwrap(), json!({}));
}

#[tokio::test]
async fn a_failing_hook_stops_the_call_or_withholds_the_result() {
    let before = guard("allow t", Safeguards::new().before("scan", async |_| Err("marker")));
    let stopped = refusal(echo(&before, call(json!({}))).await).to_string();
    let after = guard("allow t", Safeguards::new().after("scan", async |_, _| Err("marker")));
    for message in [stopped, withheld(echo(&after, call(json!({}))).await)] {
        assert!(message.contains("`scan`") && !message.contains("marker"), "{message}");
    }
}

#[tokio::test]
async fn an_authorizer_denies_on_record_and_spends_nothing() {
    let (store, is_down) = (Store::memory(), Arc::new(AtomicBool::new(false)));
    let down = Arc::clone(&is_down);
    let all = Safeguards::new().authorizer(move |call: HookCall| {
        let is_owner = call.resource() == call.caller().user_name();
        std::future::ready(if down.load(Ordering::SeqCst) { Err("down") } else { Ok(is_owner) })
    });
    let guard = builder("ask t\nlimit t to 1 per hour").store(store.clone()).safeguards("t", all);
    let guard = guard.build().unwrap();
    let of = |owner| call(json!({})).caller(Caller::new().user("ana")).resource(owner);
    assert_eq!(refusal(echo(&guard, of("bo")).await).status(), Status::Denied);
    assert_eq!(audited(&guard, &store), ["denied"]);

    let pending = refusal(echo(&guard, of("ana")).await);
    guard.approvals().approve(pending.approval_id().unwrap(), &Approver::new("bo")).unwrap();
    is_down.store(true, Ordering::SeqCst);
    assert_eq!(refusal(echo(&guard, of("ana")).await).status(), Status::Denied);
    assert_eq!(audited(&guard, &store).last().unwrap(), "denied");
    is_down.store(false, Ordering::SeqCst);
    assert!(echo(&guard, of("ana")).await.is_ok());
}
