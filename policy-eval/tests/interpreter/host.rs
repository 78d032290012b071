//! `at`.

use std::net::IpAddr;

use policy_lang::tree::HostPattern;
use url::Host;

use super::Truth;

pub(super) fn at(leaf: &str, pattern: &HostPattern) -> Truth {
    let Some(host) = host_text(leaf).and_then(read_host) else {
        return Truth::Unsure;
    };
    Truth::from(match (pattern, host) {
        (HostPattern::Name(wanted), Host::Domain(name)) => *wanted == name,
        (HostPattern::Below(parent), Host::Domain(name)) => name.ends_with(&format!(".{parent}")),
        (HostPattern::Range(range), Host::Ipv4(address)) => range.contains(&IpAddr::V4(address)),
        (HostPattern::Range(range), Host::Ipv6(address)) => range.contains(&address.to_canonical()),
        _ => false,
    })
}

pub(super) fn is_scheme(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_alphabetic()) && is_word(text, "+-.")
}

/// One or more ASCII letters, digits or `others`.
fn is_word(text: &str, others: &str) -> bool {
    !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || others.contains(c))
}

fn is_hostless_scheme(text: &str) -> bool {
    ["file", "data", "javascript"].contains(&text.to_ascii_lowercase().as_str())
}

fn host_text(leaf: &str) -> Option<&str> {
    if leaf.contains(|c: char| c == '\\' || c.is_whitespace() || c.is_control())
        || leaf.split_once(':').is_some_and(|(start, _)| is_hostless_scheme(start))
    {
        None
    } else if let Some((scheme, rest)) = leaf.split_once("://") {
        let authority = rest.split(['/', '?', '#']).next()?;
        without_port(authority).filter(|_| is_scheme(scheme) && !authority.contains('@'))
    } else if let Some((local, host)) = leaf.split_once('@') {
        is_word(local, "._+-'").then_some(host)
    } else {
        let start = leaf.split_once(':').map(|(start, _)| start.to_ascii_lowercase());
        let is_url = matches!(start.as_deref(), Some("http" | "https" | "ws" | "wss" | "ftp"));
        without_port(leaf).filter(|_| !is_url)
    }
}

fn without_port(authority: &str) -> Option<&str> {
    match authority.rsplit_once(':') {
        Some((host, port)) if !authority.ends_with(']') => {
            (is_word(port, "") && port.parse::<u16>().is_ok()).then_some(host)
        }
        _ => Some(authority),
    }
}

fn read_host(text: &str) -> Option<Host> {
    match Host::parse(text).ok()? {
        Host::Domain(name) => {
            let name = name.strip_suffix('.').unwrap_or(&name);
            let plain = name.split('.').all(|label| is_word(label, "-_"));
            plain.then(|| Host::Domain(name.to_owned()))
        }
        address => Some(address),
    }
}
