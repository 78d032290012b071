//! The subcommands. Each is one file with an `Args` and a `run`.

mod check;
mod diff;
mod eval;
mod fmt;
mod init;
mod lsp;
mod test;

#[cfg(feature = "full")]
mod approvals;
#[cfg(feature = "full")]
mod audit;
#[cfg(feature = "full")]
mod completions;
#[cfg(feature = "full")]
mod console;
#[cfg(feature = "full")]
mod doctor;
#[cfg(feature = "full")]
mod full;
#[cfg(feature = "full")]
mod hook;
#[cfg(feature = "full")]
mod import;
#[cfg(feature = "full")]
mod limits;
#[cfg(feature = "full")]
mod login;
#[cfg(feature = "full")]
mod observe;
#[cfg(feature = "full")]
mod report;
#[cfg(feature = "full")]
mod search;
#[cfg(feature = "full")]
mod serve;
#[cfg(feature = "full")]
mod suggest;
#[cfg(feature = "full")]
mod tools;
#[cfg(feature = "full")]
mod wrap;

use std::process::ExitCode;

#[cfg(feature = "full")]
pub(crate) use self::hook::answer_quickly;
use crate::error::Error;
use crate::output::Output;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    Init(init::Args),
    Eval(eval::Args),
    Test(test::Args),
    Check(check::Args),
    Diff(diff::Args),
    Fmt(fmt::Args),
    Lsp(lsp::Args),
    #[cfg(feature = "full")]
    #[command(flatten)]
    Full(full::Command),
}

impl Command {
    pub(crate) fn run(self, out: &mut Output) -> Result<Status, Error> {
        match self {
            Self::Init(args) => init::run(&args, out),
            Self::Eval(args) => eval::run(&args, out),
            Self::Test(args) => test::run(&args, out),
            Self::Check(args) => check::run(&args, out),
            Self::Diff(args) => diff::run(&args, out),
            Self::Fmt(args) => fmt::run(&args, out),
            Self::Lsp(args) => lsp::run(&args, out),
            #[cfg(feature = "full")]
            Self::Full(command) => command.run(out),
        }
    }
}

/// The exit status, which means the same for every command.
#[derive(Clone, Copy)]
pub(crate) enum Status {
    Success = 0,
    /// The check ran and found something.
    Found = 1,
    /// The command could not do its job, and has said why.
    Failed = 2,
}

impl From<Status> for ExitCode {
    fn from(status: Status) -> Self {
        Self::from(status as u8)
    }
}
