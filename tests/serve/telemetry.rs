//! Metrics and spans.

use std::io::Write;
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use super::http_site::{ANA, Site, TOKENS, answer, call, eventually, status};
use super::web::{Web, reply};

async fn metrics() -> String {
    let site = Site::new(&format!("{TOKENS}\n[metrics]\nlisten = '127.0.0.1:0'"));
    site.write("a.policy", "allow t.echo\nask t.touch");
    let gateway = site.start().await;
    for tool in ["echo", "echo", "touch", "seen"] {
        answer(gateway.stateless(ANA, call(tool, json!(1))).send().await.unwrap()).await;
    }
    assert_eq!(status(gateway.echo("wrong")).await, 401);
    assert_eq!(status(gateway.get("/metrics")).await, 404);
    let log = gateway.log();
    let url = log.split("metrics are on ").nth(1).unwrap().lines().next().unwrap();
    gateway.client.get(url).send().await.unwrap().text().await.unwrap()
}

#[tokio::test]
async fn metrics_count_calls_and_name_no_caller() {
    let text = metrics().await;
    for line in [
        r#"gavel_calls_total{cause="none",status="cleared",verdict="allow"} 2"#,
        r#"gavel_calls_total{cause="awaiting_approval",status="pending",verdict="ask"} 1"#,
        r#"gavel_calls_total{cause="policy",status="denied",verdict="deny"} 1"#,
        r#"gavel_http_rejections_total{code="401"} 1"#,
        r#"gavel_upstream_up{upstream="t"} 1"#,
        "gavel_decision_duration_seconds_count 4",
        "gavel_approvals_open 1",
        "gavel_store_up 1",
        "gavel_config_stale 0",
    ] {
        assert!(text.lines().any(|it| it == line), "{line} is not in\n{text}");
    }
    assert!(!text.contains("ana") && !text.contains("acme"));
}

#[tokio::test]
#[ignore = "needs promtool"]
async fn promtool_accepts_the_metrics() {
    let text = metrics().await;
    let mut promtool = Command::new(std::env::var("GAVEL_TEST_PROMTOOL").unwrap());
    let mut promtool = promtool.args(["check", "metrics"]).stdin(Stdio::piped()).spawn().unwrap();
    promtool.stdin.take().unwrap().write_all(text.as_bytes()).unwrap();
    assert!(promtool.wait().unwrap().success());
}

#[tokio::test]
async fn each_call_is_a_span_in_its_callers_trace() {
    let (collector, site) = (Web::start(|_| reply(200, "", "{}")), Site::new(""));
    site.write("a.policy", "allow t.echo");
    let endpoint = collector.url().split("/mcp").next().unwrap().to_owned();
    let gateway = site.start_with(|it| it.env("OTEL_EXPORTER_OTLP_ENDPOINT", endpoint)).await;
    let (trace, parent) = ("4bf92f3577b34da6a3ce929d0e0e4736", "00f067aa0ba902b7");
    for (tool, flags) in [("seen", "00"), ("echo", "01"), ("touch", "01")] {
        let request = gateway.stateless("", call(tool, json!("MARK")));
        let request = request.header("traceparent", format!("00-{trace}-{parent}-{flags}"));
        answer(request.send().await.unwrap()).await;
    }
    let spans = || {
        let batches = collector.seen().into_iter().filter(|it| it.target == "/v1/traces");
        let spans =
            |body: Value| body["resourceSpans"][0]["scopeSpans"][0]["spans"].as_array().cloned();
        Vec::from_iter(batches.flat_map(|it| spans(it.body).unwrap()))
    };
    eventually(async || spans().len() >= 2).await;
    let [ran, refused] = &*spans() else { panic!("{:?}", spans()) };
    assert_eq!(
        [&ran["name"], &ran["traceId"], &ran["parentSpanId"]],
        ["tools/call t__echo", trace, parent]
    );
    let has = |span: &Value, key, value| {
        span["attributes"]
            .as_array()
            .unwrap()
            .contains(&json!({"key": key, "value": {"stringValue": value}}))
    };
    assert!(has(ran, "mcp.method.name", "tools/call") && has(ran, "gen_ai.tool.name", "t__echo"));
    assert!(has(refused, "error.type", "tool_error") && has(refused, "gavel.status", "denied"));
    assert!(!json!(spans()).to_string().contains("MARK"));
}
