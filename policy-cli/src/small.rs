//! What a build without the feature `full` says of the parts that it lacks.

use clap::error::{ContextKind, ErrorKind};

use crate::error::{Error, GET_FULL};
use crate::output::warn;

const IS_SMALL: bool = cfg!(not(feature = "full"));

pub(crate) const MISSING: [&str; 17] = [
    "hook",
    "tools",
    "wrap",
    "serve",
    "login",
    "logout",
    "search",
    "doctor",
    "observe",
    "report",
    "suggest",
    "import",
    "approvals",
    "audit",
    "limits",
    "console",
    "completions",
];

/// The end of `gavel --help`.
pub(crate) fn after_help() -> Option<String> {
    IS_SMALL.then(|| format!("Not in this build: {}.\nFor those, {GET_FULL}.", MISSING.join(", ")))
}

/// A better error than the parser's, if the command is one that this build lacks.
pub(crate) fn missing_command(error: &clap::Error) -> Option<Error> {
    if !IS_SMALL || error.kind() != ErrorKind::InvalidSubcommand {
        return None;
    }
    let given = error.get(ContextKind::InvalidSubcommand)?.to_string();
    MISSING.into_iter().find(|name| *name == given).map(Error::NotBuilt)
}

/// Names what `gavel check` leaves out, for want of the guard and the gateway.
pub(crate) fn warn_of_skipped_checks(has_config: bool, has_catalogs: bool) {
    let skipped = match (has_config, has_catalogs) {
        _ if !IS_SMALL => return,
        (true, _) => "the names of servers and tools, how each is reached, or tools' schemas",
        (false, true) => "tools' schemas",
        (false, false) => return,
    };
    warn(format_args!("this build of gavel does not check {skipped}; for that, {GET_FULL}"));
}
