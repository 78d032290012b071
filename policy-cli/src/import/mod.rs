//! Turns a coding agent's own rules into a policy that is never looser than they are.

pub(crate) mod claude;
pub(crate) mod codex;

mod bash_rule;
mod command;
mod draft;
mod path_rule;
mod starlark;

/// Why a file cannot be imported.
pub(crate) struct Invalid {
    pub(crate) line: usize,
    pub(crate) cause: String,
}
