//! A token is fetched only for a cleared call, and only its handler sees it.

use std::sync::{Arc, Mutex};

use mcp_binding::{Safeguards, Token};
use policy_guard::{CredentialError, CredentialProvider, CredentialRequest};
use tracing::{Event, Metadata, Subscriber, field::Field, span};

use super::*;

const SECRET: &str = "tok-5f1c9e";

/// Keeps what it is asked, or as a subscriber, every crate's logs at every level.
#[derive(Clone, Default)]
struct Notes(Arc<Mutex<Vec<String>>>);

impl Notes {
    fn add(&self, note: String) {
        self.0.lock().unwrap().push(note);
    }

    fn take(&self) -> Vec<String> {
        std::mem::take(&mut self.0.lock().unwrap())
    }

    fn visitor(&self) -> impl tracing::field::Visit {
        |_: &Field, value: &dyn std::fmt::Debug| self.add(format!("{value:?}"))
    }
}

impl CredentialProvider for Notes {
    async fn token(&self, request: CredentialRequest<'_>) -> Result<Token, CredentialError> {
        let user = request.caller().user_name().unwrap();
        self.add(format!("{user} {} {}", request.connection(), request.scopes().join(" ")));
        let token = (request.connection() == "bank").then(|| Token::new(SECRET));
        token.ok_or_else(|| CredentialError::new("the vault is sealed"))
    }
}

impl Subscriber for Notes {
    fn enabled(&self, _: &Metadata<'_>) -> bool {
        true
    }
    fn new_span(&self, span: &span::Attributes<'_>) -> span::Id {
        span.record(&mut self.visitor());
        span::Id::from_u64(1)
    }
    fn record(&self, _: &span::Id, values: &span::Record<'_>) {
        values.record(&mut self.visitor());
    }
    fn event(&self, event: &Event<'_>) {
        event.record(&mut self.visitor());
    }
    fn record_follows_from(&self, _: &span::Id, _: &span::Id) {}
    fn enter(&self, _: &span::Id) {}
    fn exit(&self, _: &span::Id) {}
}

/// Repeats its token, as a service's own error page may.
async fn careless(input: Refund, call: ToolCall) -> Result<Receipt, String> {
    let token = call.token().unwrap();
    tracing::info!("handling {call:?} {token:?} {:?}", call.context());
    let note = format!("sent {} ({})", token.expose(), token.expose() == SECRET);
    if input.cents == 0 { Err(note) } else { Ok(Receipt { note }) }
}

#[tokio::test]
async fn a_provider_is_asked_once_a_call_is_cleared_and_its_token_shows_nowhere() {
    let (logs, asked) = (Notes::default(), Notes::default());
    tracing::subscriber::set_global_default(logs.clone()).unwrap();
    let policy = "allow shop.* where args.cents < 2\nask shop.* where args.cents = 2 via finance";
    let guard = guard(policy).connection("bank", asked.clone()).connection("down", asked.clone());
    let mut shown = format!("{guard:?}");
    let guard = guard.build().unwrap();
    let tool = |name, connection| {
        let safeguards = Safeguards::new().connection(connection).scopes(["pay", "read"]);
        TypedTool::new(name, "", careless).safeguards(safeguards)
    };
    let server = shop(&guard).tool(tool("refund", "bank")).tool(tool("other", "down"));
    shown += &format!("{guard:?} {server:?}");

    for client in Client::both(server).await {
        client.0.list_all_tools().await.unwrap();
        assert_eq!(status(&client.refund(3).await), "denied");
        assert_eq!(status(&client.call("refund", json!({"cents": 1})).await), "invalid");
        let pending = client.refund(2).await;
        approve(&guard, &pending, "finance");
        assert!(asked.take().is_empty());

        for cents in [2, 1, 0] {
            let result = client.refund(cents).await.to_string();
            assert!(result.contains("(true)"), "{result}");
            assert_eq!(asked.take(), ["ana bank pay read"]);
            shown += &result;
        }
        let tokenless = client.call("other", json!({"order": 7, "cents": 1})).await;
        assert_eq!(status(&tokenless), "denied");
        assert_eq!(asked.take(), ["ana down pay read"]);
    }
    shown += &logs.take().join("\n");
    assert!(shown.contains("handling ToolCall") && shown.contains("the vault is sealed"));
    assert!(!shown.contains(SECRET), "{shown}");
}
