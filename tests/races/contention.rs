//! Processes that want what only some of them may have.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::Database;
use super::site::{Site, approval, echoed, entries, send, status, stop};
use crate::wrap::Client;

/// Deals the calls out to the guards, all before any answer is read. `calls` is for each guard.
pub(super) fn race(
    guards: &mut [Client],
    calls: usize,
    mut number: impl FnMut() -> u64,
) -> Vec<Value> {
    for _ in 0..calls {
        guards.iter_mut().for_each(|guard| send(guard, "echo", number()));
    }
    guards.iter().flat_map(|guard| (0..calls).map(|_| guard.next())).collect()
}

#[track_caller]
fn the_one_approval(answers: &[Value]) -> String {
    let mut ids: BTreeSet<_> = answers.iter().map(approval).collect();
    assert_eq!(ids.len(), 1, "{ids:?}");
    ids.pop_first().unwrap()
}

pub(super) fn one_approval_runs_once(database: Database) {
    const ROUNDS: u64 = 10;
    let site = Site::new(database, "ask t.echo");
    let mut guards = site.guards::<4>();
    for round in 0..ROUNDS {
        let id = the_one_approval(&race(&mut guards, 2, || round));
        assert_eq!(site.runs(), Vec::from_iter(0..round));

        site.gavel(&format!("approvals approve {id}"));
        let answers = race(&mut guards, 2, || round);
        let (winners, losers): (Vec<_>, _) =
            answers.into_iter().partition(|it| status(it) == "ran");
        assert_eq!(winners.len(), 1);
        assert_ne!(the_one_approval(&losers), id);
    }
    guards.into_iter().for_each(stop);
    assert_eq!(site.runs(), Vec::from_iter(0..ROUNDS));
    assert_eq!(entries(&site.audit(), "outcome", "ok").len() as u64, ROUNDS);
}

pub(super) fn a_limit_of_100_lets_100_through(database: Database) {
    let site = Site::new(database, "allow t.echo\nlimit t.echo to 100 per day");
    let (mut guards, mut numbers) = (site.guards::<4>(), 0..);
    let answers = race(&mut guards, 50, || numbers.next().unwrap());
    guards.into_iter().for_each(stop);

    let mut ran: Vec<_> = answers.iter().filter_map(echoed).collect();
    ran.sort_unstable();
    assert_eq!(ran.len(), 100);
    assert_eq!(answers.iter().filter(|answer| status(answer) == "limited").count(), 100);

    let [mut later] = site.guards();
    assert_eq!(status(&later.call("echo", json!(200))), "limited");
    stop(later);
    assert_eq!(site.runs(), ran);
    let log = site.audit();
    assert_eq!(entries(&log, "decision", "cleared").len(), 100);
    assert_eq!(entries(&log, "decision", "limited").len(), 101);
    assert_eq!(entries(&log, "outcome", "ok").len(), 100);
}

pub(super) fn a_call_asked_on_one_process_runs_on_another(database: Database) {
    let site = Site::new(database, "ask t.echo");
    let [mut first, mut second] = site.guards();
    let id = approval(&first.call("echo", json!(1)));
    site.gavel(&format!("approvals approve {id}"));

    assert_ne!(approval(&second.call("echo", json!(2))), id);
    assert_eq!(echoed(&second.call("echo", json!(1))), Some(1));
    assert_ne!(approval(&first.call("echo", json!(1))), id);
    [first, second].into_iter().for_each(stop);
    assert_eq!(site.runs(), [1]);

    let log = site.audit();
    let asked = &entries(&log, "approval", "requested")[0]["call"];
    let story = log.iter().filter(|entry| entry["call"] == *asked);
    let story: Vec<_> = story.map(|entry| &entry["status"]).collect();
    assert_eq!(story, ["requested", "pending", "approved", "cleared", "ok"]);
}
