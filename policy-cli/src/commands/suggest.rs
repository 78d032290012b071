//! `gavel suggest`: prints a starter policy from the inventory.

use std::io::Write;

use policy_eval::Policy;

use super::Status;
use crate::error::Error;
use crate::output::{Output, warn};
use crate::store::ExistingStore;
use crate::suggestion::Suggestion;

/// Suggest a policy from the inventory
#[derive(clap::Args)]
#[command(
    after_help = "The policy denies by default and bans well-known secrets. Of the tools that
were used, it allows reads, and writes that stayed inside the project. It asks for the others.

Example:
  gavel suggest > agent.policy"
)]
pub(crate) struct Args {
    #[command(flatten)]
    store: ExistingStore,
}

pub(super) fn run(args: &Args, out: &mut Output) -> Result<Status, Error> {
    let inventory = args.store.open()?.inventory()?;
    if inventory.calls() == 0 {
        return Err(Error::NoCalls(args.store.locate()?.path()?));
    }
    let Suggestion { policy, denials } = Suggestion::new(&inventory)?;
    Policy::compile("the suggested policy", &policy)?;
    out.write_all(policy.as_bytes())?;
    denials.iter().for_each(|calls| warn(format_args!("the policy denies {calls}")));
    Ok(Status::Success)
}
