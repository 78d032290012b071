//! What the console shows each user, in `serve` and by itself.

use std::io::{BufRead, BufReader, Read};
use std::process::{Child, Stdio};

use super::Desk;
use super::console_browser::{Browser, FAY, LISTEN, OTHERS, ask, between, decision, start, tables};
use super::http_site::{ANA, BO, CY, Site, eventually, status};

#[tokio::test]
async fn a_channels_roles_tenant_requester_rule_and_quorum_hold() {
    let (_site, gateway) = start().await;
    let approval = ask(&gateway, ANA, 987_654_321).await;
    let approve = format!("{approval}/approve");
    let elsewhere = ask(&gateway, CY, 900).await;
    let of = |user| Browser::of(&gateway, user);
    let (ana, fay, gus, hal) = tokio::join!(of("ana"), of("fay"), of("gus"), of("hal"));

    for (browser, why, may_read) in
        [(&ana, "you made this call", true), (&hal, "neither you", false)]
    {
        let page = browser.page("/").await;
        assert!(page.contains(why) && !page.contains("/approve\""), "{page}");
        assert_eq!(page.contains("987654321"), may_read);
        assert_eq!(status(browser.post(&approve, &[])).await, 403);
    }
    assert!(!gus.page("/").await.contains(&elsewhere.replace("/approvals/", "")));
    assert_eq!(status(gus.post(&format!("{elsewhere}/reject"), &[])).await, 403);

    for (approver, after) in [(&fay, Some("pending")), (&fay, Some("pending")), (&gus, None)] {
        assert!(gateway.calls_upstream(ANA).await.is_empty());
        assert_eq!(status(approver.post(&approve, &[])).await, 303);
        assert_eq!(decision(&gateway, ANA, 987_654_321).await["status"].as_str(), after);
    }
    assert_eq!(gateway.calls_upstream(ANA).await, ["echo"]);
    // Sent twice, it was still taken. Any other answer is too late.
    assert_eq!(status(gus.post(&approve, &[])).await, 303);
    let late = gus.post(&format!("{approval}/reject"), &[]).send().await.unwrap();
    assert_eq!(late.status(), 409);
    assert!(late.text().await.unwrap().contains(&format!("href=\"{}/\">Back", gus.root)));
}

#[tokio::test]
async fn an_approvals_own_page_is_kept_to_its_tenant_open_or_ended() {
    let (_site, gateway) = start().await;
    let elsewhere = ask(&gateway, CY, 987_654_321).await;
    let (fay, gus) = (Browser::of(&gateway, "fay").await, Browser::of(&gateway, "gus").await);
    let seen_by_gus = async |path: &str| {
        let response = gus.get(path).send().await.unwrap();
        (response.status().as_u16(), response.text().await.unwrap())
    };
    let unknown = seen_by_gus("/approvals/0123").await;
    assert_eq!(unknown.0, 404);
    assert!(fay.page(&elsewhere).await.contains("987654321"));
    assert_eq!(seen_by_gus(&elsewhere).await, unknown);
    assert_eq!([fay.page("/waiting").await, gus.page("/waiting").await], ["1", "0"]);

    for _ in 0..2 {
        assert_eq!(status(fay.post(&format!("{elsewhere}/reject"), &[])).await, 303);
    }
    let ended = fay.page(&elsewhere).await;
    assert!(ended.contains("Rejected by") && !ended.contains("987654321"), "{ended}");
    assert_eq!(seen_by_gus(&elsewhere).await, unknown);
    let answered = elsewhere.replace("/approvals/", "/?answered=0-");
    assert!(fay.page(&answered).await.contains("Rejected by"));
    assert!(!gus.page(&answered).await.contains("Rejected by"));
    assert_eq!(status(gus.post(&format!("{elsewhere}/reject"), &[])).await, 409);
}

#[tokio::test]
async fn a_grant_is_bounded_by_its_channel_and_kept_from_others() {
    let users = tables(LISTEN, &format!("{FAY}{OTHERS}"));
    let site = Site::new(&users.replace("approvers = 2", "max_grant = '1h'"));
    site.write("a.policy", "ask t.echo where args.value > 50 via finance");
    let gateway = site.start().await;
    let approval = ask(&gateway, CY, 900).await;
    let of = |user| Browser::of(&gateway, user);
    let (fay, gus, hal) = tokio::join!(of("fay"), of("gus"), of("hal"));
    for (seconds, expected) in
        [("3601", 409), ("18446744073709551615", 409), ("-1", 422), ("3600", 303)]
    {
        assert_eq!(decision(&gateway, CY, 900).await["status"], "pending");
        let fields = [("seconds", seconds)];
        assert_eq!(status(fay.post(&format!("{approval}/approve"), &fields)).await, expected);
    }

    let revoke = approval.replace("approvals", "grants") + "/revoke";
    assert!(gus.page("/grants").await.contains("No grant is live"));
    let page = hal.page("/grants").await;
    assert!(page.contains("t.echo") && !page.contains("args.value") && !page.contains("Revoke"));
    for other in [&gus, &hal] {
        assert_eq!(status(other.post(&revoke, &[])).await, 403);
    }
    assert!(fay.page("/grants").await.contains("args.value"));
    assert!(decision(&gateway, CY, 901).await.is_null());
    assert_eq!(status(fay.post(&revoke, &[])).await, 303);
    assert_eq!(decision(&gateway, CY, 902).await["status"], "pending");
}

#[tokio::test]
async fn activity_is_paged_and_kept_to_a_users_tenant() {
    let (_site, gateway) = start().await;
    for value in 100..155 {
        ask(&gateway, BO, value).await;
    }
    ask(&gateway, CY, 900).await;
    let (fay, gus) = (Browser::of(&gateway, "fay").await, Browser::of(&gateway, "gus").await);
    for (browser, rest) in [(&fay, 6), (&gus, 5)] {
        let rows = |page: &str| page.matches("<td><a href=").count();
        let first = browser.page("/activity").await;
        let older = format!("/activity?before={}", between(&first, "\"activity?before=", "\""));
        let second = browser.page(&older).await;
        assert_eq!((rows(&first), rows(&second), second.contains("Older")), (50, rest, false));
    }
    assert!(gus.page("/").await.contains("This page has 1 to 50 of 55."));

    let newest = format!("/{}", between(&fay.page("/activity").await, "<td><a href=\"", "\""));
    assert!(fay.page(&newest).await.contains(">zeta<"));
    assert!(gus.page(&newest).await.contains("No entry of this call"));
    assert!(fay.page("/inventory").await.contains("t.echo"));
    assert!(!gus.page("/inventory").await.contains("t.echo"));
}

#[tokio::test]
async fn the_playground_explains_and_neither_runs_nor_records() {
    let (_site, gateway) = start().await;
    let fay = Browser::of(&gateway, "fay").await;
    for (field, attributes, expected) in [
        (("action", "t.echo"), "args.value=80\r\n", "via     finance"),
        (("action", "t.echo"), "args.value=8", "data-part=\"allow\">allow<"),
        (("action", "t.echo"), "</textarea><b>", "role=\"alert\""),
        (("action", "t.echo"), &format!("args{}=1", ".a".repeat(30_000)), "role=\"alert\""),
        (("query", "echo"), "user=ana", ">t.echo<"),
    ] {
        let response = fay.post("/playground", &[field, ("attributes", attributes)]).send().await;
        let page = response.unwrap().text().await.unwrap();
        assert!(page.contains(expected) && !page.contains("<b>"), "{page}");
    }
    assert!(fay.page("/activity").await.contains("No call is on record"));
    assert!(gateway.calls_upstream(ANA).await.is_empty());
}

struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// The text up to the end of the first line that holds `last`.
fn read_until(stream: impl Read, last: &str) -> String {
    let (mut stream, mut text) = (BufReader::new(stream), String::new());
    while !text.contains(last) {
        assert_ne!(stream.read_line(&mut text).unwrap(), 0, "{text}");
    }
    text
}

fn run(desk: &Desk, arguments: &str) -> (Running, Browser) {
    let mut command = desk.command(arguments, &[]);
    command.env("FAY", "console secret of fay");
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut running = Running(command.spawn().unwrap());
    let browser = Browser::new(&read_until(running.0.stderr.as_mut().unwrap(), "console on"));
    (running, browser)
}

#[tokio::test]
async fn by_itself_it_prints_a_login_and_compares_its_policy_with_the_log() {
    let (site, gateway) = start().await;
    ask(&gateway, ANA, 900).await;
    let desk = Desk::new(&std::fs::read_to_string(site.path("a.policy")).unwrap());
    desk.write("t.json", r#"{"tools":[{"name":"echo","inputSchema":{}}]}"#);
    let store = site.path("gavel.db");
    let flags =
        format!("--listen 127.0.0.1:0 -p a.policy --tools t=t.json --store {}", store.display());
    let (mut running, mut browser) = run(&desk, &format!("console {flags}"));
    let login = read_until(running.0.stdout.as_mut().unwrap(), "secret");
    // One browser holds the cookies of both consoles.
    let mut fay = Browser::of(&gateway, "fay").await;
    browser.cookies = fay.cookies.clone();
    browser.log_in(between(&login, "user    ", "\n"), between(&login, "secret  ", "\n")).await;
    fay.cookies = browser.cookies.clone();

    for browser in [&browser, &fay] {
        assert!(browser.page("/").await.contains("2 approvers on finance"));
        assert!(browser.page("/tools").await.contains(">t.echo<"));
    }
    assert!(browser.page("/policy").await.contains(">matches<"));
    desk.write("a.policy", "default deny");
    eventually(async || browser.page("/policy").await.contains(">differs<")).await;

    let (code, _, log) = desk.run("console --listen 0.0.0.0:0", &[]);
    assert!(code == Some(2) && log.contains("expected a loopback address"), "{log}");
}

#[tokio::test]
async fn configured_users_are_reloaded_by_itself_and_beside_stdio() {
    for command in ["console", "serve"] {
        let desk = Desk::new("allow t.*");
        let head = "policies = ['a.policy']\nmanifest.t.run.command = ['none']\n\
                    [console]\nlisten = '127.0.0.1:0'";
        desk.write("gavel.toml", &format!("{head}\nusers = [{{ env = 'FAY', user = 'fay' }}]"));
        let (_running, mut fay) = run(&desk, &format!("{command} --config gavel.toml"));
        fay.log_in("fay", "console secret of fay").await;
        assert!(fay.page("/tools").await.contains(">t.run<"));
        desk.write("gavel.toml", head);
        eventually(async || status(fay.get("/")).await == 303).await;
    }
}
