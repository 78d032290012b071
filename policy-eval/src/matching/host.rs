//! Reads the host out of a URL, a mail address or a host name.

use std::net::{IpAddr, Ipv4Addr};

use policy_lang::tree::Host;

use super::byte_classes::{ByteClasses, find_any, flag, flags_in};
use super::scratch::{Scratch, Text};

/// A leaf's host, spelled as [`Host`] spells it.
pub(crate) enum Site<'a> {
    Name(Text<'a>),
    Address(IpAddr),
}

/// Schemes whose URLs reach no host, whatever follows the colon.
const HOSTLESS: [&str; 3] = ["file", "data", "javascript"];

/// URL parsers need no slashes after these, and read `http:0` as `http://0.0.0.0`.
const SLASHES_OPTIONAL: [&str; 5] = ["http", "https", "ws", "wss", "ftp"];

/// A leading URI scheme or drive letter, and what follows its colon.
#[inline]
pub(crate) fn scheme_of(text: &str) -> Option<(&str, &str)> {
    let in_scheme = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'-' | b'.');
    let (scheme, rest) = text.split_at_checked(text.bytes().position(|byte| !in_scheme(byte))?)?;
    let starts_with_letter = scheme.bytes().next()?.is_ascii_alphabetic();
    Some((scheme, rest.strip_prefix(':')?)).filter(|_| starts_with_letter)
}

impl<'a> Site<'a> {
    /// `None` wherever two programs might find different hosts in the leaf.
    pub(crate) fn of(leaf: &'a str) -> Option<Self> {
        let classes = ByteClasses::of(leaf);
        let invisible = |character: char| character.is_whitespace() || character.is_control();
        if classes.found(ByteClasses::UNSAFE | ByteClasses::SPACE)
            || (classes.found(ByteClasses::NON_ASCII) && leaf.contains(invisible))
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
    let url_host = |rest| {
        let end = find_any(rest, *b"/?#");
        without_port(rest.get(..end.unwrap_or(rest.len()))?)
    };
    if let Some(rest) = leaf.strip_prefix("https://") {
        return url_host(rest);
    }
    if let Some((scheme, rest)) = scheme_of(leaf) {
        if HOSTLESS.iter().any(|hostless| scheme.eq_ignore_ascii_case(hostless)) {
            return None;
        }
        if let Some(rest) = rest.strip_prefix("//") {
            return url_host(rest);
        }
        if SLASHES_OPTIONAL.iter().any(|known| scheme.eq_ignore_ascii_case(known)) {
            return None;
        }
    }
    // `Host::parse` refuses whatever else is left in the host: `@`, `/`, `?`, `#` or `:`.
    let Some((local, host)) = leaf.split_once('@') else { return without_port(leaf) };
    let in_local = |byte: u8| byte.is_ascii_alphanumeric() || b"._+-'".contains(&byte);
    (!local.is_empty() && local.bytes().all(in_local)).then_some(host)
}

fn without_port(authority: &str) -> Option<&str> {
    let digits = authority.bytes().rev().take_while(u8::is_ascii_digit).count();
    let host = authority.get(..authority.len() - digits)?;
    match host.strip_suffix(':') {
        Some(name) => authority.get(host.len()..)?.parse::<u16>().ok().map(|_| name),
        None => Some(authority),
    }
}

/// Whether a name that needs no decoding and cannot be an address holds an upper-case letter.
/// `None` for any other name.
fn plain_name(name: &str) -> Option<bool> {
    const ODD: u8 = 1;
    const UPPERCASE: u8 = 2;
    const DIGIT_STARTS_LABEL: u8 = 4;
    let found = flags_in(
        name,
        #[inline(always)]
        |before, byte| {
            let (is_digit, is_letter) =
                (byte.wrapping_sub(b'0') < 10, (byte | 32).wrapping_sub(b'a') < 26);
            let is_joiner = (byte == b'.') | (byte == b'-');
            // Two dots are an empty label, and two dashes may be punycode.
            let is_plain = is_digit | is_letter | (byte == b'_') | (is_joiner & (byte != before));
            flag(!is_plain, ODD)
                | flag(byte.wrapping_sub(b'A') < 26, UPPERCASE)
                | flag(is_digit & ((before == b'.') | (before == 0)), DIGIT_STARTS_LABEL)
        },
    );
    let starts_with_digit = |label: &str| label.starts_with(|it: char| it.is_ascii_digit());
    let plain = found & ODD == 0
        && !(name.is_empty() || name.starts_with('.') || name.ends_with('.'))
        && !(found & DIGIT_STARTS_LABEL != 0
            && name.rsplit('.').next().is_some_and(starts_with_digit));
    plain.then_some(found & UPPERCASE != 0)
}
