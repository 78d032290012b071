//! The audit log: a hash chain of every decision, approval and outcome.

mod chain;
mod entry;
mod finding;
mod head;
mod list;
mod log;
mod prune;
mod runs;
mod verify;

pub(crate) use self::{
    chain::{append, seal_queued},
    entry::{Entry, Kind, name, rule_text},
    prune::keep_pruning,
    runs::{begin, finish, tend},
};
pub use self::{
    finding::{AuditFinding, Verification},
    head::{AuditHead, ParseHeadError},
    list::{AuditEntry, AuditQuery, AuditRule},
    log::{AuditError, AuditLog},
};
