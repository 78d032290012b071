//! `gavel suggest`: prints a starter policy from the inventory.

use std::io::Write;

use policy_eval::Policy;

use super::Status;
use crate::error::Error;
use crate::output::{Output, warn};
use crate::store::ExistingStore;
use crate::suggestion::Suggestion;

/// Print a starter policy from the inventory
#[derive(clap::Args)]
#[command(after_help = "The policy denies by default, allows the read-only tools that were used,
and asks for the other tools that were used.

Example:
  gavel suggest > agent.policy")]
pub(crate) struct Args {
    #[command(flatten)]
    store: ExistingStore,
}

pub(super) fn run(args: &Args, out: &mut Output) -> Result<Status, Error> {
    let inventory = args.store.open()?.inventory()?;
    if inventory.calls() == 0 {
        return Err(Error::NoCalls(args.store.locate()?.path()?));
    }
    let suggestion = Suggestion::new(&inventory);
    let text = suggestion.to_string();
    Policy::compile("the suggested policy", &text)?;
    out.write_all(text.as_bytes())?;
    suggestion.gaps().iter().for_each(|gap| warn(format_args!("the policy denies {gap}")));
    Ok(Status::Success)
}
