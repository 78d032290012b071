//! The store as a file: what is in it, who shares it and what is refused.

use std::{collections::BTreeMap, fs, path::Path, sync::Barrier, thread};

use policy_guard::{Caller, Invocation, Store, StoreError};
use rusqlite::Connection;
use serde_json::json;

use crate::observer;

/// Every file but SQLite's shared memory, which any reader may rebuild.
fn files(folder: &Path) -> BTreeMap<String, Vec<u8>> {
    let names = folder.read_dir().unwrap().map(|it| it.unwrap().file_name().into_string().unwrap());
    let names = names.filter(|name| !name.ends_with("-shm"));
    names.map(|name| (name.clone(), fs::read(folder.join(name)).unwrap())).collect()
}

#[tokio::test]
async fn no_value_or_identity_reaches_the_files_or_the_inventory() {
    let folder = tempfile::tempdir().unwrap();
    let store = Store::sqlite(folder.path().join("db")).unwrap();
    let guard = observer(&store, "allow mail.*").without_numbers().build().unwrap();
    let caller = Caller::new().user("MARKER1").tenant("MARKER2").agent("MARKER3");
    let args = json!({"body": "MARKER4", "MARKER@example.com": 1, "pin": 987654321,
        "to": {"MARKER5": ["MARKER6", {"MARKER7": true}]}});
    let call = Invocation::new("mail.send").caller(caller).resource("MARKER8").scope("MARKER9");
    guard.run(call.args(args), async |_| Err::<(), _>("MARKER10")).await.unwrap_err();
    guard.flush().unwrap();

    let report = serde_json::to_vec(&store.inventory().unwrap()).unwrap();
    let while_open = files(folder.path()).into_values().flatten().collect();
    drop((guard, store));
    for bytes in [report, while_open, fs::read(folder.path().join("db")).unwrap()] {
        let text = String::from_utf8_lossy(&bytes);
        assert!(text.contains("mail.send") && text.contains("body"));
        assert!(!text.contains("MARKER") && !text.contains("987654321"));
    }
}

#[cfg(unix)]
#[test]
fn files_and_new_folders_are_private() {
    use std::os::unix::fs::PermissionsExt;
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("touched"), "").unwrap();
    let stores = ["a/b/db", "touched"].map(|name| Store::sqlite(folder.path().join(name)).unwrap());
    assert!(stores.iter().all(|store| store.inventory().is_ok()));
    let mode = |name| folder.path().join(name).metadata().unwrap().permissions().mode() & 0o777;
    assert_eq!(["a", "a/b"].map(mode), [0o700; 2]);
    assert_eq!(["a/b/db", "a/b/db-wal", "a/b/db-shm", "touched"].map(mode), [0o600; 4]);
}

#[test]
fn writers_that_race_to_create_a_store_share_its_counts_and_key() {
    for _ in 0..10 {
        let folder = tempfile::tempdir().unwrap();
        let (path, start) = (folder.path().join("new/db"), Barrier::new(6));
        let write = || {
            start.wait();
            let guard = observer(&Store::sqlite(&path).unwrap(), "allow *").build().unwrap();
            for user in ["ana", "bo", "ana"] {
                guard.record(&json!({"action": "a\0b", "user": user})).unwrap();
                guard.flush().unwrap();
            }
        };
        thread::scope(|scope| (0..6).for_each(|_| drop(scope.spawn(write))));
        let inventory = Store::sqlite_existing(&path).unwrap().inventory().unwrap();
        let action = &inventory.actions()[0];
        assert_eq!((action.action(), action.calls()), ("a\0b", 18));
        // Users flushed apart can share a bit; six different keys would give about twelve.
        assert!((1..=2).contains(&action.users()));
    }
}

#[test]
fn counts_outlast_a_store_that_is_locked_or_failing() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("db");
    let store = Store::sqlite(&path).unwrap();
    let guard = observer(&store, "allow a").build().unwrap();
    let record = || guard.record(&json!({"action": "a"})).unwrap();
    let other = Connection::open(&path).unwrap();

    other.execute_batch("BEGIN IMMEDIATE").unwrap();
    record();
    assert_eq!(Store::sqlite(&path).unwrap().inventory().unwrap().calls(), 0);
    // Fails each flush at its last write.
    let trap = "CREATE TRIGGER trap BEFORE INSERT ON records WHEN new.kind = 'meta'
        BEGIN SELECT RAISE(ABORT, 'full'); END; COMMIT";
    other.execute_batch(trap).unwrap();
    for _ in 0..2 {
        assert!(matches!(guard.flush(), Err(StoreError::Failed(_))));
        record();
    }
    other.execute_batch("DROP TRIGGER trap").unwrap();
    drop(guard);
    assert_eq!(store.inventory().unwrap().actions()[0].calls(), 3);
}

fn refusal(folder: &Path) -> StoreError {
    let before = files(folder);
    Store::sqlite_existing(folder.join("db")).unwrap_err();
    let error = Store::sqlite(folder.join("db")).unwrap_err();
    assert!(files(folder) == before, "{error}, yet it changed");
    error
}

#[test]
fn a_newer_store_is_refused_untouched() {
    let [folder, killed] = [(); 2].map(|()| tempfile::tempdir().unwrap());
    let store = Store::sqlite(folder.path().join("db")).unwrap();
    let newer = Connection::open(folder.path().join("db")).unwrap();
    newer.pragma_update(None, "user_version", 99).unwrap();
    assert!(matches!(store.inventory(), Err(StoreError::Newer(_))));
    for (name, bytes) in files(folder.path()) {
        fs::write(killed.path().join(name), bytes).unwrap();
    }
    drop((store, newer));
    assert!(matches!(refusal(folder.path()), StoreError::Newer(_)));
    assert!(matches!(refusal(killed.path()), StoreError::Newer(_)));
}

#[test]
fn another_kind_of_file_is_refused_untouched() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("db");
    Connection::open(&path).unwrap().execute_batch("CREATE TABLE notes (text)").unwrap();
    assert!(matches!(refusal(folder.path()), StoreError::Foreign(_)));
    for text in ["\n".into(), "allow a\n".into(), "allow a\n".repeat(1_000)] {
        fs::write(&path, text).unwrap();
        assert!(matches!(refusal(folder.path()), StoreError::Foreign(_)));
    }
    assert!(matches!(Store::sqlite(folder.path()), Err(StoreError::Foreign(_))));
}

#[test]
fn a_reader_creates_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let opened = Store::sqlite_existing(folder.path().join("a/db"));
    assert!(matches!(opened, Err(StoreError::Missing(_))));
    assert!(files(folder.path()).is_empty());
}
