//! Seeded rules and requests, described without reference to any engine.
//!
//! This folder depends only on `serde_json` and `fastrand`, so that a benchmark of other engines
//! can include it by path. The strictest rule that matches wins, and the default is deny.

mod crowded;
mod patterns;
mod real;
pub(crate) mod request;
pub(crate) mod rule;
mod spread;

use fastrand::Rng;

use request::Request;
use rule::Rule;

/// The numbers of rules that a generated workload is run at.
const SIZES: [usize; 4] = [10, 100, 1_000, 10_000];
const SEED: u64 = 7;

/// One workload at one size.
#[derive(Clone, Copy)]
pub(crate) enum Workload {
    /// Many actions, with a mix of conditions.
    Spread(usize),
    /// One action; each rule is for another user or tenant, with a numeric range.
    Crowded(usize),
    /// One action; each rule has another directory or host.
    Patterns(usize),
    /// The coding-agent example policy.
    Real,
}

pub(crate) enum Rules {
    Generated(Vec<Rule>),
    /// The text of a policy that exists only in gavel's language.
    Written(&'static str),
}

impl Workload {
    pub(crate) fn all() -> impl Iterator<Item = Self> {
        [Self::Spread, Self::Crowded, Self::Patterns]
            .into_iter()
            .flat_map(|workload| SIZES.map(workload))
            .chain([Self::Real])
    }

    pub(crate) fn name(self) -> String {
        match self {
            Self::Spread(size) => format!("spread/{size}"),
            Self::Crowded(size) => format!("crowded/{size}"),
            Self::Patterns(size) => format!("patterns/{size}"),
            Self::Real => "real".to_owned(),
        }
    }

    pub(crate) fn rules(self) -> Rules {
        Rules::Generated(match self {
            Self::Spread(size) => (0..size).map(spread::rule).collect(),
            Self::Crowded(size) => (0..size).map(crowded::rule).collect(),
            Self::Patterns(size) => (0..size).map(patterns::rule).collect(),
            Self::Real => return Rules::Written(real::POLICY),
        })
    }

    /// The same requests on every run. Four in five hit a rule, chosen uniformly.
    pub(crate) fn requests(self, count: usize) -> Vec<Request> {
        let rng = &mut Rng::with_seed(SEED);
        let request = |_| {
            let hit = rng.u8(..5) > 0;
            match self {
                Self::Spread(size) => spread::request(rng.usize(..size), hit, rng),
                Self::Crowded(size) => crowded::request(rng.usize(..size), hit, rng),
                Self::Patterns(size) => patterns::request(rng.usize(..size), hit, rng),
                Self::Real => real::request(hit, rng),
            }
        };
        (0..count).map(request).collect()
    }
}
