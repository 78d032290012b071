//! A log that is pruned still verifies.

use std::io;

use policy_guard::{AuditError, AuditFinding, AuditHead, Invocation, Store};

use crate::{entries, fill, guard, runs, second};

fn head_at(store: &Store, seq: u64) -> AuditHead {
    let entry = entries(store).into_iter().find(|entry| entry["seq"] == seq).unwrap();
    format!("{seq}:{}", entry["hash"].as_str().unwrap()).parse().unwrap()
}

#[tokio::test]
async fn a_prune_takes_the_old_entries_and_is_recorded() {
    let store = Store::memory();
    fill(&store, 2_500).await;
    let [gone, anchor, kept] = [2_099, 2_100, 2_101].map(|seq| head_at(&store, seq));
    let log = store.audit_log();
    assert_eq!(log.prune(second(2_101)).unwrap(), 2_100);

    let left = entries(&store);
    assert_eq!(left[0]["seq"], 2_101);
    assert_eq!(left.last().unwrap()["event"], "prune");
    assert_eq!(left.last().unwrap()["through"], anchor.to_string());
    assert_eq!(log.verify(None).unwrap().pruned(), 2_100);
    for head in [None, Some(&anchor), Some(&kept)] {
        assert_eq!(log.verify(head).unwrap().findings(), []);
    }
    let report = log.verify(Some(&gone)).unwrap();
    assert_eq!(report.findings(), [AuditFinding::HeadPruned { seq: 2_099 }]);

    assert_eq!(log.prune(second(2_101)).unwrap(), 0);
    assert_eq!(entries(&store), left);
}

#[tokio::test]
async fn a_log_that_is_pruned_whole_goes_on() {
    let (store, future) = (Store::memory(), second(200_000_000_000));
    let log = store.audit_log();
    assert_eq!(log.prune(future).unwrap(), 0);
    let empty = log.verify(None).unwrap();
    assert!(empty.is_intact() && log.verify(Some(empty.head())).unwrap().is_intact());

    fill(&store, 3).await;
    assert_eq!(log.prune(future).unwrap(), 3);
    assert_eq!(log.prune(future).unwrap(), 1);
    fill(&store, 1).await;
    let report = log.verify(None).unwrap();
    assert_eq!((report.is_intact(), report.entries(), report.head().seq()), (true, 2, 6));
}

#[tokio::test]
async fn an_export_holds_no_lock_and_says_when_a_prune_overtook_it() {
    struct Pruning(Store);
    impl io::Write for Pruning {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            let store = std::mem::replace(&mut self.0, Store::memory());
            store.audit_log().prune(second(1_100)).map(|_| bytes.len()).map_err(io::Error::other)
        }

        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }
    let store = Store::memory();
    fill(&store, 1_200).await;
    let result = store.audit_log().export(Pruning(store.clone()));
    assert!(matches!(result, Err(AuditError::Overtaken)), "{result:?}");
}

#[tokio::test]
async fn a_log_in_memory_prunes_itself() {
    let store = Store::memory();
    let guard = guard(&store);
    for _ in 0..6_000 {
        assert!(runs(&guard, Invocation::new("read")).await);
    }
    let report = store.audit_log().verify(None).unwrap();
    assert_eq!(report.findings(), []);
    assert!((10_000..=10_256).contains(&report.entries()), "{report:?}");
}

#[tokio::test]
async fn a_log_verifies_while_it_is_written_and_pruned() {
    let store = Store::memory();
    fill(&store, 3_000).await;
    let (log, pruned) = (store.audit_log(), store.audit_log());
    let verifier = std::thread::spawn(move || {
        (0..5).flat_map(|_| log.verify(None).unwrap().findings().to_vec()).collect::<Vec<_>>()
    });
    let pruner = std::thread::spawn(move || pruned.prune(second(2_501)).unwrap());
    fill(&store, 1_000).await;
    assert_eq!(pruner.join().unwrap(), 2_500);
    assert_eq!(verifier.join().unwrap(), []);
}
