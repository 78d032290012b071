//! The audit log: a hash chain of every decision, approval and outcome.

mod chain;
mod entry;
mod finding;
mod head;
mod log;
mod runs;
mod verify;

pub(crate) use self::{
    chain::append,
    entry::{Entry, Kind},
    runs::{begin, finish, tend},
};
pub use self::{
    finding::{AuditFinding, Verification},
    head::{AuditHead, ParseHeadError},
    log::{AuditError, AuditLog},
};
