//! `gavel diff`: says which calls two policies treat differently.

use std::path::PathBuf;
use std::slice;

use policy_eval::tooling::diff_with;

use super::Status;
use crate::error::Error;
use crate::input::load_layers;
use crate::output::Output;
use crate::render::changes::{write_markdown, write_text};
use crate::render::write_json_line;
use crate::servers::ServerArgs;

/// Show which calls two policies treat differently
#[derive(clap::Args)]
#[command(after_help = "Exits 1 if access widens, or if that cannot be ruled out.")]
pub(crate) struct Args {
    /// The policy before the change
    old: PathBuf,

    /// The policy after it
    new: PathBuf,

    #[command(flatten)]
    servers: ServerArgs,

    /// How to print the changes
    #[arg(long, default_value = "text")]
    format: Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    Markdown,
}

pub(super) fn run(args: &Args, out: &mut Output) -> Result<Status, Error> {
    let old = load_layers(slice::from_ref(&args.old))?;
    let new = load_layers(slice::from_ref(&args.new))?;
    let catalogs = args.servers.catalogs()?;
    let diff = diff_with(&old, &new, &catalogs);
    match args.format {
        Format::Text => write_text(&diff, out),
        Format::Json => write_json_line(out, &diff),
        Format::Markdown => write_markdown(&diff, out),
    }?;
    Ok(if diff.widens == Some(false) { Status::Success } else { Status::Found })
}
