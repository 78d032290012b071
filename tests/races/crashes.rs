//! `kill -9`. The seed fixes the plan and the scheduler does the rest, so what is asserted must
//! hold wherever a kill lands.

use std::process::Stdio;
use std::thread::sleep;
use std::time::{Duration, Instant};

use fastrand::Rng;
use serde_json::{Value, json};

use super::Database;
use super::site::{Site, approval, echoed, entries, kill, send, stop};
use crate::wrap::client::eventually;

const ROUNDS: u64 = 10;
const ASKS_PER_ROUND: u64 = 6;
/// Allowed calls are numbered from here, and keep the store busy.
const FIRST_ALLOWED: u64 = 1_000;

/// Approves each, killing every other `gavel approvals` within about the time that one takes.
/// Returns those that were acknowledged.
fn approve(site: &Site, asks: &[(u64, String)], random: &mut Rng) -> Vec<(u64, String)> {
    let (mut acknowledged, mut usual) = (Vec::new(), Duration::ZERO);
    for (number, id) in asks {
        let (arguments, start) = (format!("approvals approve {id}"), Instant::now());
        if number % 2 == 0 {
            site.gavel(&arguments);
            usual = start.elapsed();
        } else {
            let mut approver = site.command(&arguments).stdout(Stdio::null()).spawn().unwrap();
            sleep(usual.mul_f64(1.5 * random.f64()));
            approver.kill().unwrap();
            let Some(code) = approver.wait().unwrap().code() else { continue };
            assert_eq!(code, 0);
        }
        acknowledged.push((*number, id.clone()));
    }
    acknowledged
}

/// The log, once each cleared call has an outcome. PostgreSQL takes a moment to notice a death.
fn settled_audit(site: &Site) -> Vec<Value> {
    let mut log = Vec::new();
    eventually(|| {
        log = site.audit();
        entries(&log, "decision", "cleared").iter().all(|it| !outcomes(&log, it).is_empty())
    });
    log
}

fn outcomes<'a>(log: &'a [Value], decision: &Value) -> Vec<&'a str> {
    let found = log.iter().filter(|it| it["event"] == "outcome" && it["call"] == decision["call"]);
    found.map(|outcome| outcome["status"].as_str().unwrap()).collect()
}

pub(super) fn kills_lose_no_approval_and_run_nothing_twice(database: Database) {
    let site = Site::new(database, "ask t.echo\nallow t.touch");
    let (mut random, mut allowed) = (Rng::with_seed(6), FIRST_ALLOWED..);
    let (mut approved, mut answered) = (Vec::new(), Vec::new());
    for round in 0..ROUNDS {
        let [mut asker, mut guards @ ..] = site.guards::<3>();
        let numbers = round * ASKS_PER_ROUND..(round + 1) * ASKS_PER_ROUND;
        let ask = |number| (number, approval(&asker.call("echo", json!(number))));
        let asks: Vec<_> = numbers.clone().map(ask).collect();
        kill(asker);
        approved.extend(approve(&site, &asks, &mut random));

        // The guards race for the approvals, and each is killed with calls still under way.
        for guard in &mut guards {
            answered.extend(echoed(&guard.call("touch", json!(allowed.next()))));
        }
        let plans = guards.map(|guard| {
            let (survived, delay) = (random.u64(..ASKS_PER_ROUND), random.u64(..2_000));
            let others: Vec<_> = allowed.by_ref().take(ASKS_PER_ROUND as usize).collect();
            (guard, others, survived, Duration::from_micros(delay))
        });
        let workers = plans.map(|(mut guard, others, survived, delay)| {
            let numbers = numbers.clone();
            std::thread::spawn(move || {
                let mut ran = Vec::new();
                for (step, (number, other)) in (0..=survived).zip(numbers.zip(others)) {
                    send(&mut guard, "echo", number);
                    send(&mut guard, "touch", other);
                    if step < survived {
                        ran.extend([guard.next(), guard.next()].iter().filter_map(echoed));
                    }
                }
                sleep(delay);
                kill(guard);
                ran
            })
        });
        answered.extend(workers.into_iter().flat_map(|worker| worker.join().unwrap()));
    }

    let [mut survivor] = site.guards();
    for number in 0..ROUNDS * ASKS_PER_ROUND {
        answered.extend(echoed(&survivor.call("echo", json!(number))));
    }
    stop(survivor);

    let (runs, log) = (site.runs(), settled_audit(&site));
    assert!(runs.is_sorted_by(|a, b| a < b), "something ran twice: {runs:?}");
    assert!(answered.iter().all(|number| runs.contains(number)));
    let cleared = entries(&log, "decision", "cleared");
    assert!(cleared.iter().all(|decision| outcomes(&log, decision).len() == 1));
    assert!((entries(&log, "outcome", "ok").len()..=cleared.len()).contains(&runs.len()));
    for (number, id) in &approved {
        let uses: Vec<_> = cleared.iter().filter(|it| it["approval"] == **id).collect();
        assert_eq!(uses.len(), 1, "approval {id}, of call {number}");
        // A kill between the record and the server uses an approval up, and the log must say so.
        assert!(runs.contains(number) || outcomes(&log, uses[0]) == ["unknown"], "call {number}");
    }
    let unknown = entries(&log, "outcome", "unknown").len();
    println!("{} acknowledged, {} runs, {unknown} unknown", approved.len(), runs.len());
}

pub(super) fn a_call_cut_off_has_an_unknown_outcome(database: Database) {
    let site = Site::new(database, "ask t.hang");
    let [mut victim] = site.guards();
    let id = approval(&victim.call("hang", json!(1)));
    site.gavel(&format!("approvals approve {id}"));
    send(&mut victim, "hang", 1);
    eventually(|| site.runs() == [1]);

    // While its process lives, no other gives the call up.
    site.guards::<1>().into_iter().for_each(stop);
    let log = site.audit();
    let decision = entries(&log, "decision", "cleared")[0];
    assert_eq!(outcomes(&log, decision), [""; 0]);

    kill(victim);
    assert_eq!(outcomes(&settled_audit(&site), decision), ["unknown"]);
    let [mut next] = site.guards();
    assert_ne!(approval(&next.call("hang", json!(1))), id);
    stop(next);
    assert_eq!(site.runs(), [1]);
}
