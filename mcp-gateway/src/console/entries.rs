//! Reads the audit log backwards, a bounded stretch at a time. Nothing here verifies it.

use std::ops::ControlFlow;

use policy_guard::{Store, StoreError};
use serde::Deserialize;

/// The most entries that one page reads.
pub(super) const MAX_SCANNED: u64 = 20_000;
const CHUNK: u64 = 500;

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Entry {
    pub(super) seq: u64,
    pub(super) time: String,
    pub(super) event: String,
    pub(super) status: String,
    pub(super) call: String,
    pub(super) action: String,
    pub(super) tool: Option<String>,
    pub(super) user: Option<String>,
    pub(super) tenant: Option<String>,
    pub(super) agent: Option<String>,
    pub(super) policy: Option<String>,
    pub(super) verdict: Option<String>,
    pub(super) unsure: bool,
    pub(super) rule: Option<Rule>,
    pub(super) approver: Option<String>,
    pub(super) latency_us: Option<u64>,
}

#[derive(Deserialize)]
pub(super) struct Rule {
    pub(super) file: String,
    pub(super) line: u32,
    pub(super) text: String,
}

impl Entry {
    pub(super) fn is_of_a_call(&self) -> bool {
        matches!(&*self.event, "decision" | "approval" | "outcome")
    }

    /// Where it leaves its call, and the verdict whose colour fits that.
    pub(super) fn state(&self) -> (&str, &'static str) {
        match &*self.status {
            "ok" => ("ran", "allow"),
            "cleared" | "continued" => ("started", "read-only"),
            "approved" => ("approved", "read-only"),
            "pending" => ("waits for approval", "ask"),
            "requested" => ("requested", "ask"),
            "answered" => ("partly approved", "ask"),
            "input_required" => ("waits for input", "ask"),
            "unknown" => ("outcome unknown", "ask"),
            "not_run" => ("did not run", "deny"),
            "error" => ("failed", "deny"),
            other => (other, "deny"),
        }
    }

    /// How long the tool ran.
    pub(super) fn duration(&self) -> Option<String> {
        let micros = self.latency_us.filter(|_| self.event == "outcome")?;
        Some(format!("{:.1?}", std::time::Duration::from_micros(micros)))
    }
}

/// Visits the entries numbered below `before` whose line holds `needle`, newest first. Returns
/// the `before` of those that it left unread.
pub(super) fn scan(
    store: &Store,
    mut before: u64,
    needle: &str,
    mut visit: impl FnMut(Entry) -> ControlFlow<()>,
) -> Result<Option<u64>, StoreError> {
    for _ in 0..MAX_SCANNED / CHUNK {
        let (lines, older) = store.audit_log().lines_before(before, CHUNK)?;
        for line in lines.iter().rev().filter(|line| line.contains(needle)) {
            let damaged = "its audit log is damaged; `gavel audit verify` says where";
            let entry: Entry =
                serde_json::from_str(line).map_err(|_| StoreError::Failed(damaged.into()))?;
            let unread = entry.seq.saturating_add(1);
            if visit(entry).is_break() {
                return Ok(Some(unread));
            }
        }
        let Some(older) = older else { return Ok(None) };
        before = older;
    }
    Ok(Some(before))
}

/// An RFC 3339 time, to the second.
pub(super) fn utc(time: impl AsRef<str>) -> String {
    time.as_ref().chars().take(19).map(|c| if c == 'T' { ' ' } else { c }).collect()
}
