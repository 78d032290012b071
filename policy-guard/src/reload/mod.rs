//! The policy in force, and how it follows its files.

mod files;
mod loaded;
mod shadow;
mod watch;

pub(crate) use self::loaded::Loaded;
pub use self::{files::WatchedFiles, watch::Watcher};
