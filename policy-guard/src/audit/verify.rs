//! Walks the chain a chunk at a time, while others may append and prune.

use super::{
    AuditFinding, AuditHead, Verification,
    chain::{self, CHUNK, Link},
    head::Mark,
};
use crate::{Store, StoreError, store::Access};

/// Lines, and the marks as they stood when those were read. A damaged mark is `None`.
#[derive(Default)]
pub(super) struct Chunk {
    pub(super) anchor: Option<AuditHead>,
    pub(super) head: Option<AuditHead>,
    pub(super) lines: Vec<(String, String)>,
}

impl Chunk {
    pub(super) fn read(store: &Store, after: Option<&str>) -> Result<Self, StoreError> {
        let mut chunk = Self::default();
        store.transact(Access::Read, |records| {
            (chunk.anchor, chunk.head) = (Mark::Anchor.read(records)?, Mark::Head.read(records)?);
            chunk.lines = chain::read_after(records, after, CHUNK)?;
            Ok(())
        })?;
        Ok(chunk)
    }

    /// The key that the next chunk follows, unless this is the last.
    pub(super) fn next(&self) -> Option<String> {
        self.lines.get(CHUNK - 1).map(|(key, _)| key.clone())
    }
}

pub(super) fn verify(
    store: &Store,
    earlier: Option<&AuditHead>,
    is_wanted: &dyn Fn() -> bool,
) -> Result<Verification, StoreError> {
    let (mut walk, mut after) = (Walk::new(earlier), None);
    loop {
        let chunk = Chunk::read(store, after.as_deref())?;
        if let Some(anchor) = chunk.anchor.as_ref().filter(|it| it.seq > walk.report.head.seq) {
            walk.reach(anchor.clone());
        }
        for (key, line) in &chunk.lines {
            walk.step(key, line);
        }
        after = chunk.next();
        if after.is_none() || !is_wanted() {
            return Ok(walk.end(&chunk));
        }
    }
}

pub(super) struct Walk<'a> {
    /// Its head is the place reached.
    pub(super) report: Verification,
    /// False after a bad entry, so that the next is not blamed for it.
    trusts_hash: bool,
    /// Until it is met.
    earlier: Option<&'a AuditHead>,
    last_prune: AuditHead,
}

impl<'a> Walk<'a> {
    pub(super) fn new(earlier: Option<&'a AuditHead>) -> Self {
        let origin = AuditHead::origin();
        let report = Verification { head: origin.clone(), entries: 0, pruned: 0, findings: vec![] };
        let mut walk = Self { report, trusts_hash: true, earlier, last_prune: origin.clone() };
        walk.reach(origin);
        walk
    }

    pub(super) fn reach(&mut self, place: AuditHead) {
        if self.earlier.take_if(|it| it.seq == place.seq).is_some_and(|it| *it != place) {
            self.report.note(AuditFinding::Rewritten { seq: place.seq });
        }
        (self.report.head, self.trusts_hash) = (place, true);
    }

    /// Checks the next record, and returns its time if it is an entry in its place.
    pub(super) fn step<'l>(&mut self, key: &str, line: &'l str) -> Option<&'l str> {
        let last = self.report.head.seq;
        let Some(seq) = key.parse().ok().filter(|&seq| seq > last && chain::key(seq) == key) else {
            self.report.note(AuditFinding::Stray { seq: last });
            return None;
        };
        self.report.entries += 1;
        if seq - 1 > last {
            self.report.note(AuditFinding::Missing { seq: last + 1, last: seq - 1 });
            self.trusts_hash = false;
        }
        let finding = match Link::open(line) {
            None => AuditFinding::Edited { seq },
            Some(link) if link.seq != seq => AuditFinding::Moved { seq, found: link.seq },
            Some(link) => {
                if self.trusts_hash && link.prev != self.report.head.hash {
                    self.report.note(AuditFinding::Unlinked { seq });
                }
                self.reach(link.place());
                if let Some(through) = link.through {
                    self.last_prune = through;
                }
                return Some(link.time);
            }
        };
        self.report.note(finding);
        (self.report.head.seq, self.trusts_hash) = (seq, false);
        None
    }

    fn end(self, Chunk { anchor, head, .. }: &Chunk) -> Verification {
        let Self { mut report, trusts_hash, earlier, last_prune } = self;
        let last = report.head.seq;
        report.pruned = anchor.as_ref().map_or(0, |anchor| anchor.seq);
        match head {
            Some(head) if head.seq > last => {
                report.note(AuditFinding::Missing { seq: last + 1, last: head.seq });
            }
            Some(head) if head.seq < last => report.note(AuditFinding::PastHead { seq: head.seq }),
            Some(head) if !trusts_hash || *head == report.head => {}
            _ => report.note(AuditFinding::BadHead),
        }
        if *anchor != Some(last_prune) {
            report.note(AuditFinding::BadAnchor);
        }
        match earlier.map(AuditHead::seq) {
            Some(seq) if seq > last => report.note(AuditFinding::Cut { seq }),
            Some(seq) if seq <= report.pruned => report.note(AuditFinding::HeadPruned { seq }),
            Some(seq) => report.note(AuditFinding::Rewritten { seq }),
            None => {}
        }
        report
    }
}
