//! How a call that was cleared has ended.

/// How a call that was cleared has ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Outcome {
    /// It ran and succeeded.
    Ok,
    /// It ran and failed, or its result was withheld.
    Error,
    /// It was never begun or sent, and counts towards no limit.
    NotRun,
    /// It may or may not have had its effect.
    Unknown,
}

impl Outcome {
    /// The outcome as the audit log spells it.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Ok => "ok",
            Self::Error => "error",
            Self::NotRun => "not_run",
            Self::Unknown => "unknown",
        }
    }
}
