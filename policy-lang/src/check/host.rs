//! Reads a pattern for `at`.

use std::net::IpAddr;

use ipnet::IpNet;

use crate::problem::{Checked, Problem};
use crate::text::excerpt;
use crate::tree::{Host, HostPattern, Span};

const FORMS: &str = "write a host (\"acme.com\"), its subdomains (\"*.acme.com\"), an IP address or a range (\"10.0.0.0/8\")";

pub(super) fn pattern(text: &str, span: Span) -> Checked<HostPattern> {
    read(text).map_err(|help| {
        Problem::new("bad-host", span, format!("`{}` is not a host pattern", excerpt(text)))
            .help(help)
    })
}

/// The error says what to write.
fn read(text: &str) -> Result<HostPattern, String> {
    if let Ok(address) = text.parse::<IpAddr>() {
        return Ok(HostPattern::Range(address.to_canonical().into()));
    }
    if let Some(range) = range(text) {
        if range != range.trunc() {
            return Err(format!(
                "it has host bits set: write \"{}\" for the range, or \"{}\" for one address",
                range.trunc(),
                range.addr()
            ));
        }
        return Ok(HostPattern::Range(unmapped(range)));
    }
    let below = text.strip_prefix("*.");
    match (Host::parse(below.unwrap_or(text)), below) {
        (Some(Host::Name(name)), None) => Ok(HostPattern::Name(name.into())),
        (Some(Host::Name(name)), Some(_)) => Ok(HostPattern::Below(name.into())),
        (Some(Host::Address(address)), None) if text.starts_with('[') => {
            Ok(HostPattern::Range(address.into()))
        }
        // `192.168` is an address to a URL parser, but its author more likely meant a range.
        (Some(Host::Address(address)), None) => Err(format!(
            "write the address in full, as \"{address}\", or write a range such as \"10.0.0.0/8\""
        )),
        _ => Err(fix(text)),
    }
}

fn range(text: &str) -> Option<IpNet> {
    // Rust would read `+8` as a number.
    let (address, prefix) = text.split_once('/').filter(|_| !text.contains('+'))?;
    IpNet::new(address.parse().ok()?, prefix.parse().ok()?).ok()
}

/// A range of IPv4-mapped addresses as the IPv4 range, since hosts are compared that way.
fn unmapped(range: IpNet) -> IpNet {
    match (range.addr().to_canonical(), range.prefix_len().checked_sub(96)) {
        (address @ IpAddr::V4(_), Some(prefix)) => IpNet::new(address, prefix).unwrap_or(range),
        _ => range,
    }
}

fn fix(text: &str) -> String {
    let after_scheme = text.split_once("://").map_or(text, |(_, rest)| rest);
    let authority = after_scheme.split(['/', '?', '#']).next().unwrap_or_default();
    let host =
        authority.rsplit('@').next().and_then(|host| host.split(':').next()).unwrap_or_default();
    match Host::parse(host.trim_start_matches('.')) {
        Some(Host::Name(name)) if host.starts_with('.') => {
            format!(
                "write \"*.{0}\" for the subdomains, and \"{0}\" for the host itself",
                excerpt(&name)
            )
        }
        Some(Host::Name(name)) => {
            format!("`at` looks only at the host: write \"{}\"", excerpt(&name))
        }
        _ => FORMS.to_owned(),
    }
}
