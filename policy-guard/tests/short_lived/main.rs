//! A program of its own, so that no other test's threads are counted.

#![cfg(test)]
#![cfg(all(target_os = "linux", feature = "sqlite"))]

#[path = "../calling/mod.rs"]
#[allow(dead_code, reason = "other test programs use the rest")]
mod calling;

use calling::*;
use policy_guard::{Approver, Guard, Outcome};
use serde_json::json;

#[test]
fn a_guard_for_one_call_starts_no_thread() {
    let threads = || std::fs::read_dir("/proc/self/task").unwrap().count();
    let (disk, before) = (Disk::new(), threads());
    let guard = Guard::builder(policy(&["ask pay"])).store(disk.store());
    let guard = guard.short_lived().build().unwrap();
    let id = pending(&guard, pay(json!({})));
    guard.approvals().approve(&id, &Approver::new("bo")).unwrap();
    block_on(guard.admit("1", pay(json!({})))).unwrap();
    assert!(block_on(guard.finish("1", "pay", Outcome::Ok)).unwrap());
    assert_eq!(threads(), before);

    let _lasting = disk.guard("ask pay");
    assert!(threads() > before);
}
