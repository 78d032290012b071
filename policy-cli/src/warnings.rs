//! What `check` and `doctor` warn of, besides the lints of a policy.

use std::path::PathBuf;

#[derive(Clone)]
pub(crate) struct Warning {
    pub(crate) code: Code,
    /// `None` for the configuration.
    pub(crate) file: Option<PathBuf>,
    pub(crate) line: Option<usize>,
    pub(crate) message: String,
    pub(crate) help: String,
}

#[derive(Clone, Copy)]
pub(crate) enum Code {
    DeadTable,
    SchemaSlip,
    ToolName,
}

impl Code {
    pub(crate) const ALL: [Self; 3] = [Self::DeadTable, Self::SchemaSlip, Self::ToolName];

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::DeadTable => "dead-tools-table",
            Self::SchemaSlip => "schema-slip",
            Self::ToolName => "tool-name",
        }
    }

    pub(crate) fn summary(self) -> &'static str {
        match self {
            Self::DeadTable => "A `[tools]` table that applies to no tool",
            Self::SchemaSlip => "A part of a tool's schema that cannot be checked",
            Self::ToolName => "A tool name that model providers refuse",
        }
    }
}
