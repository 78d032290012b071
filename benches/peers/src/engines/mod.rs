//! Every engine in its expert form.

#[cfg(feature = "slow-peers")]
pub(crate) mod cedar;
#[cfg(feature = "slow-peers")]
mod cel;
mod floor;
#[cfg(feature = "slow-peers")]
mod regorus;
mod slices;
mod wirefilter;

use policy_eval::{Policy, Verdict};

use crate::Fallible;
use crate::adapter::policy_text;
use crate::timing::Race;
use crate::workloads::request::Request;
use crate::workloads::rule::Effect;
use crate::workloads::{Rules, Workload};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Engine {
    Gavel,
    GavelValue,
    GavelText,
    Floor,
    FloorValue,
    Wirefilter,
    Cel,
    Regorus,
    Cedar,
}

impl Engine {
    pub(crate) const GAVEL: [Self; 3] = [Self::Gavel, Self::GavelValue, Self::GavelText];
    pub(crate) const FLOORS: [Self; 2] = [Self::Floor, Self::FloorValue];
    pub(crate) const PEERS: [Self; 4] = [Self::Wirefilter, Self::Cel, Self::Regorus, Self::Cedar];

    pub(crate) fn all() -> impl Iterator<Item = Self> {
        Self::GAVEL.into_iter().chain(Self::FLOORS).chain(Self::PEERS)
    }

    pub(crate) fn is_gavel(self) -> bool {
        Self::GAVEL.contains(&self)
    }

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Gavel => "gavel, struct",
            Self::GavelValue => "gavel, Value",
            Self::GavelText => "gavel, JSON text",
            Self::Floor => "floor, struct",
            Self::FloorValue => "floor, Value",
            Self::Wirefilter => "wirefilter",
            Self::Cel => "CEL",
            Self::Regorus => "regorus",
            Self::Cedar => "Cedar",
        }
    }
}

pub(crate) fn compile_gavel(text: &str) -> Fallible<Policy> {
    Ok(Policy::compile("workload.policy", text)?)
}

/// Enters each engine with `requests` requests, and hands the race to `run`.
pub(crate) fn compare<T>(
    workload: Workload,
    requests: usize,
    only_fast: bool,
    run: impl FnOnce(Race<'_>) -> T,
) -> Fallible<T> {
    let policy = compile_gavel(&policy_text(workload))?;
    let (rules, requests) = (workload.rules(), workload.requests(requests));
    let expected = requests.iter().map(|request| policy.decide(request).verdict()).collect();

    let mut race = Race::new(workload.name(), &requests, expected);
    race.enter(Engine::Gavel, Ok, |request| Some(policy.decide(*request).verdict()))?;
    race.enter(
        Engine::GavelValue,
        |request| Ok(request.to_json()),
        |value| Some(policy.decide_value(value).ok()?.verdict()),
    )?;
    race.enter(
        Engine::GavelText,
        |request| Ok(request.to_json().to_string()),
        |text| Some(policy.decide_json(text).ok()?.verdict()),
    )?;
    if let Rules::Generated(rules) = &rules {
        floor::enter(&mut race, rules)?;
        wirefilter::enter(&mut race, rules)?;
        #[cfg(feature = "slow-peers")]
        if !only_fast {
            cel::enter(&mut race, rules)?;
            regorus::enter(&mut race, rules)?;
            cedar::enter(&mut race, rules)?;
        }
    }
    Ok(run(race))
}

fn verdict(effect: Effect) -> Verdict {
    match effect {
        Effect::Allow => Verdict::Allow,
        Effect::Ask => Verdict::Ask,
        Effect::Deny => Verdict::Deny,
    }
}

/// The string fields that a peer is given, with the URL cut down to its host before the clock
/// starts. No request names a rule's directory itself, so `under` is one prefix test.
fn flat_strings(request: &Request) -> impl Iterator<Item = (&'static str, &str)> {
    let args = &request.args;
    [
        ("user", Some(request.user.as_str())),
        ("tenant", Some(request.tenant.as_str())),
        ("scope", Some(request.scope)),
        ("path", args.path.as_deref()),
        ("host", args.url.as_ref().and_then(|url| url.split('/').nth(2))),
    ]
    .into_iter()
    .filter_map(|(name, text)| Some((name, text?)))
}
