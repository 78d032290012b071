//! What SQLite leaves on disk.

use std::{fs, path::Path};

use super::{eventually, put};
use crate::store::{Access, Store, Table};

fn holds_marker(folder: &Path) -> bool {
    let read = |name| fs::read(folder.join(name)).unwrap();
    ["db", "db-wal"].map(read).iter().any(|bytes| String::from_utf8_lossy(bytes).contains("MARKER"))
}

#[test]
fn a_deleted_held_call_leaves_the_files_while_they_are_open() {
    for repeats in [1, 5000] {
        let folder = tempfile::tempdir().unwrap();
        let [store, other] = [(); 2].map(|()| Store::sqlite(folder.path().join("db")).unwrap());
        let call = "MARKER".repeat(repeats);
        other
            .transact(Access::Durable, |records| records.put(Table::HeldCalls, "a", &call))
            .unwrap();
        other.drain().unwrap();
        assert!(holds_marker(folder.path()));
        store.transact(Access::Write, |records| records.delete(Table::HeldCalls, "a")).unwrap();
        eventually(|| !holds_marker(folder.path()));
    }
}

#[test]
fn the_log_is_folded_in_without_being_asked() {
    let folder = tempfile::tempdir().unwrap();
    let store = Store::sqlite(folder.path().join("db")).unwrap();
    (0..1500).for_each(|n| put(&store, "a", n).unwrap());
    eventually(|| folder.path().join("db-wal").metadata().unwrap().len() < 10_000);
}

#[test]
fn the_lock_file_of_a_killed_process_is_swept_up() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("db-live-0123abcd"), "").unwrap();
    drop(Store::sqlite(folder.path().join("db")).unwrap());
    let names: Vec<_> =
        folder.path().read_dir().unwrap().map(|it| it.unwrap().file_name()).collect();
    assert_eq!(names, ["db"]);
}

#[cfg(unix)]
#[test]
fn a_store_that_is_deleted_or_replaced_takes_no_more_writes() {
    type Change = fn(&Path) -> std::io::Result<()>;
    let changes: [(Change, _); 3] = [
        (|folder| fs::remove_dir_all(folder), "was deleted"),
        (|folder| fs::remove_file(folder.join("db-wal")), "was deleted"),
        (|folder| fs::rename(folder.join("backup"), folder.join("db")), "was replaced"),
    ];
    for (change, cause) in changes {
        let folder = tempfile::tempdir().unwrap();
        drop(Store::sqlite(folder.path().join("backup")).unwrap());
        let store = Store::sqlite(folder.path().join("db")).unwrap();
        put(&store, "a", 1).unwrap();
        change(folder.path()).unwrap();
        let error = put(&store, "a", 2).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[tokio::test]
async fn a_write_that_waits_too_long_for_its_turn_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let store = Store::sqlite(folder.path().join("db")).unwrap();
    let slow = store.submit(Access::Durable, |_| {
        std::thread::sleep(std::time::Duration::from_millis(5_500));
        Ok(())
    });
    let late = store.submit(Access::Durable, |records| records.put(Table::Totals, "a", &1));
    slow.await.unwrap();
    assert!(late.await.unwrap_err().to_string().contains("too busy"));
    assert_eq!(super::get(&store, "a"), None);
}
