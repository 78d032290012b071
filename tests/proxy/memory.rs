//! What large requests, unread answers and idle sessions cost.

use std::io::Write;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::{thread, time::Duration};

use super::rig::*;
use super::server::{DONE, answer};
use super::text::{at, inflated};
use crate::desk::client::eventually;
use crate::serve::http_site::ANA;

/// A figure of gavel's `/proc/PID/status`.
fn kib(rig: &mut Rig, field: &str) -> usize {
    let status = std::fs::read_to_string(format!("/proc/{}/status", rig.process().id())).unwrap();
    status.split_once(field).unwrap().1.split_whitespace().next().unwrap().parse().unwrap()
}

fn small_objects() -> String {
    format!(r#"[{}{{"a":1}}]"#, r#"{"a":1},"#.repeat(499_999))
}

#[test]
fn a_denied_request_of_many_small_objects_stays_under_100_mib() {
    let request = echo(&small_objects());
    for route in [WRAP, SERVE, WEB] {
        let mut rig = Rig::start(route, Setup { policy: "deny t.echo", ..PLAIN });
        assert_eq!(refusal(&rig.ask(&request)), "denied");
        let peak = kib(&mut rig, "VmHWM:");
        assert!(peak < 100 << 10, "{peak} KiB");
    }
}

#[test]
fn an_allowed_request_of_many_small_objects_arrives_whole() {
    let value = small_objects();
    for route in [WRAP, WEB] {
        let mut rig = Rig::start(route, PLAIN);
        assert_done(&rig.ask(&echo(&value)));
        assert!(rig.server.last("tools/call").contains(&format!(r#"{{"value":{value}}}"#)));
    }
}

#[test]
fn a_stdio_client_that_stops_reading_stops_the_server_and_loses_nothing() {
    const CALLS: usize = 100;
    let large = answer(&DONE.replace("done", "$MIB")) + "\n";
    for route in [OBSERVING[0], WRAP, SERVE] {
        let mut rig = Rig::start(route, PLAIN);
        rig.listed("tools", "name");
        rig.server.on("tools/call", &[]);
        let mut ids: Vec<_> = (0..CALLS).map(|_| rig.send(&echo("1"))).collect();
        eventually(|| rig.server.seen("tools/call").len() == CALLS);
        let (calls, mut pipe) = (rig.server.seen("tools/call"), rig.server.pipe());
        let (valve, written) = (rig.client().valve.clone(), AtomicUsize::new(0));
        thread::scope(|scope| {
            let shut = valve.lock().unwrap();
            scope.spawn(|| {
                for call in calls {
                    pipe.write_all(inflated(&large.replace("$ID", at(&call, "id"))).as_bytes())
                        .unwrap();
                    written.fetch_add(1, SeqCst);
                }
            });
            // On a slow machine this may end early, which cannot fail the test.
            eventually(|| {
                let before = written.load(SeqCst);
                thread::sleep(Duration::from_millis(500));
                written.load(SeqCst) == before
            });
            assert!(written.load(SeqCst) < CALLS, "gavel took all {CALLS} MiB");
            drop(shut);
            while !ids.is_empty() {
                let line = rig.next();
                assert!(line.len() > 1 << 20 || !at(&line, "method").is_empty(), "{line}");
                let id = at(&line, "id");
                ids.retain(|it| it != id);
            }
        });
    }
}

#[test]
fn an_idle_session_costs_under_30_kib() {
    const SESSIONS: usize = 300;
    let mut rig = Rig::start(Route { front: Front::Http, ..SERVE }, PLAIN);
    let mut after = |sessions| {
        (0..sessions).for_each(|_| rig.sign_in(ANA));
        kib(&mut rig, "VmRSS:")
    };
    let (warm, full) = (after(50), after(SESSIONS));
    let each = full.saturating_sub(warm) / SESSIONS;
    assert!(each < 30, "{each} KiB");
}
