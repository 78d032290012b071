//! A notes server on stdio, guarded by `notes.policy`.
//!
//! `cargo run -p mcp-binding --example notes -- [JOURNAL]`
//!
//! Each request that reaches the server adds a line to the file JOURNAL, or to standard error.

mod server;

use std::{error::Error, fs::File, io};

use mcp_binding::{Binding, Caller, Guard, Policy};
use rmcp::{ServiceExt, transport::stdio};

use crate::server::Notes;

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn Error>> {
    let notes = match std::env::args_os().nth(1) {
        Some(path) => Notes::new(File::options().create(true).append(true).open(path)?),
        None => Notes::new(io::stderr()),
    };

    let policy = Policy::compile("notes.policy", include_str!("notes.policy"))?;
    let binding = Binding::builder("notes", Guard::new(policy)?)
        .caller(Caller::new().roles(["editor"]))
        .action("delete_note", "notes.note.delete")
        .resource("*_note", |args| Some(args.get("name")?.as_str()?.into()))
        .build()?;

    binding.wrap(notes).serve(stdio()).await?.waiting().await?;
    Ok(())
}
