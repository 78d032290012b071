//! The results as Markdown.

use crate::engines::Engine;
use crate::instructions::{self, Count};
use crate::targets::{Goal, Target};
use crate::timing::{REQUESTS, Results};

pub(crate) fn print_timings(results: &Results) {
    for workloads in results.families() {
        println!("| Median / p99 ns (÷ gavel) | {} |", workloads.join(" | "));
        println!("|---|{}", "--:|".repeat(workloads.len()));
        for engine in Engine::all() {
            let cells = workloads.iter().map(|workload| cell(results, workload, engine));
            if let Some(cells) = cells.collect::<Option<Vec<_>>>() {
                println!("| {} | {} |", engine.name(), cells.join(" | "));
            }
        }
        println!();
    }
}

fn cell(results: &Results, workload: &str, engine: Engine) -> Option<String> {
    let timing = results.get(workload, engine)?;
    let mut cell = format!("{:.0} / {:.0}", timing.median, timing.p99);
    if !engine.is_gavel() {
        let gavel = if engine == Engine::FloorValue { Engine::GavelValue } else { Engine::Gavel };
        cell += &format!(" ({})", times(timing.median / results.median(workload, gavel)?));
    }
    if timing.requests < REQUESTS {
        cell += &format!(" n={}", timing.requests);
    }
    Some(cell)
}

pub(crate) fn print_counts(results: &Results, counts: &[Count]) {
    if counts.is_empty() {
        return;
    }
    let engines =
        [Engine::Gavel, Engine::Floor, Engine::Wirefilter, Engine::GavelValue, Engine::GavelText];
    println!("| Instructions / median ns | {} |", engines.map(Engine::name).join(" | "));
    println!("|---|{}", "--:|".repeat(engines.len()));
    for workload in results.workloads() {
        let cells = engines.iter().map(|&engine| {
            let count = instructions::find(counts, workload, engine)?;
            Some(format!("{count:.0} / {:.0}", results.median(workload, engine)?))
        });
        if let Some(cells) = cells.collect::<Option<Vec<_>>>() {
            println!("| {workload} | {} |", cells.join(" | "));
        }
    }
    println!();
}

pub(crate) fn print_targets(targets: &[Target]) {
    println!("| Measure | Target | Measured | From | Result |\n|---|---|--:|---|---|");
    for target in targets {
        let Target { measure, figure, detail, .. } = target;
        let (goal, figure) = match target.goal {
            Goal::UnderNanoseconds(bound) => {
                (format!("under {bound} ns"), format!("{figure:.0} ns"))
            }
            Goal::TimesAtMost(bound) => (format!("at most {bound}×"), times(*figure)),
            Goal::TimesAtLeast(bound) => (format!("at least {bound}×"), times(*figure)),
        };
        let result = if target.is_met() { "met" } else { "**missed**" };
        println!("| {measure} | {goal} | {figure} | {detail} | {result} |");
    }
}

fn times(ratio: f64) -> String {
    let decimals = if ratio < 10.0 { 2 } else { usize::from(ratio < 100.0) };
    format!("{ratio:.decimals$}×")
}
