//! The log in an SQLite file: what reaches the disk, and what if nothing can.

use std::{fs, path::PathBuf};

use policy_guard::{AuditQuery, Caller, Invocation, Store};
use rusqlite::Connection;
use serde_json::json;
use tempfile::TempDir;

use crate::{export, fill, guard, runs, second, story};

pub(crate) struct File {
    pub(crate) store: Store,
    path: PathBuf,
    folder: TempDir,
}

impl File {
    pub(crate) fn new() -> Self {
        let folder = TempDir::new().unwrap();
        let path = folder.path().join("gavel.db");
        Self { store: Store::sqlite(&path).unwrap(), path, folder }
    }

    pub(crate) fn sql(&self, statements: &str) {
        Connection::open(&self.path).unwrap().execute_batch(statements).unwrap();
    }
}

#[tokio::test]
async fn no_argument_reaches_the_files_or_the_export() {
    let file = File::new();
    let guard = guard(&file.store);
    for action in ["read", "wipe"] {
        let args = json!({"token": "planted-1", "deep": [{"planted key": "planted-2"}]});
        let call = Invocation::new(action).args(args).resource("planted-3");
        runs(&guard, call.caller(Caller::new().user("visible-user"))).await;
        guard.flush().unwrap();
    }
    assert_eq!(story(&file.store), ["decision cleared", "outcome ok", "decision denied"]);

    let paths = file.folder.path().read_dir().unwrap().map(|entry| entry.unwrap().path());
    let bytes: Vec<_> =
        paths.filter(|it| it.is_file()).flat_map(|it| fs::read(it).unwrap()).collect();
    for text in [String::from_utf8_lossy(&bytes).into_owned(), export(&file.store)] {
        assert!(text.contains("visible-user") && !text.contains("planted"));
    }
}

#[tokio::test]
async fn a_call_that_cannot_be_recorded_does_not_run() {
    let file = File::new();
    let guard = guard(&file.store);
    file.sql(
        "CREATE TRIGGER no_room BEFORE INSERT ON records WHEN new.kind = 'audit'
         BEGIN SELECT RAISE(ABORT, 'the disk is full'); END",
    );
    assert!(!runs(&guard, Invocation::new("read")).await);
    assert!(guard.note_list_request(&Invocation::new("tools/list")).await.is_err());

    file.sql("DROP TRIGGER no_room");
    assert!(runs(&guard, Invocation::new("read")).await);
    assert_eq!(story(&file.store), ["decision cleared", "outcome ok"]);
    assert!(file.store.audit_log().verify(None).unwrap().is_intact());
}

#[tokio::test]
async fn a_run_is_unknown_once_its_store_handle_is_gone_and_not_before() {
    let file = File::new();
    let guard = guard(&Store::sqlite(&file.path).unwrap());
    let handler = async |_| {
        assert_eq!(story(&file.store), ["decision cleared"]);
        file.sql("CREATE TABLE left_behind AS SELECT * FROM records WHERE kind = 'running'");
        Ok::<_, ()>(())
    };
    guard.run(Invocation::new("read"), handler).await.unwrap();
    drop(guard);
    file.sql("INSERT INTO records SELECT * FROM left_behind");

    let told = ["decision cleared", "outcome ok", "outcome unknown"];
    assert_eq!(story(&file.store), told);
    assert_eq!(story(&file.store), told, "it is recorded once");
}

#[tokio::test]
async fn calls_go_on_between_the_steps_of_a_prune() {
    let file = File::new();
    fill(&file.store, 6_000).await;
    let (guard, log) = (guard(&file.store), Store::sqlite(&file.path).unwrap().audit_log());
    let pruning = std::thread::spawn(move || log.prune(second(10_000)).unwrap());
    while !pruning.is_finished() {
        assert!(runs(&guard, Invocation::new("read")).await);
        std::thread::sleep(std::time::Duration::from_millis(1));
    }
    assert_eq!(pruning.join().unwrap(), 6_000);
    let entries = crate::entries(&file.store);
    let steps: Vec<_> = (0..entries.len()).filter(|at| entries[*at]["event"] == "prune").collect();
    assert!(steps[steps.len() - 1] - steps[0] >= steps.len(), "no call came between {steps:?}");
}

#[tokio::test]
async fn pages_join_the_index_to_the_entries_that_it_still_lacks() {
    let file = File::new();
    fill(&file.store, 5).await;
    assert!(file.store.audit_log().verify(None).unwrap().is_intact());
    let database = Connection::open(&file.path).unwrap();
    assert_eq!(database.execute("DELETE FROM audit_index WHERE seq > 3", []), Ok(2));
    let page = |query: AuditQuery| {
        let entries = file.store.audit_log().list(&query.action("wipe").limit(3)).unwrap();
        Vec::from_iter(entries.iter().map(|entry| entry.seq))
    };
    assert_eq!(page(AuditQuery::new()), [5, 4, 3]);
    assert_eq!(page(AuditQuery::new().before(3)), [2, 1]);
    assert_eq!(page(AuditQuery::new().since(second(2)).until(second(5))), [4, 3, 2]);
    assert!(page(AuditQuery::new().user("ana")).is_empty());
}
