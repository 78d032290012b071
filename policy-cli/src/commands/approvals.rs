//! `gavel approvals`: lists and answers asks, as the operating system's user.

use std::io::Write;

use policy_guard::{AnswerError, Approver};

use super::Status;
use crate::error::Error;
use crate::output::{Format, Output};
use crate::render::approvals;
use crate::store::ExistingStore;

/// List and answer the calls that wait for approval
#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    action: Action,
    #[command(flatten)]
    store: ExistingStore,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Show each open approval, with its arguments in full
    List {
        /// How to print them
        #[arg(long, default_value = "text")]
        format: Format,
    },
    /// Approve a call, as your user and with your groups as roles
    Approve {
        /// The approval's id
        id: String,
    },
    /// Reject a call
    Reject {
        /// The approval's id
        id: String,
        /// Why; the model is told this
        #[arg(long, value_name = "TEXT")]
        reason: Option<String>,
    },
}

pub(super) fn run(args: &Args, out: &mut Output) -> Result<Status, Error> {
    let open = args.store.open()?.approvals();
    let answer = match &args.action {
        Action::List { format } => {
            match format {
                Format::Text => approvals::write_list(out, &open.list()?),
                Format::Json => approvals::write_json(out, &open.list()?),
            }?;
            return Ok(Status::Success);
        }
        Action::Approve { id } => open.approve(id, &approver()?).map(|it| approvals::approved(&it)),
        Action::Reject { id, reason } => {
            open.reject(id, &approver()?, reason.as_deref()).map(|it| approvals::rejected(&it))
        }
    };
    match answer {
        Ok(message) => Ok(writeln!(out, "{message}").map(|()| Status::Success)?),
        Err(AnswerError::Store(error)) => Err(error.into()),
        Err(refused) => {
            Error::Answer(refused).report();
            Ok(Status::Found)
        }
    }
}

/// From the process's ids. `$USER` is whatever its owner likes.
fn approver() -> Result<Approver, Error> {
    Ok(Approver::new(whoami::username().map_err(|_| Error::NoUser)?).roles(groups()))
}

/// A group that cannot be looked up is left out, which only takes a role away.
#[cfg(unix)]
pub(super) fn groups() -> Vec<String> {
    let others = uzers::group_access_list().unwrap_or_default();
    let names = others.iter().map(|group| group.name().to_owned());
    names.chain(uzers::get_effective_groupname()).filter_map(|it| it.into_string().ok()).collect()
}

#[cfg(not(unix))]
pub(super) fn groups() -> Vec<String> {
    Vec::new()
}
