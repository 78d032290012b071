//! What an operator relies on: health checks, secrets in files, and questions to the store.

use serde_json::{Value, json};

use super::http_site::{ANA, BO, CY, Gateway, Site, TOKENS, answer, call, eventually, status};

async fn read(gateway: &Gateway, path: &str) -> (u16, Value) {
    let response = gateway.get(path).send().await.unwrap();
    (response.status().as_u16(), answer(response).await)
}

fn gavel(site: &Site, arguments: &str) -> String {
    let mut command = site.0.command(arguments, &[]);
    let output = command.env("GAVEL_STORE", site.path("gavel.db")).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

fn listed(site: &Site, filter: &str) -> Vec<Value> {
    let lines = gavel(site, &format!("audit list --format json {filter}"));
    lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[cfg(unix)]
#[tokio::test]
async fn a_deleted_store_refuses_the_next_call_and_is_not_ready() {
    let site = Site::new(TOKENS);
    let gateway = site.start().await;
    let ready = json!({"ready": true, "store": "ok", "upstreams": "ok", "config": "current"});
    eventually(async || read(&gateway, "/ready").await == (200, ready.clone())).await;
    std::fs::remove_file(site.path("gavel.db")).unwrap();
    let refused = answer(gateway.echo(ANA).send().await.unwrap()).await;
    assert_eq!(refused["result"]["_meta"]["gavel/decision"]["cause"], "store", "{refused}");
    gateway.logs("was deleted or moved while it was open").await;
    eventually(async || read(&gateway, "/ready").await.0 == 503).await;
    assert_eq!(read(&gateway, "/health").await.1["status"], "unavailable");
}

#[tokio::test]
async fn a_store_that_reads_but_takes_no_write_is_not_healthy() {
    let site = Site::new("");
    let gateway = site.start().await;
    let store = rusqlite::Connection::open(site.path("gavel.db")).unwrap();
    let full = "CREATE TRIGGER full BEFORE INSERT ON records BEGIN SELECT RAISE(FAIL, 'full'); END";
    store.execute_batch(full).unwrap();
    eventually(async || read(&gateway, "/health").await.0 == 503).await;
    store.execute_batch("DROP TRIGGER full").unwrap();
    eventually(async || read(&gateway, "/ready").await.0 == 200).await;
}

#[tokio::test]
async fn a_failed_reload_shows_until_it_is_repaired() {
    let site = Site::new(TOKENS);
    let gateway = site.start().await;
    let becomes = async |wanted: Value| {
        eventually(async || read(&gateway, "/health").await == (200, wanted.clone())).await;
    };
    let stale = json!({"status": "degraded", "upstreams": 1, "up": 1, "config": "stale"});
    for name in ["gavel.toml", "a.policy"] {
        let good = std::fs::read_to_string(site.path(name)).unwrap();
        site.write(name, "not what it should be [");
        becomes(stale.clone()).await;
        assert_eq!(read(&gateway, "/ready").await.1["config"], "stale");
        site.write(name, &good);
        becomes(json!({"status": "ok", "upstreams": 1, "up": 1})).await;
    }
}

#[tokio::test]
async fn a_token_in_a_file_is_rotated_with_no_restart() {
    let site = Site::new("[[auth.tokens]]\nenv = 'DEE'\nuser = 'dee'");
    site.write("token", "\u{feff}first-token\r\n");
    let gateway = site.start_with(|it| it.env("DEE_FILE", site.path("token"))).await;
    assert_eq!(status(gateway.echo("first-token")).await, 200);
    site.write("token", "second-token\n");
    eventually(async || status(gateway.echo("second-token")).await == 200).await;
    assert_eq!(status(gateway.echo("first-token")).await, 401);
    gateway.logs("status 401").await;
    assert!(!gateway.log().contains("-token"));
}

#[tokio::test]
async fn the_log_and_the_totals_say_who_was_refused_and_why() {
    let site = Site::new(TOKENS);
    site.write(
        "a.policy",
        "allow t.echo\nlimit t.echo to 2 per day by tenant\nallow t.touch where args.value under '.'"
            .replace('\'', "\"")
            .as_str(),
    );
    let gateway = site.start_with(|it| it.args(["--log-format", "json"])).await;
    for token in [ANA, BO, BO, CY] {
        answer(gateway.echo(token).send().await.unwrap()).await;
    }
    answer(gateway.stateless(CY, call("touch", json!("/MARK"))).send().await.unwrap()).await;

    let [limited] = &*listed(&site, "--tenant acme --status limited") else { panic!() };
    assert_eq!((&limited["user"], &limited["cause"]), (&json!("bo"), &json!("limit")));
    let [denied] = &*listed(&site, "--action t.touch --since 1h") else { panic!() };
    assert_eq!(denied["cause"], "policy");
    assert!(denied["doubts"].as_array().unwrap().contains(&json!("cwd")), "{denied}");
    assert!(listed(&site, "--until 1h").is_empty());
    let page = gavel(&site, "audit list --status cleared --limit 2");
    let before = page.split("--before ").nth(1).unwrap().trim().trim_end_matches('.');
    let [first] = &*listed(&site, &format!("--status cleared --before {before}")) else { panic!() };
    assert_eq!(first["user"], "ana");

    let totals: Value = serde_json::from_str(&gavel(&site, "limits --format json")).unwrap();
    let row = |at: usize| ["used", "bound", "tenant"].map(|key| totals["totals"][at][key].clone());
    assert_eq!([row(0), row(1)], [["2", "2", "acme"], ["1", "2", "zeta"]]);
    assert!(gavel(&site, "limits").contains("limit t.echo to 2 per day by tenant"));

    gateway.logs("t.touch").await;
    let log = gateway.log();
    let mut lines = log.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
    let line = lines.find(|line| line["cause"] == "limit").unwrap();
    assert_eq!([&line["user"], &line["rule"], &line["level"]], ["bo", "a.policy:2", "INFO"]);
    assert!(
        line["timestamp"].is_string() && !(log + &gavel(&site, "audit export")).contains("MARK")
    );
}

#[tokio::test]
async fn retention_prunes_by_itself() {
    let site = Site::new("");
    let config = std::fs::read_to_string(site.path("gavel.toml")).unwrap();
    site.write("gavel.toml", &format!("retention = '1s'\n{config}"));
    let gateway = site.start().await;
    answer(gateway.echo("").send().await.unwrap()).await;
    gateway.logs("pruned the audit log").await;
    assert!(listed(&site, "--status cleared").is_empty());
    assert!(gavel(&site, "audit verify").starts_with("intact"));
}
