//! Times gavel beside other policy engines. `docs/performance.md` gives the method.

#![cfg_attr(not(feature = "slow-peers"), allow(unused, reason = "only the slow peers use it"))]

#[path = "../../adapter.rs"]
mod adapter;
mod chart;
mod engines;
mod instructions;
mod scaling;
mod table;
mod targets;
mod timing;
#[path = "../../workloads/mod.rs"]
mod workloads;

use std::error::Error;
use std::process::ExitCode;
use std::{env, fs};

use timing::Results;
use workloads::Workload;

type Fallible<T> = Result<T, Box<dyn Error>>;

const USAGE: &str = "usage: peers [WORKLOAD] [--only-fast] [--instructions] [--chart FILE]
  WORKLOAD        spread, crowded, patterns or real, or one size such as spread/1000;
                  or json, compile or threads for that target alone
  --only-fast     leave out Cedar, regorus and CEL
  --instructions  also count instructions at 10 and 100 rules, with valgrind
  --chart FILE    write cost against the number of rules as SVG";

#[derive(Default)]
struct Options {
    filter: Option<String>,
    only_fast: bool,
    instructions: bool,
    chart: Option<String>,
}

impl Options {
    fn selects(&self, name: &str) -> bool {
        self.filter.as_deref().is_none_or(|filter| filter == name || filter == family(name))
    }
}

/// `spread` of `spread/1000`.
fn family(workload: &str) -> &str {
    workload.split_once('/').map_or(workload, |(family, _)| family)
}

fn main() -> ExitCode {
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run() -> Fallible<()> {
    let mut options = Options::default();
    let mut args = env::args().skip(1);
    while let Some(arg) = args.next() {
        match arg.as_str() {
            scaling::MEMORY_FLAG => return scaling::print_peak_memory(),
            instructions::CHILD_FLAG => {
                let workload = Workload::all().find(|it| Some(it.name()) == env::args().nth(2));
                let workload = workload.ok_or("no such workload")?;
                return engines::compare(workload, instructions::REQUESTS, true, |race| {
                    race.run_counted()
                });
            }
            "--instructions" => options.instructions = true,
            "-h" | "--help" => {
                println!("{USAGE}");
                return Ok(());
            }
            "--only-fast" => options.only_fast = true,
            "--chart" => options.chart = Some(args.next().ok_or("--chart needs a file")?),
            _ if options.filter.is_none() && !arg.starts_with('-') => options.filter = Some(arg),
            _ => return Err(format!("unexpected argument {arg:?}\n{USAGE}").into()),
        }
    }

    let (mut results, mut counts) = (Results::default(), Vec::new());
    for workload in Workload::all().filter(|workload| options.selects(&workload.name())) {
        eprintln!("{}", workload.name());
        results.0.extend(engines::compare(
            workload,
            timing::REQUESTS,
            options.only_fast,
            |race| race.run(),
        )?);
        let is_small =
            targets::size(&workload.name()).is_some_and(|size| size <= instructions::MOST_RULES);
        if options.instructions && is_small {
            counts.extend(instructions::count(workload)?);
        }
    }
    let mut targets = targets::of_decisions(&results, &counts);
    if options.selects("json") {
        targets.push(scaling::json_text()?);
    }
    if options.selects("compile") {
        targets.extend(scaling::compile(options.only_fast)?);
    }
    if options.selects("threads") {
        targets.push(scaling::threads()?);
    }
    if targets.is_empty() {
        return Err(format!("no such workload\n{USAGE}").into());
    }

    table::print_timings(&results);
    table::print_counts(&results, &counts);
    table::print_targets(&targets);
    if let Some(file) = options.chart {
        fs::write(&file, chart::svg(&results)).map_err(|error| format!("{file}: {error}"))?;
    }
    Ok(())
}
