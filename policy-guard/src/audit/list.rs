//! Reads entries by whom and what they are about.

use std::time::SystemTime;

use serde::{Deserialize, Deserializer, de};

use super::{AuditLog, chain, entry::name, head::damaged};
use crate::{
    StoreError,
    clock::{END_OF_TIME, since_1970},
    quote::ascii_json,
    store::{
        Access, Table,
        search::{Names, Search, fields},
    },
};

/// Which entries [`AuditLog::list`] gives. All that is set must match, and names match exactly.
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct AuditQuery {
    user: Option<String>,
    tenant: Option<String>,
    action: Option<String>,
    status: Option<String>,
    since: Option<SystemTime>,
    until: Option<SystemTime>,
    before: Option<u64>,
    limit: Option<u32>,
}

impl AuditQuery {
    /// The latest 100 entries.
    pub fn new() -> Self {
        Self::default()
    }

    /// Only this user's.
    pub fn user(self, user: impl Into<String>) -> Self {
        Self { user: Some(user.into()), ..self }
    }

    /// Only this tenant's.
    pub fn tenant(self, tenant: impl Into<String>) -> Self {
        Self { tenant: Some(tenant.into()), ..self }
    }

    /// Only those about this action.
    pub fn action(self, action: impl Into<String>) -> Self {
        Self { action: Some(action.into()), ..self }
    }

    /// Only those with this status, such as `denied`.
    pub fn status(self, status: impl Into<String>) -> Self {
        Self { status: Some(status.into()), ..self }
    }

    /// Only those from this time on.
    pub fn since(self, time: SystemTime) -> Self {
        Self { since: Some(time), ..self }
    }

    /// Only those from before this time.
    pub fn until(self, time: SystemTime) -> Self {
        Self { until: Some(time), ..self }
    }

    /// The next page: `seq` is that of the last entry of the page before.
    pub fn before(self, seq: u64) -> Self {
        Self { before: Some(seq), ..self }
    }

    /// At most this many.
    pub fn limit(self, limit: u32) -> Self {
        Self { limit: Some(limit), ..self }
    }

    /// A time as a person gives it: in UTC, or so long ago.
    #[doc(hidden)]
    pub fn parse_time(text: &str) -> Result<SystemTime, &'static str> {
        let ago =
            || SystemTime::now().checked_sub(humantime::parse_duration(&text.to_lowercase()).ok()?);
        let time = humantime::parse_rfc3339_weak(text)
            .or_else(|_| humantime::parse_rfc3339(&format!("{text}T00:00:00Z")));
        let help = "write a time in UTC, such as 2026-01-31T12:00:00Z, or a duration, such as 2h";
        time.ok().or_else(ago).ok_or(help)
    }

    fn names(&self) -> Names {
        [&self.user, &self.tenant, &self.action, &self.status]
            .map(|it| it.as_deref().map(|it| name(it).into_owned()))
    }
}

/// One entry of the audit log. `docs/audit.md` describes each field.
#[derive(Debug, Clone, Deserialize)]
#[non_exhaustive]
pub struct AuditEntry {
    /// Its number, from 1.
    pub seq: u64,
    /// By its writer's clock.
    #[serde(deserialize_with = "rfc3339")]
    pub time: SystemTime,
    /// `decision`, `approval`, `outcome`, `list` or `prune`.
    pub event: String,
    /// What became of the call, such as `cleared` or `denied`.
    pub status: Option<String>,
    /// Why the call was refused, as [`Cause::as_str`](crate::Cause::as_str) spells it.
    pub cause: Option<String>,
    /// The id that all of a call's entries share.
    pub call: Option<String>,
    /// The call's action.
    pub action: Option<String>,
    /// The tool, if it was given another action.
    pub tool: Option<String>,
    /// The caller's user.
    pub user: Option<String>,
    /// The caller's tenant.
    pub tenant: Option<String>,
    /// The caller's agent.
    pub agent: Option<String>,
    /// `allow`, `ask` or `deny`.
    pub verdict: Option<String>,
    /// Whether the verdict rests on doubt.
    #[serde(default)]
    pub unsure: bool,
    /// The attributes that were in doubt.
    #[serde(default)]
    pub doubts: Vec<String>,
    /// The statement that decided.
    pub rule: Option<AuditRule>,
    /// The approval's id.
    pub approval: Option<String>,
    /// The id of the standing grant that let the call run, or that the entry is about.
    pub grant: Option<String>,
    /// Who answered the approval.
    pub approver: Option<String>,
    /// How long the decision, the handler or the approval took, in microseconds.
    pub latency_us: Option<u64>,
    /// The whole entry, as an export has it.
    #[serde(skip)]
    pub line: String,
}

/// A statement, as an [`AuditEntry`] names it.
#[derive(Debug, Clone, Deserialize)]
#[non_exhaustive]
pub struct AuditRule {
    /// Its policy's name.
    pub file: String,
    /// Its first line.
    pub line: u32,
    /// The first 512 bytes of its text.
    pub text: String,
}

fn rfc3339<'de, D: Deserializer<'de>>(deserializer: D) -> Result<SystemTime, D::Error> {
    humantime::parse_rfc3339(&String::deserialize(deserializer)?).map_err(de::Error::custom)
}

impl AuditLog {
    /// The entries that match, latest first. It does not verify them.
    ///
    /// # Errors
    /// When the store fails, or an entry that matches is damaged.
    pub fn list(&self, query: &AuditQuery) -> Result<Vec<AuditEntry>, StoreError> {
        self.settle();
        let read = |line: String| {
            let entry = serde_json::from_str(&line).map_err(|_| damaged())?;
            Ok(AuditEntry { line: ascii_json(line), ..entry })
        };
        self.lines(query)?.into_iter().map(read).collect()
    }

    /// For the console: records the ends that time alone has brought, as a running guard would.
    #[doc(hidden)]
    pub fn catch_up(&self) {
        if let Err(error) = self.store.approvals().expire() {
            tracing::warn!(%error, "approvals that have expired may be shown as waiting");
        }
        self.settle();
    }

    /// For the console: as [`list`](Self::list), but as stored, and it adds no entry.
    #[doc(hidden)]
    pub fn lines(&self, query: &AuditQuery) -> Result<Vec<String>, StoreError> {
        let millis = |time| since_1970(time).cast_signed();
        let mut search = Search {
            names: query.names(),
            since: query.since.map_or(0, millis),
            before: (query.until.map_or(END_OF_TIME.cast_signed() + 1, millis), 0),
            most: query.limit.unwrap_or(100) as usize,
        };
        let mut found = Vec::new();
        self.store.transact(Access::Read, |records| {
            if let Some(seq) = query.before {
                // What came before a pruned entry is gone too.
                let Some(line) = records.get_text(Table::Audit, &chain::key(seq))? else {
                    return Ok(());
                };
                search.before = search.before.min((fields(&line).0, seq.cast_signed()));
            }
            records.search(&search).map(|it| found = it)
        })?;
        Ok(found.into_iter().map(|(_, line)| line).collect())
    }
}
