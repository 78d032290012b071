//! The kinds of a URL or a mail address. No name is resolved.

use std::net::IpAddr;

use super::Kinds;
use crate::matching::Site;

const PRIVATE_DOMAINS: [&str; 5] = [".internal", ".local", ".lan", ".corp", ".home.arpa"];

pub(super) fn of_url(url: &str) -> Kinds {
    let rest = url.split_once("://").map_or(url, |(_, rest)| rest);
    let authority = rest.split(['/', '?', '#']).next().unwrap_or_default();
    let (user, host) = authority.rsplit_once('@').unwrap_or(("", authority));
    let host = Site::of(host).map_or(Kinds::NONE, |site| of_site(&site));
    Kinds::URL | host | Kinds::CREDENTIAL.when(user.contains(':'))
}

pub(super) fn of_mail(text: &str) -> Kinds {
    match Site::of(text) {
        // `react@latest` and `react@18.2.0` are packages.
        Some(site @ Site::Name(_)) if text.rsplit('@').next().is_some_and(is_mail_host) => {
            Kinds::MAIL | of_site(&site)
        }
        _ => Kinds::NONE,
    }
}

fn is_mail_host(host: &str) -> bool {
    host.contains('.') || host == "localhost"
}

fn of_site(site: &Site<'_>) -> Kinds {
    let (is_loopback, is_private) = match site {
        Site::Name(name) => (
            name.rsplit('.').next() == Some("localhost"),
            !name.contains('.') || PRIVATE_DOMAINS.iter().any(|domain| name.ends_with(domain)),
        ),
        Site::Address(address) => {
            (address.is_loopback() || address.is_unspecified(), is_private(*address))
        }
    };
    match (is_loopback, is_private) {
        (true, _) => Kinds::LOOPBACK,
        (_, true) => Kinds::PRIVATE,
        _ => Kinds::PUBLIC,
    }
}

fn is_private(address: IpAddr) -> bool {
    match address {
        IpAddr::V4(it) => {
            it.is_private() || it.is_link_local() || matches!(it.octets(), [100, 64..128, ..])
        }
        IpAddr::V6(it) => it.is_unique_local() || it.is_unicast_link_local(),
    }
}
