//! How often the search finds a right tool, and how fast.
//!
//! `cargo bench --bench search -- FOLDER [QUERIES]`. FOLDER holds a `SERVER.json` catalog for each
//! server. QUERIES, by default `FOLDER/queries.jsonl`, has a line for each request, such as
//! `{"query": "…", "right": ["SERVER.TOOL"]}`; an empty list means that no tool serves it.

use std::error::Error;
use std::fs;
use std::hint::black_box;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use mcp_gateway::ToolList;
use mcp_gateway::search::{Index, tools_of};
use serde::Deserialize;

const TOP: usize = 5;
const ROUNDS: u32 = if cfg!(debug_assertions) { 1 } else { 1_000 };

#[derive(Deserialize)]
struct Request {
    query: String,
    right: Vec<String>,
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut paths = std::env::args().skip(1).filter(|it| !it.starts_with("--")).map(PathBuf::from);
    let Some(folder) = paths.next() else {
        eprintln!("search: not run; name a folder of catalogs and queries.jsonl after `--`");
        return Ok(());
    };
    let lines = read(&paths.next().unwrap_or_else(|| folder.join("queries.jsonl")))?;
    let lines = lines.lines().filter(|line| !line.trim().is_empty());
    let requests: Vec<Request> = lines.map(serde_json::from_str).collect::<Result<_, _>>()?;
    let index = index(&folder)?;
    print_accuracy(&index, &requests);
    print_times(&index, &requests);
    Ok(())
}

fn read(path: &Path) -> Result<String, String> {
    fs::read_to_string(path).map_err(|error| format!("cannot read {}: {error}", path.display()))
}

fn index(folder: &Path) -> Result<Index, Box<dyn Error>> {
    let files = fs::read_dir(folder)?.map(|entry| entry.map(|it| it.path()));
    let mut files = files.collect::<Result<Vec<_>, _>>()?;
    files.sort();
    let mut tools = Vec::new();
    for file in files.iter().filter(|file| file.extension().is_some_and(|it| it == "json")) {
        let server = file.file_stem().unwrap_or_default().to_string_lossy();
        tools.extend(tools_of(
            &server,
            &ToolList::from_catalog(&serde_json::from_str(&read(file)?)?)?,
        ));
    }
    let (count, start) = (tools.len(), Instant::now());
    let index = Index::new(tools);
    println!("{count} tools indexed in {:.1?}", start.elapsed());
    Ok(index)
}

fn print_accuracy(index: &Index, requests: &[Request]) {
    let (mut served, mut first, mut near, mut unserved, mut empty) = (0, 0, 0, 0, 0);
    for Request { query, right } in requests {
        let hits = index.search(query, TOP, |_| true);
        let mut entries = hits.iter().filter_map(|hit| index.entry(hit.position));
        let best = entries.clone().next().map_or("nothing", |entry| &entry.action);
        let place = entries.position(|entry| right.contains(&entry.action));
        if right.is_empty() {
            unserved += 1;
            empty += u32::from(hits.is_empty());
        } else {
            served += 1;
            first += u32::from(place == Some(0));
            near += u32::from(place.is_some());
        }
        if place.is_none() && !(right.is_empty() && hits.is_empty()) {
            eprintln!("missed {query:?}: found {best}");
        }
    }
    for (what, count, of) in [
        ("a right tool first", first, served),
        ("a right tool in the top five", near, served),
        ("nothing when nothing fits", empty, unserved),
    ] {
        println!(
            "{what}: {count} of {of} ({:.0}%)",
            100.0 * f64::from(count) / f64::from(of.max(1))
        );
    }
}

fn print_times(index: &Index, requests: &[Request]) {
    let time = |request: &Request| {
        let start = Instant::now();
        for _ in 0..ROUNDS {
            black_box(index.search(black_box(&request.query), TOP, |_| black_box(true)));
        }
        start.elapsed() / ROUNDS
    };
    let times: Vec<_> = requests.iter().map(time).collect();
    if let Some(slowest) = times.iter().max() {
        let mean = times.iter().sum::<Duration>().div_f64(times.len() as f64);
        println!("time for a query: mean {mean:.1?}, slowest {slowest:.1?}");
    }
}
