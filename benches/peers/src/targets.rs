//! The speed targets, each judged by its worst case among the workloads that were run.

use crate::engines::Engine;
use crate::family;
use crate::instructions::{self, Count};
use crate::timing::Results;

#[derive(Clone, Copy)]
pub(crate) enum Goal {
    UnderNanoseconds(f64),
    TimesAtMost(f64),
    TimesAtLeast(f64),
}

pub(crate) struct Target {
    pub(crate) measure: String,
    pub(crate) goal: Goal,
    pub(crate) figure: f64,
    /// Where the figure comes from.
    pub(crate) detail: String,
}

impl Target {
    pub(crate) fn new(measure: &str, goal: Goal, figure: f64, detail: String) -> Self {
        Self { measure: measure.to_owned(), goal, figure, detail }
    }

    pub(crate) fn is_met(&self) -> bool {
        match self.goal {
            Goal::UnderNanoseconds(bound) => self.figure < bound,
            Goal::TimesAtMost(bound) => self.figure <= bound,
            Goal::TimesAtLeast(bound) => self.figure >= bound,
        }
    }
}

pub(crate) fn of_decisions(results: &Results, counts: &[Count]) -> Vec<Target> {
    let mut targets = Vec::new();
    let mut judge = |measure: String, goal, figure: &dyn Fn(&str) -> Option<f64>| {
        let cases = results.workloads().into_iter().filter_map(|name| Some((figure(name)?, name)));
        let sign = if matches!(goal, Goal::TimesAtLeast(_)) { -1.0 } else { 1.0 };
        if let Some((figure, name)) = cases.max_by(|a, b| (sign * a.0).total_cmp(&(sign * b.0))) {
            targets.push(Target { measure, goal, figure, detail: name.to_owned() });
        }
    };
    let ratio =
        |name: &str, over, under| Some(results.median(name, over)? / results.median(name, under)?);
    let lead = |name: &str| {
        let leads = Engine::PEERS.into_iter().filter_map(|peer| ratio(name, peer, Engine::Gavel));
        leads.min_by(f64::total_cmp)
    };

    for engine in Engine::GAVEL {
        let measure = format!("Median decision: {}", engine.name());
        judge(measure, Goal::UnderNanoseconds(1_000.0), &|name| results.median(name, engine));
    }
    let time = |name: &str| ratio(name, Engine::Wirefilter, Engine::Gavel);
    let count = |name: &str| {
        let of = |engine| instructions::find(counts, name, engine);
        Some(of(Engine::Wirefilter)? / of(Engine::Gavel)?)
    };
    for (wanted, least) in [("spread", 1.25), ("crowded", 1.25), ("patterns/10", 1.0)] {
        for (unit, figure) in [("time", &time as &dyn Fn(&str) -> _), ("instructions", &count)] {
            let measure = format!("wirefilter ÷ gavel, {wanted}, {unit}");
            judge(measure, Goal::TimesAtLeast(least), &|name| {
                figure(name).filter(|_| name == wanted || family(name) == wanted)
            });
        }
    }
    for wanted in ["crowded", "patterns"] {
        let measure = format!("Fastest peer ÷ gavel, {wanted}, from 1,000 rules");
        judge(measure, Goal::TimesAtLeast(30.0), &|name| {
            lead(name).filter(|_| family(name) == wanted && size(name) >= Some(1_000))
        });
    }
    judge("Cedar ÷ gavel, spread".into(), Goal::TimesAtLeast(40.0), &|name| {
        ratio(name, Engine::Cedar, Engine::Gavel).filter(|_| family(name) == "spread")
    });
    for (input, gavel, floor) in [
        ("struct", Engine::Gavel, Engine::Floor),
        ("Value", Engine::GavelValue, Engine::FloorValue),
    ] {
        judge(format!("gavel ÷ floor, spread, {input}"), Goal::TimesAtMost(1.3), &|name| {
            ratio(name, gavel, floor).filter(|_| family(name) == "spread")
        });
    }
    for engine in Engine::GAVEL {
        let measure = format!("10,000 rules ÷ 10: {}", engine.name());
        judge(measure, Goal::TimesAtMost(3.0), &|name| {
            let small = results.median(&format!("{}/10", family(name)), engine)?;
            Some(results.median(name, engine)? / small).filter(|_| size(name) == Some(10_000))
        });
    }
    targets
}

/// The number of rules in a generated workload.
pub(crate) fn size(workload: &str) -> Option<usize> {
    workload.split_once('/')?.1.parse().ok()
}
