//! Splits a bash line into *steps*: the commands that it runs, and the files, hosts and variables
//! that they touch. It runs nothing and reads no disk.
//!
//! ```
//! use policy_shell::{Directories, Kind, steps};
//!
//! let directories = Directories { workdir: Some("/app"), home: None };
//! let steps = steps(Some("cd src && cat main.rs"), directories);
//! let last = steps.last().map(|step| (step.kind, step.argument.as_str()));
//! assert_eq!(last, Some((Kind::Read, "/app/src/main.rs")));
//! ```
//!
//! Whatever bash runs from the line's own text, or opens by a redirection, is a step, or else the
//! line has an unknown command. Time and memory are bounded by counting work, with no clock.
//!
//! This crate serves `policy-eval` and `agent-hooks`, and is not public API.

mod braces;
pub mod glob;
mod path;
mod pattern;
mod scripts;
mod step;
mod syntax;
mod table;
mod walk;
mod word;

pub use braces::expand as expand_braces;
pub use path::LONGEST_PATH;
pub use pattern::{Match, Pattern};
pub use step::{Command, Kind, Step, Unknown, tool_steps};
pub use walk::{Directories, paths, steps};

/// The longest line that is read.
pub const MAX_LINE_BYTES: usize = 1 << 20;

/// How deep groups, substitutions and wrappers may nest.
pub const MAX_DEPTH: usize = 64;

/// The most steps that a line may have.
pub const MAX_STEPS: usize = 10_000;
