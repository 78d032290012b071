//! `gavel approvals`: lists and answers asks, as the operating system's user.

use std::io::Write;
use std::time::Duration;

use policy_eval::quote;
use policy_guard::{AnswerError, Approval, Approvals};

use super::Status;
use crate::approvers::LocalUser;
use crate::config::parse_span;
use crate::error::Error;
use crate::output::{Format, Output};
use crate::render::approvals;
use crate::store::ExistingStore;

/// A shorter one could name another approval by the time that it is typed.
const SHORTEST_PREFIX: usize = 4;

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
    /// Approve calls, as your user and with your groups as roles
    Approve {
        #[command(flatten)]
        ids: Ids,
        /// Also approve like calls for this long, such as 1h; `list` shows what that covers
        #[arg(long = "for", value_name = "TIME", value_parser = parse_span)]
        lasting: Option<Duration>,
    },
    /// Reject calls
    Reject {
        #[command(flatten)]
        ids: Ids,
        /// Why; the model is told this
        #[arg(long, value_name = "TEXT")]
        reason: Option<String>,
    },
    /// Show each standing grant
    Grants {
        /// How to print them
        #[arg(long, default_value = "text")]
        format: Format,
    },
    /// End standing grants
    Revoke {
        #[command(flatten)]
        ids: Ids,
    },
}

#[derive(clap::Args)]
struct Ids {
    /// An id, or its first 4 or more characters
    #[arg(value_name = "ID", required = true)]
    ids: Vec<String>,
}

pub(super) fn run(args: &Args, out: &mut Output) -> Result<Status, Error> {
    let store = args.store.locate()?;
    let (all, name) = (store.open_existing()?.approvals(), store.name()?);
    match &args.action {
        Action::List { format: Format::Text } => approvals::write_list(out, &all.list()?, &name)?,
        Action::List { format: Format::Json } => approvals::write_json(out, &all.list()?)?,
        Action::Grants { format: Format::Text } => {
            approvals::write_grants(out, &all.grants()?, &name)?
        }
        Action::Grants { format: Format::Json } => {
            approvals::write_grants_json(out, &all.grants()?)?
        }
        Action::Approve { ids, lasting } => {
            return answer_each(out, &all, ids, &name, |id, user| {
                let approval =
                    all.approve_for(id, &user.approver(), lasting.unwrap_or_default())?;
                Ok(approvals::approved(&approval))
            });
        }
        Action::Reject { ids, reason } => {
            return answer_each(out, &all, ids, &name, |id, user| {
                Ok(approvals::rejected(&all.reject(id, &user.approver(), reason.as_deref())?))
            });
        }
        Action::Revoke { ids } => {
            let (grants, user) = (all.grants()?, LocalUser::find()?);
            let named: Vec<_> =
                grants.iter().flat_map(|it| it.ids().map(move |id| (id, it))).collect();
            return each(out, ids, |given| {
                let (_, grant) = find(&named, |(id, _)| id, given, ("grant", &name))?;
                match all.revoke(grant.id(), &user.approver()) {
                    Ok(grant) => Ok(approvals::revoked(&grant)),
                    Err(AnswerError::NotAllowed) => Err(Error::Answer(format!(
                        "you may not revoke {}: it covers another user, and none of its channels lets you answer. {}",
                        grant.id(),
                        taken_for(&user),
                    ))),
                    Err(error) => Err(refused(grant.id(), error)),
                }
            });
        }
    }
    Ok(Status::Success)
}

fn answer_each(
    out: &mut Output,
    all: &Approvals,
    ids: &Ids,
    store: &str,
    answer: impl Fn(&str, &LocalUser) -> Result<String, AnswerError>,
) -> Result<Status, Error> {
    let (open, user) = (all.list()?, LocalUser::find()?);
    each(out, ids, |given| {
        let approval = find(&open, Approval::id, given, ("approval", store))?;
        answer(approval.id(), &user).map_err(|error| match error {
            AnswerError::NotAllowed => {
                let obstacles = approval.obstacles(&user.approver()).into_iter();
                let each: Vec<_> =
                    obstacles.map(|(channel, why)| format!("on {channel}, {why}")).collect();
                let (id, who) = (approval.id(), taken_for(&user));
                Error::Answer(format!("you may not answer {id}: {}. {who}", each.join("; ")))
            }
            error => refused(approval.id(), error),
        })
    })
}

/// One that is refused does not keep the others from being answered.
fn each(
    out: &mut Output,
    Ids { ids }: &Ids,
    answer: impl Fn(&str) -> Result<String, Error>,
) -> Result<Status, Error> {
    let mut status = Status::Success;
    for given in ids {
        match answer(given) {
            Ok(message) if ids.len() > 1 => writeln!(out, "{given}: {message}")?,
            Ok(message) => writeln!(out, "{message}")?,
            Err(refused @ Error::Answer(_)) => {
                out.flush()?;
                refused.report();
                status = Status::Found;
            }
            Err(error) => return Err(error),
        }
    }
    Ok(status)
}

fn find<'t, T>(
    all: &'t [T],
    id: fn(&T) -> &str,
    given: &str,
    (noun, store): (&str, &str),
) -> Result<&'t T, Error> {
    let (prefix, given) = (given.to_ascii_lowercase(), quote(given));
    let found: Vec<_> = all.iter().filter(|it| id(it).starts_with(&prefix)).collect();
    Err(Error::Answer(match found[..] {
        [] => format!(
            "no {noun} with the id {given} is open in {store}: it may have ended, or be in another store"
        ),
        _ if prefix.len() < SHORTEST_PREFIX => {
            format!("{given} is too short: give at least {SHORTEST_PREFIX} characters of the id")
        }
        [only] => return Ok(only),
        _ => format!("{} {noun}s in {store} start with {given}: give more of the id", found.len()),
    }))
}

fn refused(id: &str, error: AnswerError) -> Error {
    match error {
        AnswerError::Store(error) => error.into(),
        error => Error::Answer(format!("{id}: {error}")),
    }
}

fn taken_for(LocalUser { name, groups }: &LocalUser) -> String {
    match groups.is_empty() {
        true => format!("You are the user {name}, with no roles"),
        false => format!("You are the user {name}, with the roles {}", groups.join(", ")),
    }
}
