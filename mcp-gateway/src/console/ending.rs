//! What became of an approval that is no longer open. Only the audit log still knows.

use std::ops::ControlFlow::{Break, Continue};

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
    /// Earliest first.
    approvers: Vec<String>,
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
        let votes = entries.iter().filter(|it| matches!(&*it.status, "answered" | "approved"));
        let approvers = votes.rev().filter_map(|entry| entry.approver.clone()).collect();
        // Each repeat of a rejected call adds a decision, which names no approver.
        let last = entries.into_iter().find(|it| it.event == "approval" || it.status == "cleared");
        Ok(last.map(|last| Self { id, last, approvers, root: &visit.root }))
    }

    pub(super) fn was_rejected_by(&self, user: &str) -> bool {
        self.last.status == "rejected" && self.last.approver.as_deref() == Some(user)
    }

    pub(super) fn was_approved_by(&self, user: &str) -> bool {
        self.approvers.iter().any(|name| name == user)
    }

    fn time(&self) -> Markup {
        time(self.last.time)
    }
}
