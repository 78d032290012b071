//! The subcommands. Each is one file with an `Args` and a `run`.

mod eval;
mod test;

use std::process::ExitCode;

use crate::error::Error;
use crate::output::Output;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    Eval(eval::Args),
    Test(test::Args),
}

impl Command {
    pub(crate) fn run(self, out: &mut Output) -> Result<Status, Error> {
        match self {
            Self::Eval(args) => eval::run(&args, out),
            Self::Test(args) => test::run(&args, out),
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
