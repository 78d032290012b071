//! The subcommands that the small build lacks.

use super::{
    Status, approvals, audit, completions, console, doctor, hook, import, limits, login, observe,
    report, search, serve, suggest, tools, wrap,
};
use crate::error::Error;
use crate::output::Output;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    Hook(hook::Args),
    Tools(tools::Args),
    Wrap(wrap::Args),
    Serve(serve::Args),
    Login(login::Args),
    Logout(login::LogoutArgs),
    Search(search::Args),
    Doctor(doctor::Args),
    Observe(observe::Args),
    Report(report::Args),
    Suggest(suggest::Args),
    Import(import::Args),
    Approvals(approvals::Args),
    Audit(audit::Args),
    Limits(limits::Args),
    Console(console::Args),
    Completions(completions::Args),
}

impl Command {
    pub(super) fn run(self, out: &mut Output) -> Result<Status, Error> {
        match self {
            Self::Hook(args) => hook::run(args, out),
            Self::Tools(args) => tools::run(&args, out),
            Self::Wrap(args) => wrap::run(&args),
            Self::Serve(args) => serve::run(&args),
            Self::Login(args) => login::run(&args, out),
            Self::Logout(args) => login::log_out(&args, out),
            Self::Search(args) => search::run(&args, out),
            Self::Doctor(args) => doctor::run(&args, out),
            Self::Observe(args) => observe::run(&args, out),
            Self::Report(args) => report::run(&args, out),
            Self::Suggest(args) => suggest::run(&args, out),
            Self::Import(args) => import::run(&args, out),
            Self::Approvals(args) => approvals::run(&args, out),
            Self::Audit(args) => audit::run(&args, out),
            Self::Limits(args) => limits::run(&args, out),
            Self::Console(args) => console::run(&args, out),
            Self::Completions(args) => completions::run(&args, out),
        }
    }
}

#[cfg(test)]
mod tests {
    use clap::Subcommand;

    #[test]
    fn the_small_build_knows_each_by_name() {
        let all = super::Command::augment_subcommands(clap::Command::new("gavel"));
        let names: Vec<_> = all.get_subcommands().map(clap::Command::get_name).collect();
        assert_eq!(names, crate::small::MISSING);
    }
}
