//! `gavel lsp`

use super::Status;
use crate::error::Error;
use crate::input::CatalogArgs;
use crate::output::Output;

/// Run the language server on standard input and output
#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    catalogs: CatalogArgs,
    /// Change nothing; some editors always pass it
    #[arg(long, hide = true)]
    stdio: bool,
}

pub(super) fn run(args: &Args, out: &mut Output) -> Result<Status, Error> {
    let was_shut_down = crate::lsp::serve(args.catalogs.load()?, out)?;
    // The protocol asks for 1 from a server that ends without `shutdown`.
    Ok(if was_shut_down { Status::Success } else { Status::Found })
}
