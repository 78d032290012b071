//! Upstreams that are still there but answer nothing, and those that only seem so.
//!
//! Finding one takes over half a minute, so each test has many at once.

use std::io::Write;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use super::rig::*;
use super::server::{DONE, ECHO, Link, Server, answer};
use super::text::at;
use crate::desk::client::Era::{Session, Stateless};
use crate::desk::client::eventually;
use crate::serve::remote::server;
use crate::serve::web::reply;

const HUNG: &str = "has stopped answering pings";

fn mute(server: &Server) {
    for method in ["ping", "server/discover", "tools/list", "tools/call"] {
        server.on(method, &[]);
    }
}

#[test]
fn a_hung_server_is_restarted_but_not_one_that_is_busy_or_ignores_pings() {
    let start = |link, era| Server::start(link, era, ECHO);
    let hung = [
        ("pipe", start(Link::Pipe, Session)),
        ("newer", start(Link::Pipe, Stateless)),
        ("sse", start(Link::Sse, Session)),
        ("called", start(Link::Pipe, Session)),
    ];
    let deaf = start(Link::Pipe, Session);
    deaf.on("ping", &[]);
    let tables: String = hung.iter().map(|(name, server)| server.table(name)).collect();
    let timeouts = "[tools.'t.echo']\ntimeout = '10m'\n[tools.'called.echo']\ntimeout = '3s'";
    let config = format!("{tables}{}{timeouts}", deaf.table("deaf"));
    let mut rig = Rig::start(SERVE, Setup { config: &config, ..PLAIN });
    let call_of = |name: &str| echo("1").replace("$t__", &format!("{name}__"));
    let mut wrapped = Rig::start(Route { link: Link::Sse, ..WRAP }, PLAIN);
    assert_done(&wrapped.ask(&echo("1")));
    mute(&wrapped.server);

    // These two fall silent first, so they would be the first to go.
    assert_done(&rig.ask(&call_of("deaf")));
    assert_done(&rig.ask(&echo("1")));
    mute(&rig.server);
    let long = rig.send(&echo("2"));
    for (name, server) in &hung {
        assert_done(&rig.ask(&call_of(name)));
        mute(server);
    }
    // Calls that keep coming do not pass for work.
    eventually(|| {
        rig.send(&call_of("called"));
        std::thread::sleep(std::time::Duration::from_millis(500));
        rig.log().contains("`called` is down")
    });
    for (name, server) in &hung {
        rig.logs(&[&format!("`{name}` is down"), HUNG]);
        eventually(|| server.seen("initialize").len() > 1);
    }

    let done = answer(DONE).replace("$ID", at(&rig.server.last("tools/call"), "id"));
    writeln!(rig.server.pipe(), "{done}").unwrap();
    assert_done(&std::iter::repeat_with(|| rig.next()).find(|it| at(it, "id") == long).unwrap());
    assert!(!deaf.seen("ping").is_empty());
    assert_eq!([&rig.server, &deaf].map(|it| it.seen("initialize").len()), [1, 1]);

    wrapped.logs(&["`t` is down", HUNG]);
    wrapped.server.gives("tools/list", &format!(r#"{{"tools":[{ECHO}]}}"#));
    wrapped.server.gives("tools/call", DONE);
    assert_done(&wrapped.ask(&echo("1")));
}

#[test]
fn health_and_metrics_count_an_idle_http_upstream_that_has_died_as_down() {
    let gone = [("older", Session, false), ("newer", Stateless, false), ("own", Session, true)]
        .map(|(name, era, is_own)| (name, server(era, |_| None), is_own));
    let is_broken = Arc::new(AtomicBool::new(false));
    let switch = is_broken.clone();
    let proxied = server(Stateless, move |_| switch.load(SeqCst).then(|| reply(502, "", "")));
    let mut config = format!("[upstreams.proxied]\nurl = '{}'\n", proxied.url());
    for (name, web, is_own) in &gone {
        config += &format!("[upstreams.{name}]\nurl = '{}'\nper_session = {is_own}\n", web.url());
    }
    config += "[metrics]\nlisten = '127.0.0.1:0'";
    let rig = Rig::start(WEB, Setup { config: &config, ..PLAIN });
    let (gateway, log) = (rig.gateway(), rig.gateway().log());
    let get = |url: &str| {
        rig.runtime.block_on(async { gateway.client.get(url).send().await?.text().await }).unwrap()
    };
    let up = || at(&get(&format!("{}/health", gateway.base)), "up").to_owned();
    eventually(|| up() == "5");

    drop(gone);
    is_broken.store(true, SeqCst);
    eventually(|| up() == "1");
    let metrics = get(log.split("metrics are on ").nth(1).unwrap().lines().next().unwrap());
    for (name, is_up) in [("t", 1), ("older", 0), ("newer", 0), ("own", 0), ("proxied", 0)] {
        let line = format!("gavel_upstream_up{{upstream=\"{name}\"}} {is_up}");
        assert!(metrics.contains(&line), "{line} is not in\n{metrics}");
    }
    is_broken.store(false, SeqCst);
    eventually(|| up() == "2");
}

#[test]
fn a_server_that_refuses_pings_keeps_its_session() {
    let web = server(Session, |seen| (seen.body["method"] == "ping").then(|| reply(401, "", "")));
    let config = format!("[upstreams.strict]\nurl = '{}'\n", web.url());
    let mut rig = Rig::start(SERVE, Setup { config: &config, ..PLAIN });
    let methods = || {
        Vec::from_iter(
            web.seen().iter().filter_map(|it| it.body["method"].as_str().map(str::to_owned)),
        )
    };
    eventually(|| methods().iter().skip_while(|it| *it != "ping").any(|it| it == "tools/list"));
    assert_eq!(methods().iter().filter(|it| *it == "initialize").count(), 1);
    assert!(!rig.log().contains("`strict` is down"));
}
