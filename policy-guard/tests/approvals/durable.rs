//! Approvals in SQLite.

use std::{
    thread,
    time::{Duration, SystemTime},
};

use policy_guard::{Clock, Guard};
use serde_json::json;

use crate::{approved, bo, call, calling::*};

#[test]
fn an_approval_outlives_its_guard_and_runs_once_among_several() {
    let disk = Disk::new();
    let id = pending(&disk.guard("ask pay"), call());
    assert_eq!(pending(&disk.guard("ask pay"), call()), id);
    disk.store().approvals().approve(&id, &bo()).unwrap();
    assert_eq!(race(&[(); 4].map(|()| disk.guard("ask pay")), &call(), 2), 1);
    assert_ne!(pending(&disk.guard("ask pay"), call()), id);
}

#[test]
fn the_arguments_leave_the_files_when_the_approval_ends() {
    for ending in ["run", "rejected", "expired"] {
        let (disk, clock) = (Disk::new(), Clock::manual(SystemTime::now()));
        let builder = Guard::builder(policy(&["ask pay"])).store(disk.store());
        let guard = builder.clock(clock.clone()).build().unwrap();
        // One value is short, and one overflows a page.
        let call = pay(json!({"key": "MARK", "text": "MARK ".repeat(4000)})).resource("MARK");
        let id = approved(&guard, call.clone());
        assert!(disk.holds("MARK"));
        match ending {
            "run" => assert_eq!(outcome(&guard, call), "ran"),
            "rejected" => drop(guard.approvals().reject(&id, &bo(), None).unwrap()),
            _ => clock.advance(60 * MINUTE),
        }
        assert!(guard.approvals().list().unwrap().is_empty());
        // The write-ahead log is emptied in the background, with the store still open.
        let mut tries = (0..600).inspect(|_| thread::sleep(Duration::from_millis(50)));
        assert!(tries.any(|_| !disk.holds("MARK")), "{ending}");
    }
}
