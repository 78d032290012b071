//! What became of an approval that is no longer open. Only the audit log still knows.

use std::{
    collections::BTreeSet,
    ops::ControlFlow::{Break, Continue},
};

use askama::Template;

use super::{
    approvals::is_id,
    entries::{Entry, scan},
    page::{Failure, Visit},
    text::{Markup, shown, time},
};

#[derive(Template)]
#[template(path = "approval-ended.html")]
pub(super) struct Ending<'a> {
    id: &'a str,
    /// The entry that ended it.
    last: Entry,
    approvers: BTreeSet<String>,
    root: &'a str,
}

impl<'a> Ending<'a> {
    /// `None` if the log's latest entries tell this user nothing of it.
    pub(super) fn find(visit: &'a Visit, id: &'a str) -> Result<Option<Self>, Failure> {
        if !is_id(id) {
            return Ok(None);
        }
        let mut entries = Vec::new();
        // Quotes inside a string are escaped, so no name can hold this.
        scan(visit.store()?, u64::MAX, &format!(r#""approval":"{id}""#), |entry| {
            let is_first = entry.status == "requested";
            entries.push(entry);
            if is_first { Break(()) } else { Continue(()) }
        })?;
        entries.retain(|entry| visit.user().sees(entry.tenant.as_deref()));
        let mut approvers = BTreeSet::new();
        for entry in entries.iter().rev() {
            match (&*entry.status, &entry.approver) {
                ("answered" | "approved", Some(name)) => approvers.insert(name.clone()),
                ("withdrawn", Some(name)) => approvers.remove(name),
                _ => continue,
            };
        }
        // Each repeat of a rejected call adds a decision, which names no approver.
        let last = entries
            .into_iter()
            .find(|it| it.event == "approval" || matches!(&*it.status, "cleared" | "prompted"));
        Ok(last.map(|last| Self { id, last, approvers, root: &visit.root }))
    }

    pub(super) fn was_rejected_by(&self, user: &str) -> bool {
        self.last.status == "rejected" && self.last.approver.as_deref() == Some(user)
    }

    pub(super) fn was_approved_by(&self, user: &str) -> bool {
        self.approvers.contains(user)
    }

    fn time(&self) -> Markup {
        time(self.last.time)
    }
}
