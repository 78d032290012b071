//! An action's counts by time, in spans that widen with age.

use serde::{Deserialize, Serialize};

use super::{Findings, add, report::is_zero};

const MINUTE: u64 = 60;
const HOUR: u64 = 60 * MINUTE;
const DAY: u64 = 24 * HOUR;
const FINEST: u64 = 10 * MINUTE;
/// Up to each age, the seconds that share a span. All that is older shares one.
const GRAINS: [(u64, u64); 3] = [(2 * HOUR, FINEST), (2 * DAY, HOUR), (30 * DAY, DAY)];

/// The calls from one Unix second to another.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Span {
    pub(super) first: u64,
    pub(super) last: u64,
    pub(super) calls: u64,
    #[serde(skip_serializing_if = "is_zero")]
    pub(super) allowed: u64,
    #[serde(skip_serializing_if = "is_zero")]
    pub(super) asked: u64,
    #[serde(skip_serializing_if = "is_zero")]
    pub(super) denied: u64,
    #[serde(skip_serializing_if = "is_zero")]
    pub(super) undecided: u64,
    #[serde(skip_serializing_if = "is_zero")]
    pub(super) failures: u64,
    #[serde(skip_serializing_if = "is_zero")]
    pub(super) observed: u64,
    #[serde(skip_serializing_if = "is_zero")]
    pub(super) without_policy: u64,
    /// The decided calls from before kinds were kept. Nor is it known if they were enforced.
    #[serde(skip_serializing_if = "is_zero")]
    pub(super) without_kinds: u64,
    #[serde(skip_serializing_if = "Findings::is_empty")]
    pub(super) findings: Findings,
}

impl Span {
    /// One call, made at `now`.
    pub(super) fn at(now: u64) -> Self {
        Self { first: now, last: now, calls: 1, ..Self::default() }
    }

    pub(super) fn merge(&mut self, other: &Self) {
        self.first = if self.calls == 0 { other.first } else { self.first.min(other.first) };
        self.last = self.last.max(other.last);
        add(&mut self.calls, other.calls);
        add(&mut self.allowed, other.allowed);
        add(&mut self.asked, other.asked);
        add(&mut self.denied, other.denied);
        add(&mut self.undecided, other.undecided);
        add(&mut self.failures, other.failures);
        add(&mut self.observed, other.observed);
        add(&mut self.without_policy, other.without_policy);
        add(&mut self.without_kinds, other.without_kinds);
        self.findings.merge(&other.findings);
    }

    /// Spans with the same place are merged.
    fn place(&self, now: u64) -> Option<(u64, u64)> {
        let (_, grain) =
            GRAINS.into_iter().find(|(age, _)| now.saturating_sub(self.last) < *age)?;
        Some((grain, self.last / grain))
    }
}

/// The oldest first. It holds under a hundred spans.
#[derive(Default, Serialize, Deserialize)]
#[serde(transparent)]
pub(super) struct History(Vec<Span>);

impl History {
    pub(super) fn add(&mut self, span: &Span) {
        match self.0.last_mut() {
            Some(latest) if latest.first / FINEST == span.last / FINEST => latest.merge(span),
            _ => {
                self.0.push(span.clone());
                self.widen();
            }
        }
    }

    fn widen(&mut self) {
        self.0.sort_by_key(|span| span.last);
        let now = self.0.last().map_or(0, |span| span.last);
        self.0.dedup_by(|later, earlier| {
            let is_same = later.place(now) == earlier.place(now);
            if is_same {
                earlier.merge(later);
            }
            is_same
        });
    }

    /// A failure is known only later, and counts with the latest call.
    pub(super) fn fail(&mut self, failures: u64) {
        self.0.last_mut().into_iter().for_each(|latest| add(&mut latest.failures, failures));
    }

    pub(super) fn spans(&self) -> &[Span] {
        &self.0
    }

    /// The sum of the spans that start at `start` or later.
    pub(super) fn since(&self, start: u64) -> Span {
        let mut sum = Span::default();
        self.0.iter().filter(|span| span.first >= start).for_each(|span| sum.merge(span));
        sum
    }
}

/// The latest second up to `wanted` that splits no span, so that counts from there on are exact.
pub(super) fn exact_start<'a>(spans: impl Iterator<Item = &'a Span>, wanted: u64) -> u64 {
    let mut bounds: Vec<_> = spans.map(|span| (span.last, span.first)).collect();
    bounds.sort_unstable();
    let widen = |start: u64, &(last, first): &(u64, u64)| match last >= start {
        true => start.min(first),
        false => start,
    };
    bounds.iter().rev().fold(wanted, widen)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_year_of_calls_stays_bounded_and_counts_exactly_from_near_any_time() {
        let times: Vec<_> = (0..365 * DAY).step_by(421).collect();
        let (mut history, now) = (History::default(), *times.last().unwrap());
        for &time in &times {
            history.add(&Span::at(time));
            assert!(history.spans().len() < 100);
        }
        for (age, grain) in [(1_000, FINEST), (9 * HOUR, HOUR), (9 * DAY, DAY), (99 * DAY, now)] {
            let start = exact_start(history.spans().iter(), now - age);
            assert!(now - age - start < grain, "{age}");
            let expected = times.iter().filter(|&&time| time >= start).count();
            assert_eq!(history.since(start).calls, expected as u64, "{age}");
        }
    }
}
