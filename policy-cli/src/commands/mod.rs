//! The subcommands. Each is one file with an `Args` and a `run`.

mod approvals;
mod audit;
mod check;
mod completions;
mod console;
mod diff;
mod doctor;
mod eval;
mod fmt;
mod lsp;
mod observe;
mod report;
mod search;
mod serve;
mod suggest;
mod test;
mod tools;
mod wrap;

use std::process::ExitCode;

use crate::error::Error;
use crate::output::Output;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    Eval(eval::Args),
    Test(test::Args),
    Check(check::Args),
    Diff(diff::Args),
    Fmt(fmt::Args),
    Lsp(lsp::Args),
    Tools(tools::Args),
    Wrap(wrap::Args),
    Serve(serve::Args),
    Search(search::Args),
    Doctor(doctor::Args),
    Observe(observe::Args),
    Report(report::Args),
    Suggest(suggest::Args),
    Approvals(approvals::Args),
    Audit(audit::Args),
    Console(console::Args),
    Completions(completions::Args),
}

impl Command {
    pub(crate) fn run(self, out: &mut Output) -> Result<Status, Error> {
        match self {
            Self::Eval(args) => eval::run(&args, out),
            Self::Test(args) => test::run(&args, out),
            Self::Check(args) => check::run(&args, out),
            Self::Diff(args) => diff::run(&args, out),
            Self::Fmt(args) => fmt::run(&args, out),
            Self::Lsp(args) => lsp::run(&args, out),
            Self::Tools(args) => tools::run(&args, out),
            Self::Wrap(args) => wrap::run(&args),
            Self::Serve(args) => serve::run(&args),
            Self::Search(args) => search::run(&args, out),
            Self::Doctor(args) => doctor::run(&args, out),
            Self::Observe(args) => observe::run(&args, out),
            Self::Report(args) => report::run(&args, out),
            Self::Suggest(args) => suggest::run(&args, out),
            Self::Approvals(args) => approvals::run(&args, out),
            Self::Console(args) => console::run(&args, out),
            Self::Audit(args) => audit::run(&args, out),
            Self::Completions(args) => completions::run(&args, out),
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
