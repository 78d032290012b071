//! An ask is put to the client's user, and only an accept runs the call, once.

use std::sync::{Arc, Mutex};

use mcp_binding::{Binding, BindingBuilder, Channel, Guard, Policy};
use policy_guard::Approver;
use rmcp::{
    ClientHandler, ErrorData, RoleClient, ServiceExt,
    model::*,
    service::{ClientServiceExt, NotificationContext, RequestContext, RunningService},
};
use serde_json::{Value, json};

use crate::{
    harness::{ERAS, Era, binding},
    server::Recorder,
};

/// Gives one answer to everything, and keeps what it was asked.
#[derive(Clone)]
struct User {
    answer: Option<ElicitationAction>,
    asked: Arc<Mutex<Vec<String>>>,
    /// What it chooses, if the form offers that.
    choice: Arc<Mutex<Option<&'static str>>>,
    progress: Arc<tokio::sync::Notify>,
}

impl ClientHandler for User {
    fn get_info(&self) -> ClientConfig {
        let mut config = ClientConfig::default();
        config.capabilities = serde_json::from_value(json!({"elicitation": {}})).unwrap();
        config.protocol_version = ProtocolVersion::V_2025_11_25;
        config
    }

    async fn create_elicitation(
        &self,
        form: ElicitRequestParams,
        _: RequestContext<RoleClient>,
    ) -> Result<ElicitResult, ErrorData> {
        self.asked.lock().unwrap().push(json!(form)["message"].as_str().unwrap().into());
        let offered = json!(form)["requestedSchema"]["properties"]["approve"]["enum"].to_string();
        let choice = self.choice.lock().unwrap().filter(|choice| offered.contains(choice));
        let answer = self.answer.clone().ok_or(ErrorData::internal_error("away", None))?;
        let mut result = ElicitResult::new(answer);
        result.content = choice.map(|choice| json!({"approve": choice}));
        Ok(result)
    }

    async fn on_progress(&self, _: ProgressNotificationParam, _: NotificationContext<RoleClient>) {
        self.progress.notify_one();
    }
}

struct Session(RunningService<RoleClient, User>, Recorder);

impl Session {
    async fn new(era: Era, policy: &str, answer: Option<ElicitationAction>) -> Self {
        Self::of(era, binding(policy), answer).await
    }

    async fn of(era: Era, binding: BindingBuilder, answer: Option<ElicitationAction>) -> Self {
        let (server, (ours, theirs)) = (Recorder::default(), tokio::io::duplex(1 << 16));
        let guarded = binding.build().unwrap().wrap(server.clone());
        tokio::spawn(async { guarded.serve(theirs).await.unwrap().waiting().await });
        let user = User {
            answer,
            asked: Arc::default(),
            choice: Arc::default(),
            progress: Arc::default(),
        };
        Self(user.serve_with_lifecycle(ours, era.lifecycle()).await.unwrap(), server)
    }

    /// The status of a whole call, with the client answering as it goes: null if it ran.
    async fn call(&self, args: Value) -> Value {
        let call = serde_json::from_value(json!({"name": "close", "arguments": args})).unwrap();
        json!(self.0.call_tool(call).await.unwrap())["_meta"]["gavel/decision"]["status"].clone()
    }

    /// One request, which follows `earlier` with an accept.
    async fn round(&self, id: &str, earlier: &Value) -> Value {
        let mut params = json!({"name": "close", "arguments": {"id": id}});
        if let Some(state) = earlier.get("requestState") {
            params["requestState"] = state.clone();
            params["inputResponses"] = json!({"gavel-approval": {"action": "accept"}});
        }
        let request = json!({"method": "tools/call", "params": params});
        json!(self.0.send_request(serde_json::from_value(request).unwrap()).await.unwrap())
    }

    fn asked(&self) -> Vec<String> {
        self.0.service().asked.lock().unwrap().clone()
    }
}

const ACCEPT: Option<ElicitationAction> = Some(ElicitationAction::Accept);

fn is_question(result: &Value) -> bool {
    result["inputRequests"]["gavel-approval"]["method"] == "elicitation/create"
}

#[tokio::test]
async fn the_user_sees_the_action_the_arguments_and_the_rule() {
    for era in ERAS {
        let session = Session::new(era, "\nask s.close because \"final\"", ACCEPT).await;
        assert_eq!(session.call(json!({"id": "7\n\u{202e}x"})).await, Value::Null);
        let [question] = &*session.asked() else { panic!("one question") };
        let expected = "Allow this call of `s.close`?\n\nArguments:\n  \"id\": \"7\\n\\u202Ex\"\n\n\
                        Rule: ask s.close because \"final\" (test.policy:2)";
        assert_eq!(question, expected);
        assert_eq!(session.1.take().len(), 1);
    }
}

#[tokio::test]
async fn a_long_argument_hides_no_other() {
    let session = Session::new(Era::Handshake, "ask s.close", ACCEPT).await;
    session.call(json!({"force": "x".repeat(5_000), "id": "last"})).await;
    let question = session.asked().concat();
    assert!(
        question.contains("[3002 more characters NOT SHOWN]\n  \"id\": \"last\""),
        "{question}"
    );
}

#[tokio::test]
async fn nothing_but_an_accept_runs_the_call() {
    let refusals =
        [(ElicitationAction::Decline, "rejected"), (ElicitationAction::Cancel, "pending")];
    let cases = ERAS.into_iter().flat_map(|era| refusals.clone().map(|answer| (era, answer)));
    for (era, (answer, status)) in cases {
        let session = Session::new(era, "ask s.close", Some(answer)).await;
        assert_eq!(session.call(json!({})).await, status);
        assert_eq!((session.asked().len(), session.1.take().len()), (1, 0));
    }
}

#[tokio::test]
async fn an_accept_means_once_unless_a_grant_is_chosen() {
    for era in ERAS {
        let session = Session::new(era, "ask s.close", ACCEPT).await;
        for (choice, asked) in [(None, 1), (Some("once"), 2), (Some("for 1h"), 3), (None, 3)] {
            *session.0.service().choice.lock().unwrap() = choice;
            assert_eq!(session.call(json!({"id": asked.to_string()})).await, Value::Null);
            assert_eq!(session.asked().len(), asked);
        }
    }
}

#[tokio::test]
async fn a_cancelled_form_leaves_the_call_waiting_for_another_approver() {
    for era in ERAS {
        let waiting = Channel::new("default").wait(std::time::Duration::from_secs(60));
        let guard = Guard::builder(Policy::compile("test.policy", "ask s.close").unwrap());
        let guard = guard.channel(waiting).build().unwrap();
        let binding = Binding::builder("s", guard.clone());
        let session = Session::of(era, binding, Some(ElicitationAction::Cancel)).await;
        let approve = async {
            session.0.service().progress.notified().await;
            let approvals = guard.approvals();
            approvals.approve(approvals.list().unwrap()[0].id(), &Approver::new("bo")).unwrap();
        };
        assert_eq!(tokio::join!(session.call(json!({})), approve).0, Value::Null);
        assert_eq!((session.asked().len(), session.1.take().len()), (1, 1));
    }
}

#[tokio::test]
async fn a_question_that_gets_no_answer_stays_pending() {
    let session = Session::new(Era::Handshake, "ask s.close", None).await;
    assert_eq!(session.call(json!({})).await, "pending");
    assert_eq!((session.asked().len(), session.1.take().len()), (1, 0));
}

#[tokio::test]
async fn the_user_is_not_asked_what_is_not_theirs_to_answer() {
    for (policy, status) in [
        ("ask s.close via finance", "pending"),
        ("ask s.close\nask s.* via finance", "pending"),
        ("deny s.close", "denied"),
    ] {
        for era in ERAS {
            let session = Session::new(era, policy, ACCEPT).await;
            assert_eq!(session.call(json!({})).await, status);
            assert_eq!((session.asked().len(), session.1.take().len()), (0, 0));
        }
    }
}

#[tokio::test]
async fn an_accept_counts_once_and_only_for_the_call_that_was_shown() {
    let session = Session::new(Era::Stateless, "ask s.close", ACCEPT).await;
    let question = session.round("1", &Value::Null).await;
    let made_up = json!({"requestState": "gavel-ask:00000000000000000000000000000000"});
    assert!(is_question(&question));
    assert!(is_question(&session.round("1", &made_up).await));
    assert!(is_question(&session.round("2", &question).await));
    assert_eq!(session.1.take(), [""; 0]);

    assert_eq!(session.round("1", &question).await["isError"], false);
    assert!(is_question(&session.round("1", &question).await));
    assert_eq!(session.1.take(), [r#"close {"id":"1"}"#]);
}

#[tokio::test]
async fn an_approval_outlasts_the_handlers_own_rounds_but_cannot_restart_them() {
    let session = Session::new(Era::Stateless, "ask s.close", ACCEPT).await;
    let halfway = session.round("slow", &session.round("slow", &Value::Null).await).await;
    assert_eq!(session.1.take(), ["begun null"]);

    let bare = halfway["requestState"].as_str().unwrap().strip_suffix(":half:way").unwrap();
    assert!(is_question(&session.round("slow", &json!({"requestState": bare})).await));
    assert_eq!(session.round("slow", &halfway).await["isError"], false);
    assert!(is_question(&session.round("slow", &halfway).await));
    assert_eq!(session.1.take(), [r#"close {"id":"slow"}"#]);
}

#[tokio::test]
async fn an_accept_that_was_never_asked_for_does_not_answer_another_channel() {
    let session = Session::new(Era::Stateless, "ask s.close via finance", ACCEPT).await;
    let pending = session.round("1", &Value::Null).await;
    let id = pending["_meta"]["gavel/decision"]["approvalId"].as_str().unwrap();
    let again = session.round("1", &json!({"requestState": format!("gavel-ask:{id}")})).await;
    assert_eq!(again["_meta"], pending["_meta"]);
    assert_eq!(session.1.take(), [""; 0]);
}

#[tokio::test]
async fn the_rounds_of_one_call_count_once_against_a_limit() {
    let session = Session::new(Era::Stateless, "allow s.close\nlimit s.close to 1", ACCEPT).await;
    let halfway = session.round("slow", &Value::Null).await;
    assert_eq!(session.round("slow", &halfway).await["isError"], false);
    let replayed = session.round("slow", &halfway).await;
    assert_eq!(replayed["_meta"]["gavel/decision"]["status"], "limited");
}
