//! Exact reasoning about `at`: any two of its patterns are nested or apart.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use ipnet::IpNet;
use policy_lang::tree::{self, HostPattern};

use super::may_pass;
use crate::Truth;
use crate::analysis::budget::Budget;
use crate::analysis::demand::Demand;
use crate::analysis::goal::Bound;
use crate::condition::Leaf;

fn patterns<'a>(demand: &Demand<'a>) -> &'a [HostPattern] {
    if let tree::Check::At(patterns) = demand.written { patterns } else { &[] }
}

pub(super) fn is_impossible(demands: &[Demand<'_>], budget: &Budget) -> bool {
    let own: Vec<_> = demands.iter().filter(|it| !patterns(it).is_empty()).copied().collect();
    // A string that names no host leaves every test unsure.
    let needs_host = |it: &Demand<'_>| {
        matches!(it.bound, Bound::AtLeast(Truth::True) | Bound::AtMost(Truth::False))
    };
    own.iter().any(needs_host)
        && hosts(&own).all(|host| budget.spend(own.len()) && !may_pass(Leaf::String(&host), &own))
}

pub(super) fn candidates(demands: &[Demand<'_>]) -> Vec<String> {
    if demands.iter().all(|demand| patterns(demand).is_empty()) {
        return Vec::new();
    }
    let key =
        demands.first().and_then(|it| it.attribute.keys.last()).map_or("", |key| key.as_str());
    let is_mail =
        matches!(key, "to" | "cc" | "bcc") || key.contains("mail") || key.contains("recipient");
    let spellings = |host| {
        let mut spellings = [format!("https://{host}/"), format!("someone@{host}"), host];
        spellings.swap(0, usize::from(is_mail));
        spellings
    };
    hosts(demands).flat_map(spellings).collect()
}

/// If any host meets the demands, one of these does.
fn hosts<'d>(demands: &'d [Demand<'d>]) -> impl Iterator<Item = String> + 'd {
    let each = |wanted| {
        demands.iter().filter(move |it| it.unsigned().is_from_below() == wanted).flat_map(patterns)
    };
    let labels: foldhash::HashSet<_> = each(false).flat_map(labels).collect();
    let numbered = (2..).map(|number: usize| format!("other{number}"));
    let mut fresh = std::iter::once("other".to_owned()).chain(numbered);
    let label = fresh.find(|label| !labels.contains(label.as_str())).unwrap_or_default();

    let stranger = format!("example.{label}");
    let inside = each(true).map(move |pattern| match pattern {
        HostPattern::Name(name) => name.to_string(),
        HostPattern::Below(parent) => format!("{label}.{parent}"),
        HostPattern::Range(range) => spell(range.network()),
    });
    let just_outside = each(false).filter_map(|pattern| match pattern {
        HostPattern::Range(range) => after(range),
        _ => None,
    });
    // The IPv4-mapped addresses are a hole in any IPv6 range.
    let past_mapped = Ipv6Addr::from_bits(1 << 48).into();
    inside.chain([stranger]).chain(just_outside.chain([past_mapped]).map(spell))
}

fn labels(pattern: &HostPattern) -> impl Iterator<Item = &str> {
    match pattern {
        HostPattern::Name(name) | HostPattern::Below(name) => name.split('.'),
        HostPattern::Range(_) => "".split('.'),
    }
}

fn after(range: &IpNet) -> Option<IpAddr> {
    Some(match range.broadcast() {
        IpAddr::V4(last) => Ipv4Addr::from_bits(last.to_bits().checked_add(1)?).into(),
        IpAddr::V6(last) => Ipv6Addr::from_bits(last.to_bits().checked_add(1)?).into(),
    })
}

fn spell(address: IpAddr) -> String {
    if address.is_ipv6() { format!("[{address}]") } else { address.to_string() }
}
