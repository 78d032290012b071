//! `gavel search`: ranks the tools of catalogs for a request.

use std::io::Write;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use mcp_gateway::search::{Entry, Hit, Index, MAX_QUERY_CHARS, Ranked, tools_of};
use policy_eval::printable;
use serde_json::{Value, json};

use super::Status;
use crate::config::Config;
use crate::error::Error;
use crate::input::{CatalogArgs, read_tool_list};
use crate::output::{Format, Output, Tone};
use crate::render::write_json_line;

/// Rank tools for a request in plain words
#[derive(clap::Args)]
#[command(mut_arg("tools", |tools| tools.required(true)))]
pub(crate) struct Args {
    #[command(flatten)]
    catalogs: CatalogArgs,

    /// A gavel.toml whose `[search_model]` is asked when words alone are not enough
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,

    /// How to print the results
    #[arg(long, value_enum, default_value = "text")]
    format: Format,

    /// The most tools to print
    #[arg(long, value_name = "N", default_value = "5")]
    limit: NonZeroUsize,

    /// What a tool is wanted for
    #[arg(required = true)]
    query: Vec<String>,
}

pub(crate) fn run(args: &Args, out: &mut Output) -> Result<Status, Error> {
    let query = args.query.join(" ");
    if query.chars().count() > MAX_QUERY_CHARS {
        return Err(Error::QueryTooLong);
    }
    let mut tools = Vec::new();
    for (server, path) in args.catalogs.files() {
        tools.extend(tools_of(server, &read_tool_list(path)?));
    }
    let index = Index::new(tools);
    let (hits, chosen) = match Config::load(args.config.as_deref())?.search_model()? {
        Some(model) => {
            let Ranked { hits, stage, why } = model.search_all(&index, &query, args.limit.get())?;
            (hits, Some((stage, why)))
        }
        None => (index.search(&query, args.limit.get(), |_| true), None),
    };
    let found: Vec<_> =
        hits.iter().filter_map(|hit| Some((hit, index.entry(hit.position)?))).collect();
    match args.format {
        Format::Text => {
            write_text(out, &found)?;
            chosen
                .iter()
                .try_for_each(|(stage, why)| writeln!(out, "Chosen by {stage}: {why}."))?;
        }
        Format::Json => {
            let results: Value = found.iter().map(|(hit, entry)| to_json(hit, entry)).collect();
            let chosen = chosen.map(|(stage, why)| ("chosen", json!({ "by": stage, "why": why })));
            write_json_line(
                out,
                &Value::from_iter([("results", results)].into_iter().chain(chosen)),
            )?;
        }
    }
    Ok(Status::Success)
}

fn to_json(hit: &Hit, entry: &Entry) -> Value {
    json!({ "action": entry.action, "score": hit.score, "matched": hit.matched })
}

fn write_text(out: &mut Output, found: &[(&Hit, &Entry)]) -> std::io::Result<()> {
    if found.is_empty() {
        return writeln!(out, "No tool fits.");
    }
    for (hit, entry) in found {
        let matched = out.paint(Tone::Quiet, format!("({})", printable(&hit.matched.join(", "))));
        writeln!(out, "{:.2}  {}  {matched}", hit.score, printable(&entry.action))?;
    }
    Ok(())
}
