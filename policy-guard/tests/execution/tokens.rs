use std::sync::{Arc, Mutex};

use policy_guard::{
    CredentialError, CredentialProvider, CredentialRequest, Guard, Mode, RunError, Safeguards,
    Token,
};
use serde_json::json;

use crate::{builder, call, echo, refusal};

const SECRET: &str = "s3/cr+et";

/// Records the scopes that it is asked for, and has no token for `admin`.
#[derive(Clone, Default)]
struct Vault(Arc<Mutex<Vec<String>>>);

impl CredentialProvider for Vault {
    async fn token(&self, request: CredentialRequest<'_>) -> Result<Token, CredentialError> {
        self.0.lock().unwrap().push(request.scopes().join(" "));
        let is_granted = request.scopes() != ["admin"];
        is_granted.then(|| Token::new(SECRET)).ok_or_else(|| CredentialError::new("no"))
    }
}

fn connected(mode: Mode, scope: &str) -> (Guard, Vault) {
    let (vault, all) = (Vault::default(), Safeguards::new().connection("c").scopes([scope]));
    let guard = builder("allow t where args.n = 1\nask t where args.n = 2").mode(mode);
    (guard.connection("c", vault.clone()).safeguards("t", all).build().unwrap(), vault)
}

#[tokio::test]
async fn only_a_cleared_call_gets_a_token_and_it_does_not_come_back() {
    for mode in [Mode::Enforce, Mode::Observe] {
        let (guard, vault) = connected(mode, "repo");
        for n in [2, 3].into_iter().filter(|_| mode == Mode::Enforce) {
            refusal(echo(&guard, call(json!({"n": n}))).await);
        }
        let outcome = guard.run_json(call(json!({"n": 1})), async |cleared| {
            assert_eq!(cleared.token().unwrap().expose(), SECRET);
            Ok::<_, String>(json!({SECRET: ["?t=s3%2Fcr%2Bet", r"s3\/cr+et"]}))
        });
        assert_eq!(outcome.await.unwrap(), json!({"[redacted]": ["?t=[redacted]", "[redacted]"]}));
        assert_eq!(*vault.0.lock().unwrap(), ["repo"]);
        let failed = guard.run_json(call(json!({"n": 1})), async |_| Err(SECRET)).await;
        assert!(matches!(failed, Err(RunError::Handler(error)) if error == "[redacted]"));
    }
}

#[tokio::test]
async fn without_a_token_only_an_observer_runs_the_call() {
    let outcome = echo(&connected(Mode::Enforce, "admin").0, call(json!({"n": 1}))).await;
    assert!(refusal(outcome).message().contains("no credential"));
    assert!(echo(&connected(Mode::Observe, "admin").0, call(json!({"n": 1}))).await.is_ok());
}

#[tokio::test]
async fn an_unknown_connection_is_an_error() {
    let unknown = || Safeguards::new().connection("gone");
    let error = builder("allow t").safeguards("t", unknown()).build().unwrap_err();
    assert_eq!(error.to_string(), "no connection named `gone` is configured");
    let outcome =
        echo(&builder("allow t").build().unwrap(), call(json!({})).safeguards(unknown())).await;
    assert!(refusal(outcome).message().contains("not configured"));
}

#[tokio::test]
async fn a_token_is_found_however_its_characters_are_escaped() {
    let (guard, _) = connected(Mode::Enforce, "repo");
    let scrubbed = async |text: &str| {
        crate::returning(&guard, call(json!({"n": 1})), json!(text)).await.unwrap()
    };
    for spelling in
        ["s3%2fcr%2bet", "s3/cr%2Bet", r"s3/cr\u002Bet", r"s3\\\/cr\\u002bet", r"\u00733/cr+et"]
    {
        assert_eq!(scrubbed(&format!("é {spelling}%")).await, "é [redacted]%", "{spelling}");
    }
    let other = format!("s3%2fcr%2cet é% {}", "\\".repeat(1_000_000));
    assert!(scrubbed(&other).await == other);
}
