//! Which kinds a value has.

use policy_guard::{Caller, Inventory, Invocation, Store};
use serde_json::{Value, json};

use crate::observe;

fn caller() -> Caller {
    Caller::new().cwd("/home/me/app").home("/home/me")
}

async fn one(call: Invocation) -> Inventory {
    observe(&Store::memory(), "allow *", [call]).await
}

#[tokio::test]
async fn a_string_is_sorted_by_its_key_and_its_shape() {
    let token = format!("export T=ghp_{}", "a1".repeat(18));
    for (key, text, expected) in [
        ("path", "src/main.rs", "in_cwd"),
        ("filePath", "/home/me/app/a b", "in_cwd"),
        ("path", "/home/me/app2", "in_home"),
        ("path", "../../../etc/passwd", "outside"),
        ("path", "~/.ssh/config", "in_home secret"),
        ("path", "sub/../.env", "in_cwd secret"),
        ("path", ".env.example", "in_cwd"),
        ("path", ".ENV", "in_cwd unclear"),
        ("path", "C:\\x", "unclear"),
        ("path", ".git/hooks/pre-commit", "in_cwd settings"),
        ("uri", "file:///etc/shadow", "outside secret unclear"),
        ("name", ".env", "in_cwd secret"),
        ("name", "@scope/.npmrc", "in_cwd secret"),
        ("name", "main.rs", "other"),
        ("target", "/etc", "outside"),
        ("content", "/etc/shadow", "other"),
        ("url", "http://localhost:8080/x", "loopback url"),
        ("link", "http://[::1]/", "loopback url"),
        ("url", "http://0x0a000001/", "private url"),
        ("url", "wiki.internal/page", "private url"),
        ("url", "https://10.0.0.1.example.com/a@b", "public url"),
        ("dsn", "postgres://me:pw@192.168.0.2/db", "credential private url"),
        ("to", "bo@example.com", "mail public"),
        ("package", "react@18.2.0", "other"),
        ("body", &token, "credential"),
        ("body", "see sk-learn-for-complete-beginners", "other"),
        ("body", "-----BEGIN RSA PRIVATE KEY-----\nabc", "credential"),
        ("api_key", "x", "credential"),
        ("page_token", "x", "other"),
        ("", "", "other"),
    ] {
        let inventory = one(Invocation::new("a").caller(caller()).args(json!({key: text}))).await;
        let kinds = inventory.actions()[0].arguments()[0].kinds().by_name();
        assert_eq!(Vec::from_iter(kinds.into_keys()).join(" "), expected, "{key}: {text}");
    }
}

async fn line(line: &str) -> Value {
    let call = Invocation::new("shell.run").caller(caller()).args(json!({"command": line}));
    json!(one(call.command_argument("command")).await).pointer("/actions/0").unwrap().clone()
}

#[tokio::test]
async fn a_line_keeps_only_the_names_of_the_table() {
    let action = line(
        "git -C sub status; git MARKER; MARKER x; ./cat; python3 -m pytest; python3.987 x; \
         python -m MARKER; cat MARKER; cat ../.env > /MARKER; curl https://MARKER.example; MARKER=1",
    )
    .await;
    let programs = json!({"cat": 2, "curl": 1, "git status": 1, "python3 -m pytest": 1});
    assert_eq!(action["steps"]["programs"], programs);
    assert_eq!(action["steps"]["other_programs"], 5);
    assert_eq!(action["steps"]["fetches"], json!({"public": 1, "url": 1}));
    let findings = json!({"secrets": 1, "writes_outside": 1, "private_addresses": 0,
        "credentials": 0, "destructive": 0});
    assert_eq!(action["findings"], findings);
    assert!(!action.to_string().to_uppercase().contains("MARKER"), "{action}");

    assert_eq!(line("tool --config=.env").await["findings"]["secrets"], 1);
    assert_eq!(line("grep .env README.md").await["findings"]["secrets"], 0);
    assert_eq!(line("rm -r build").await["findings"]["destructive"], 1);
}
