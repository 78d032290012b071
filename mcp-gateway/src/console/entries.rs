//! Reads the audit log backwards, a bounded stretch at a time. Nothing here verifies it.

use std::{ops::ControlFlow, time::SystemTime};

use policy_guard::{Store, StoreError};
use serde::{Deserialize, Deserializer, de};

/// The most entries that one page reads.
pub(super) const MAX_SCANNED: u64 = 20_000;
const CHUNK: u64 = 500;

#[derive(Deserialize)]
pub(super) struct Entry {
    pub(super) seq: u64,
    #[serde(deserialize_with = "rfc3339")]
    pub(super) time: SystemTime,
    pub(super) event: String,
    #[serde(default)]
    pub(super) status: String,
    cause: Option<String>,
    #[serde(default)]
    pub(super) call: String,
    #[serde(default)]
    pub(super) action: String,
    pub(super) tool: Option<String>,
    pub(super) user: Option<String>,
    pub(super) tenant: Option<String>,
    pub(super) agent: Option<String>,
    pub(super) policy: Option<String>,
    pub(super) verdict: Option<String>,
    #[serde(default)]
    pub(super) unsure: bool,
    #[serde(default)]
    pub(super) doubts: Vec<String>,
    pub(super) rule: Option<Rule>,
    pub(super) approver: Option<String>,
    pub(super) grant: Option<String>,
    pub(super) latency_us: Option<u64>,
}

#[derive(Deserialize)]
pub(super) struct Rule {
    pub(super) file: String,
    pub(super) line: u32,
    pub(super) text: String,
}

impl Rule {
    pub(super) fn file_name(&self) -> &str {
        self.file.rsplit(['/', '\\']).next().unwrap_or_default()
    }
}

fn rfc3339<'de, D: Deserializer<'de>>(deserializer: D) -> Result<SystemTime, D::Error> {
    humantime::parse_rfc3339(&String::deserialize(deserializer)?).map_err(de::Error::custom)
}

impl Entry {
    fn read(line: &str) -> Result<Self, StoreError> {
        let damaged = "its audit log is damaged; `gavel audit verify` says where";
        serde_json::from_str(line).map_err(|_| StoreError::Failed(damaged.into()))
    }

    pub(super) fn read_all(lines: &[String]) -> Result<Vec<Self>, StoreError> {
        lines.iter().map(|line| Self::read(line)).collect()
    }

    /// A grant's entries, and a vote that no longer counts, leave their call as it was.
    pub(super) fn sets_state(&self) -> bool {
        matches!(&*self.event, "decision" | "approval" | "outcome") && self.status != "withdrawn"
    }

    /// Whether no later entry can set its call's state.
    pub(super) fn is_final(&self) -> bool {
        matches!(
            &*self.status,
            "ok" | "error" | "unknown" | "denied" | "limited" | "invalid" | "expired"
        )
    }

    /// Where it leaves its call, and the verdict whose colour fits that.
    pub(super) fn state(&self) -> (&str, &'static str) {
        match &*self.status {
            "ok" => ("ran", "allow"),
            "cleared" | "continued" => ("started", "read-only"),
            "prompted" => ("left to the agent's own prompt", "ask"),
            "approved" => ("approved", "read-only"),
            "granted" => ("granted", "read-only"),
            "withdrawn" => ("vote withdrawn", ""),
            other if self.event == "grant" => (other, ""),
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

    /// Why it leaves its call refused.
    pub(super) fn cause(&self) -> Option<String> {
        let cause = match (self.cause.as_deref(), &*self.status) {
            (Some("awaiting_approval"), _) => return None,
            (Some("policy"), _) if self.unsure => "the policy denies it, in doubt",
            (Some("policy"), _) => "the policy denies it",
            (Some("limit"), _) => "it would pass a limit",
            (Some("rejected"), _) | (None, "rejected") => "a person said no",
            (Some("approval_ended"), _) => "its approval had ended",
            (Some("too_many_approvals"), _) => "too many of its caller's calls wait for approval",
            (Some("invalid_call"), _) => "it is malformed, or does not fit its schema",
            (Some("unknown_tool"), _) => "there is no such tool",
            (Some("pin"), _) => "its tool differs from its pin",
            (Some("hook"), _) => "a hook stopped it",
            (Some("authorizer"), _) => "an authorizer said no, or failed",
            (Some("host"), _) => "its host barred it",
            (Some("configuration"), _) => "a safeguard or a channel that it needs cannot be used",
            (Some("store"), _) => "the store failed",
            (Some("server_down"), _) => "its server was down",
            (Some(other), _) => return Some(other.replace('_', " ")),
            (None, "expired") if self.event == "approval" => "its approval ran out of time",
            (None, "not_run") => "it was cleared, but never reached its tool",
            (None, _) => return None,
        };
        Some(cause.to_owned())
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
            let entry = Entry::read(line)?;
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
