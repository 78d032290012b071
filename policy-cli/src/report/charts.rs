//! The geometry of the page's charts, in percent.

use super::view::{Action, VERDICTS, View};
use super::words::{number, percent, share};

/// More bars than this are no easier to read than the table of actions.
const MOST_BARS: usize = 10;

pub(super) struct Charts<'a> {
    pub(super) bars: Vec<Bar<'a>>,
    pub(super) rings: Vec<Ring>,
}

pub(super) struct Bar<'a> {
    pub(super) name: &'a str,
    pub(super) calls: String,
    pub(super) segments: Vec<Segment>,
}

pub(super) struct Ring {
    pub(super) title: &'static str,
    pub(super) segments: Vec<Segment>,
}

pub(super) struct Segment {
    /// The style sheet picks the colour by it.
    pub(super) label: &'static str,
    pub(super) calls: String,
    pub(super) percent: String,
    pub(super) start: f64,
    pub(super) length: f64,
}

type Parts = Vec<(&'static str, u64)>;

impl<'a> Charts<'a> {
    pub(super) fn new(view: &'a View) -> Self {
        let longest = view.actions.first().map_or(0, |action| action.calls);
        let bars = view.actions.iter().take(MOST_BARS).map(|action| Bar {
            name: &action.name,
            calls: number(action.calls),
            segments: segments(by_verdict(action).unwrap_or_else(|| by_access(action)), longest),
        });
        let rings = [
            ring("Calls by verdict", view.actions.iter().filter_map(by_verdict)),
            ring("Calls by access", view.actions.iter().map(by_access)),
        ];
        Self { bars: bars.collect(), rings: rings.into_iter().flatten().collect() }
    }
}

fn by_verdict(action: &Action) -> Option<Parts> {
    Some(VERDICTS.map(|verdict| verdict.as_str()).into_iter().zip(action.verdicts?).collect())
}

fn by_access(action: &Action) -> Parts {
    let reads = if action.read_only { action.calls } else { 0 };
    vec![("read-only", reads), ("may write", action.calls - reads)]
}

fn ring(title: &'static str, actions: impl Iterator<Item = Parts>) -> Option<Ring> {
    let totals = actions.reduce(|mut totals, parts| {
        for ((_, total), (_, calls)) in totals.iter_mut().zip(parts) {
            *total = total.saturating_add(calls);
        }
        totals
    })?;
    let whole = totals.iter().map(|(_, calls)| *calls).fold(0, u64::saturating_add);
    Some(Ring { title, segments: segments(totals, whole) })
}

fn segments(parts: Parts, whole: u64) -> Vec<Segment> {
    let mut end = 0.0;
    let segment = |(label, calls)| {
        let (start, length) = (end, share(calls, whole));
        end += length;
        Segment { label, calls: number(calls), percent: percent(calls, whole), start, length }
    };
    parts.into_iter().map(segment).collect()
}
