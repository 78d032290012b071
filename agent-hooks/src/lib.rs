//! Reads a coding agent's hook event as a call for the guard, and words the guard's answer.
//!
//! [`Host::read`] gives an [`Event`], [`Event::call`] its invocation in the vocabulary that all
//! hosts share, and [`Host::answer`] the text that the host understands. [`Protection`] keeps the
//! agent from turning the hook off.
//!
//! This crate serves the `gavel` program, and is not public API.

mod call;
mod event;
mod hosts;
mod links;
mod protection;
mod tool;

pub use call::{Mapping, Surroundings};
pub use event::{Event, MAX_PAYLOAD_BYTES, PayloadError, is_after_call};
pub use hosts::{Answer, Host};
pub use links::resolve;
pub use protection::Protection;

type Object = serde_json::Map<String, serde_json::Value>;
