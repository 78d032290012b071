//! Each way to change a log of five entries in its file.

use policy_guard::{AuditError, AuditFinding, AuditFinding::*, AuditHead, Invocation};

use crate::{export, file::File, fill, guard, hash_of, runs, second};

struct Log {
    file: File,
    lines: Vec<String>,
    head: AuditHead,
}

impl Log {
    async fn new() -> Self {
        let file = File::new();
        fill(&file.store, 5).await;
        let report = file.store.audit_log().verify(None).unwrap();
        assert_eq!(report.findings(), []);
        let lines = export(&file.store).lines().map(str::to_owned).collect();
        Self { file, lines, head: report.head().clone() }
    }

    fn line(&self, seq: usize) -> &str {
        &self.lines[seq - 1]
    }

    /// The entry with another status, and a hash to match.
    fn forged(&self, seq: usize) -> String {
        let mut line = self.line(seq).replace("denied", "cleared");
        line.replace_range(9..73, &hash_of(&line));
        line
    }

    fn put(&self, kind: &str, key: &str, text: &str) {
        let values = format!("'{kind}', CAST('{key}' AS BLOB), '{text}'");
        self.file.sql(&format!("REPLACE INTO records (kind, name, record) VALUES ({values})"));
    }

    fn set(&self, seq: usize, line: &str) {
        self.put("audit", &format!("{seq:020}"), line);
    }

    fn mark(&self, name: &str, seq: usize, line: &str) {
        self.put("meta", name, &format!("\"{seq}:{}\"", hash_of(line)));
    }

    fn delete(&self, kind: &str, key: &str) {
        let row = format!("kind = '{kind}' AND name = CAST('{key}' AS BLOB)");
        self.file.sql(&format!("DELETE FROM records WHERE {row}"));
    }

    fn remove(&self, seq: usize) {
        self.delete("audit", &format!("{seq:020}"));
    }

    fn findings(&self, earlier: Option<&AuditHead>) -> Vec<AuditFinding> {
        self.file.store.audit_log().verify(earlier).unwrap().findings().to_vec()
    }
}

/// It is found with no earlier head, and a prune will not erase it.
async fn assert_found(tamper: impl Fn(&Log), expected: &[AuditFinding]) {
    let log = Log::new().await;
    tamper(&log);
    assert_eq!(log.findings(None), expected);
    let before = export(&log.file.store);
    let pruned = log.file.store.audit_log().prune(second(100));
    assert!(matches!(pruned, Err(AuditError::Unverified(_))), "{pruned:?}");
    assert_eq!(export(&log.file.store), before);
}

#[tokio::test]
async fn edits_are_found() {
    let edited = [Edited { seq: 3 }];
    assert_found(|log| log.set(3, &log.line(3).replace("denied", "cleared")), &edited).await;
    assert_found(|log| log.set(3, &format!("{} ", log.line(3))), &edited).await;
    assert_found(|log| log.set(3, "two\nlines"), &edited).await;
    assert_found(|log| log.set(3, &log.forged(3)), &[Unlinked { seq: 4 }]).await;
    assert_found(|log| log.set(5, &log.forged(5)), &[BadHead]).await;
}

#[tokio::test]
async fn gaps_are_found() {
    for seq in [1, 3, 5] {
        assert_found(|log| log.remove(seq as usize), &[Missing { seq, last: seq }]).await;
    }
    let remove_all = |log: &Log| (1..=5).for_each(|seq| log.remove(seq));
    assert_found(remove_all, &[Missing { seq: 1, last: 5 }]).await;
}

#[tokio::test]
async fn reordering_and_additions_are_found() {
    let swap = |log: &Log| [(2, 3), (3, 2)].into_iter().for_each(|(a, b)| log.set(a, log.line(b)));
    assert_found(swap, &[Moved { seq: 2, found: 3 }, Moved { seq: 3, found: 2 }]).await;
    let insert = |log: &Log| log.put("audit", &format!("{:020}b", 2), log.line(2));
    assert_found(insert, &[Stray { seq: 2 }]).await;
    assert_found(|log| log.mark("audit_head", 4, log.line(4)), &[PastHead { seq: 4 }]).await;
}

#[tokio::test]
async fn a_front_that_is_cut_without_a_prune_entry_is_found() {
    let cut = |log: &Log| {
        log.remove(1);
        log.mark("audit_anchor", 1, log.line(1));
    };
    assert_found(cut, &[BadAnchor]).await;
}

#[tokio::test]
async fn only_an_earlier_head_finds_a_cut_or_rewritten_tail() {
    let log = Log::new().await;
    log.set(5, &log.forged(5));
    log.mark("audit_head", 5, &log.forged(5));
    assert_eq!(log.findings(None), []);
    assert_eq!(log.findings(Some(&log.head)), [Rewritten { seq: 5 }]);

    log.remove(5);
    log.mark("audit_head", 4, log.line(4));
    assert_eq!(log.findings(None), []);
    assert_eq!(log.findings(Some(&log.head)), [Cut { seq: 5 }]);

    fill(&log.file.store, 3).await;
    assert_eq!(log.findings(Some(&log.head)), [Rewritten { seq: 5 }]);
}

#[tokio::test]
async fn without_its_head_the_log_is_not_overwritten_and_no_call_runs() {
    let log = Log::new().await;
    let guard = guard(&log.file.store);
    log.put("meta", "audit_head", "nonsense");
    assert!(!runs(&guard, Invocation::new("read")).await);
    assert_eq!(log.findings(None), [BadHead]);

    log.delete("meta", "audit_head");
    assert!(!runs(&guard, Invocation::new("read")).await);
    assert_eq!(log.findings(Some(&log.head)), [PastHead { seq: 0 }]);
}
