//! Reads the host out of a URL, a mail address or a host name.

use std::net::{IpAddr, Ipv4Addr};

use policy_lang::tree::Host;

use super::path::Survey;
use super::scratch::{Scratch, Text};

/// A leaf's host, spelled as [`Host`] spells it.
pub(crate) enum Site<'a> {
    Name(Text<'a>),
    Address(IpAddr),
}

/// Schemes whose URLs reach no host, whatever follows the colon.
const HOSTLESS: [&str; 3] = ["file", "data", "javascript"];

/// A leading URI scheme or drive letter, and what follows its colon.
#[inline]
pub(super) fn scheme_of(text: &str) -> Option<(&str, &str)> {
    let in_scheme = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'-' | b'.');
    let (scheme, rest) = text.split_at_checked(text.bytes().position(|byte| !in_scheme(byte))?)?;
    let starts_with_letter = scheme.bytes().next()?.is_ascii_alphabetic();
    Some((scheme, rest.strip_prefix(':')?)).filter(|_| starts_with_letter)
}

impl<'a> Site<'a> {
    /// `None` wherever two programs might find different hosts in the leaf.
    pub(crate) fn of(leaf: &'a str) -> Option<Self> {
        let survey = Survey::of(leaf);
        let invisible = |character: char| character.is_whitespace() || character.is_control();
        if survey.found(Survey::UNSAFE | Survey::SPACE)
            || (survey.found(Survey::NON_ASCII) && leaf.contains(invisible))
        {
            return None;
        }
        Self::of_host(host_in(leaf)?)
    }

    /// Plain names and addresses are read here, since the `url` crate allocates for each.
    fn of_host(host: &'a str) -> Option<Self> {
        let name = host.strip_suffix('.').unwrap_or(host);
        if let Some(uppercase) = plain_name(name) {
            let lowered = || Text::Rewritten(Scratch::ascii_lowercase(name));
            return Some(Self::Name(if uppercase { lowered() } else { Text::Borrowed(name) }));
        }
        if let Ok(address) = name.parse::<Ipv4Addr>() {
            return Some(Self::Address(address.into()));
        }
        Some(match Host::parse(host)? {
            Host::Name(name) => Self::Name(Text::Owned(name)),
            Host::Address(address) => Self::Address(address),
        })
    }
}

fn host_in(leaf: &str) -> Option<&str> {
    if let Some((scheme, rest)) = scheme_of(leaf) {
        if HOSTLESS.iter().any(|hostless| scheme.eq_ignore_ascii_case(hostless)) {
            return None;
        }
        if let Some(rest) = rest.strip_prefix("//") {
            let end = rest.bytes().position(|byte| matches!(byte, b'/' | b'?' | b'#'));
            return without_port(rest.get(..end.unwrap_or(rest.len()))?);
        }
    }
    // `Host::parse` refuses whatever else is left in the host: `@`, `/`, `?`, `#` or `:`.
    let Some((local, host)) = leaf.split_once('@') else { return without_port(leaf) };
    let in_local = |byte: u8| byte.is_ascii_alphanumeric() || b"._+-'".contains(&byte);
    (!local.is_empty() && local.bytes().all(in_local)).then_some(host)
}

fn without_port(authority: &str) -> Option<&str> {
    let host = authority.trim_end_matches(|character: char| character.is_ascii_digit());
    match host.strip_suffix(':') {
        Some(name) => authority.get(host.len()..)?.parse::<u16>().ok().map(|_| name),
        None => Some(authority),
    }
}

/// Whether a name that needs no decoding and cannot be an address holds an upper-case letter.
/// `None` for any other name.
fn plain_name(name: &str) -> Option<bool> {
    let (mut uppercase, mut numeric, mut previous) = (false, false, b'.');
    for byte in name.bytes() {
        match byte {
            // An empty label, or the `--` of punycode.
            b'.' | b'-' if previous == byte => return None,
            b'a'..=b'z' | b'0'..=b'9' | b'.' | b'-' | b'_' => {}
            b'A'..=b'Z' => uppercase = true,
            _ => return None,
        }
        if previous == b'.' {
            numeric = byte.is_ascii_digit();
        }
        previous = byte;
    }
    (previous != b'.' && !numeric).then_some(uppercase)
}
