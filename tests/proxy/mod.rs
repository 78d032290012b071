//! What `gavel wrap` and `gavel serve` do to the bytes between a client and a scripted server.

mod approvals;
mod callers;
mod dropping;
mod fidelity;
mod generated;
mod lists;
mod liveness;
mod lost_sessions;
#[cfg(target_os = "linux")]
mod memory;
mod names;
mod observing;
mod readings;
mod redirects;
mod remote_wrap;
mod rig;
mod server;
mod slips;
mod sse;
mod stalls;
mod tasks;
mod text;
mod ui;
mod unreadable;
