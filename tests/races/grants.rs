//! Grants and waiting calls, in processes that race.

use serde_json::Value;

use super::Database;
use super::contention::race;
use super::site::{Site, approval, entries, send, status, stop};
use crate::desk::client::eventually;

fn count(answers: &[Value], wanted: &str) -> usize {
    answers.iter().filter(|answer| status(answer) == wanted).count()
}

pub(super) fn a_grant_covers_every_process_until_it_is_revoked_and_passes_no_limit(
    database: Database,
) {
    let site = Site::new(database, "ask t.echo\nlimit t.echo where args.value < 100 to 30");
    let (mut guards, mut numbers) = (site.guards::<4>(), 1..);
    let id = approval(&race(&mut guards[..1], 1, || 0)[0]);
    site.gavel(&format!("approvals approve {id} --for 1h"));
    let answers = race(&mut guards, 10, || numbers.next().unwrap());
    assert_eq!((count(&answers, "ran"), count(&answers, "limited")), (30, 10));

    let mut numbers = 100..;
    std::thread::scope(|scope| {
        scope.spawn(|| site.gavel(&format!("approvals revoke {id}")));
        race(&mut guards, 20, || numbers.next().unwrap());
    });
    assert_eq!(count(&race(&mut guards, 2, || numbers.next().unwrap()), "pending"), 8);
    guards.into_iter().for_each(stop);
    let log = site.audit();
    let cleared = entries(&log, "decision", "cleared");
    assert_eq!(cleared.len(), site.runs().len());
    let revoked = entries(&log, "grant", "revoked")[0]["seq"].as_u64();
    assert!(cleared.iter().all(|entry| entry["grant"] == id && entry["seq"].as_u64() < revoked));
}

pub(super) fn one_approval_releases_one_waiting_call_and_a_grant_all(database: Database) {
    let site = Site::configured(database, "ask t.echo", "channels.default.wait = '5m'");
    let mut guards = site.guards::<4>();
    let open = |count: usize| {
        let mut ids = Vec::new();
        eventually(|| {
            let list: Value =
                serde_json::from_str(&site.gavel("approvals list --format json")).unwrap();
            let pending =
                list["approvals"].as_array().unwrap().iter().filter(|it| it["status"] == "pending");
            ids = pending.map(|it| it["id"].as_str().unwrap().to_owned()).collect();
            ids.len() == count
        });
        ids.remove(0)
    };
    guards.iter_mut().for_each(|guard| send(guard, "echo", 0));
    for runs in 1..=2 {
        site.gavel(&format!("approvals approve {}", open(1)));
        open(1);
        eventually(|| site.runs().len() >= runs);
        assert_eq!(site.runs().len(), runs);
    }
    guards.iter_mut().zip(1..).for_each(|(guard, number)| send(guard, "echo", number));
    site.gavel(&format!("approvals approve {} --for 15m", open(5)));
    let answers: Vec<_> = guards.iter().flat_map(|guard| [guard.next(), guard.next()]).collect();
    assert_eq!(count(&answers, "ran"), 8);
    guards.into_iter().for_each(stop);
    assert_eq!(site.runs(), [0, 0, 0, 0, 1, 2, 3, 4]);
    assert_eq!(entries(&site.audit(), "outcome", "ok").len(), 8);
}
