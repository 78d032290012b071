//! Hosts, and patterns for `at`.

use std::net::IpAddr;

use ipnet::IpNet;
use smol_str::SmolStr;

/// A host in its one spelling.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Host {
    /// Lower-case ASCII, with no trailing dot and no empty label.
    Name(String),
    /// Never an IPv4-mapped IPv6 address.
    Address(IpAddr),
}

impl Host {
    /// Reads a host without its port, as a URL holds it. `None` if it is doubtful.
    pub fn parse(text: &str) -> Option<Self> {
        match url::Host::parse(text).ok()? {
            url::Host::Ipv4(address) => Some(Self::Address(address.into())),
            url::Host::Ipv6(address) => Some(Self::Address(address.to_canonical())),
            url::Host::Domain(mut name) => {
                if name.ends_with('.') {
                    name.pop();
                }
                name.split('.').all(Self::is_label).then_some(Self::Name(name))
            }
        }
    }

    fn is_label(label: &str) -> bool {
        let plain = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'-' || byte == b'_';
        !label.is_empty() && label.bytes().all(plain)
    }
}

/// Names and addresses are spelled as in [`Host`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum HostPattern {
    /// `acme.com`
    Name(SmolStr),
    /// `*.acme.com`, held as `acme.com`.
    Below(SmolStr),
    /// A CIDR range; one address is a range of one.
    Range(IpNet),
}
