//! `gavel report`: prints the inventory.

use policy_guard::Inventory;

use super::Status;
use crate::error::Error;
use crate::output::Output;
use crate::render::write_json_line;
use crate::report::{Notice, View, write_html, write_markdown, write_text};
use crate::store::ExistingStore;

/// Print the inventory: what was called, how, and with what verdicts
#[derive(clap::Args)]
#[command(after_help = "Example:\n  gavel report --format html > report.html")]
pub(crate) struct Args {
    /// How to print it
    #[arg(long, default_value = "text")]
    format: Format,

    #[command(flatten)]
    store: ExistingStore,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    Markdown,
    Html,
}

#[derive(serde::Serialize)]
struct Json<'a> {
    notices: Vec<String>,
    #[serde(flatten)]
    inventory: &'a Inventory,
}

pub(super) fn run(args: &Args, out: &mut Output) -> Result<Status, Error> {
    let inventory = &args.store.open()?.inventory()?;
    match args.format {
        Format::Text => write_text(&View::new(inventory), out),
        Format::Markdown => write_markdown(&View::new(inventory), out),
        Format::Html => write_html(&View::new(inventory), out),
        Format::Json => {
            let notices = Notice::all(inventory, true).into_iter();
            let notices = notices.map(|it| format!("{}. {}", it.title, it.text)).collect();
            write_json_line(out, &Json { notices, inventory })
        }
    }?;
    Ok(Status::Success)
}
