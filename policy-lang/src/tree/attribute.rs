//! What a test can look at.

use std::fmt;

use smol_str::SmolStr;

use crate::text::{is_key_char, printable, quote};

/// A root and the keys below it: `args.files.path`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Attribute {
    pub root: Root,
    /// One or more under `args`, `claims` and `context`; one under `tool`; else none.
    pub keys: Vec<SmolStr>,
}

/// The first word of an attribute.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Root {
    /// The call's arguments, set by the model.
    Args,
    /// The person who is acting.
    User,
    /// The user's organisation.
    Tenant,
    /// The program that is acting.
    Agent,
    /// The user's roles, as a list.
    Roles,
    /// The kind of access, such as `read` or `write`.
    Scope,
    /// What is acted on.
    Resource,
    /// The absolute directory that relative paths start from.
    Cwd,
    /// The absolute directory that `~` stands for.
    Home,
    /// MCP's hints: `read_only`, `destructive`, `idempotent` and `open_world`.
    Tool,
    /// The verified token's claims.
    Claims,
    /// Anything else that the host knows.
    Context,
    /// The shell line that the call runs. A call with one is decided as the line's steps.
    Command,
    /// The directory in which `command` starts, if that is not `cwd`.
    Workdir,
}

impl Root {
    /// Every root, in the order of declaration.
    #[doc(hidden)]
    pub const ALL: [Self; 14] = [
        Self::Args,
        Self::User,
        Self::Tenant,
        Self::Agent,
        Self::Roles,
        Self::Scope,
        Self::Resource,
        Self::Cwd,
        Self::Home,
        Self::Tool,
        Self::Claims,
        Self::Context,
        Self::Command,
        Self::Workdir,
    ];

    /// Whether its name is closed to a `let` and to bare text.
    pub(crate) fn is_reserved(self) -> bool {
        !matches!(self, Self::Command | Self::Workdir)
    }

    /// The word as a policy spells it.
    #[inline]
    pub fn name(self) -> &'static str {
        match self {
            Self::Args => "args",
            Self::User => "user",
            Self::Tenant => "tenant",
            Self::Agent => "agent",
            Self::Roles => "roles",
            Self::Scope => "scope",
            Self::Resource => "resource",
            Self::Cwd => "cwd",
            Self::Home => "home",
            Self::Tool => "tool",
            Self::Claims => "claims",
            Self::Context => "context",
            Self::Command => "command",
            Self::Workdir => "workdir",
        }
    }

    /// The root that a policy spells so.
    #[inline]
    pub fn from_name(name: &str) -> Option<Self> {
        // Spelled out, so that it compiles to a jump on the length and a few comparisons.
        Some(match name {
            "args" => Self::Args,
            "user" => Self::User,
            "tenant" => Self::Tenant,
            "agent" => Self::Agent,
            "roles" => Self::Roles,
            "scope" => Self::Scope,
            "resource" => Self::Resource,
            "cwd" => Self::Cwd,
            "home" => Self::Home,
            "tool" => Self::Tool,
            "claims" => Self::Claims,
            "context" => Self::Context,
            "command" => Self::Command,
            "workdir" => Self::Workdir,
            _ => return None,
        })
    }
}

/// As a policy spells it.
impl fmt::Display for Attribute {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.root.name())?;
        for key in &self.keys {
            if !key.is_empty() && key.chars().all(is_key_char) && printable(key) == key.as_str() {
                write!(f, ".{key}")?;
            } else {
                write!(f, ".{}", quote(key))?;
            }
        }
        Ok(())
    }
}
