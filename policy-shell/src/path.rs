//! Paths and URLs, read from their text alone.

use crate::glob::{self, BETWEEN};

/// In bytes, on Linux.
pub const LONGEST_PATH: usize = 4096;

/// `path` taken from `directory`, with no `.`, and no `..` but at the start of a relative path.
/// `None` if it climbs out of a depth that is not known.
pub(crate) fn join(directory: &str, path: &str) -> Option<String> {
    let start = if path.starts_with('/') { "/" } else { directory };
    let is_absolute = start.starts_with('/');
    let mut parts: Vec<&str> = Vec::with_capacity(16);
    for part in start.split('/').chain(path.split('/')) {
        match part {
            "" | "." => {}
            ".." if parts.last() == Some(&BETWEEN) => return None,
            ".." if parts.last().is_some_and(|last| *last != "..") => drop(parts.pop()),
            ".." if is_absolute => {}
            _ => parts.push(part),
        }
    }
    let mut joined = String::with_capacity(start.len() + path.len() + 2);
    joined.push_str(if is_absolute { "" } else { "." });
    parts.iter().for_each(|part| joined.extend(["/", part]));
    Some(if joined.is_empty() { "/".to_owned() } else { joined })
}

/// The path, and what it is where a glob such as `.*` matches `..`, as it does before bash 5.2.
pub(crate) fn readings(path: &str) -> Option<Vec<String>> {
    let path = &path.replace(glob::FOUND, "");
    let climbs =
        |part: &&str| part.starts_with('.') && !glob::is_literal(part) && glob::overlap(part, "..");
    let mut readings = vec![glob::without_classes(path)];
    match path.split('/').filter(climbs).count() {
        0 => {}
        1 => {
            let parts = path.split('/').map(|part| if climbs(&part) { ".." } else { part });
            readings.push(glob::without_classes(&Vec::from_iter(parts).join("/")));
        }
        _ => return None,
    }
    Some(readings)
}

/// The number of the descriptor that a path names.
pub(crate) fn descriptor(path: &str) -> Option<u32> {
    match path {
        "/dev/stdin" => Some(0),
        "/dev/stdout" => Some(1),
        "/dev/stderr" => Some(2),
        _ => path.strip_prefix("/dev/fd/").or(path.strip_prefix("/proc/self/fd/"))?.parse().ok(),
    }
}

/// The URL for which bash takes `/dev/tcp/HOST/PORT`.
pub(crate) fn socket(path: &str) -> Option<String> {
    let (scheme, rest) = path.strip_prefix("/dev/")?.split_once('/')?;
    let (host, port) = rest.split_once('/').filter(|_| matches!(scheme, "tcp" | "udp"))?;
    let host = if host.contains(':') { format!("[{host}]") } else { host.to_owned() };
    let is_number = port.parse::<u16>().is_ok();
    Some(if is_number { format!("{scheme}://{host}:{port}") } else { format!("{scheme}://{host}") })
}

/// Whether the text starts with a scheme and `://`.
pub(crate) fn is_url(text: &str) -> bool {
    let in_scheme = |it: char| it.is_ascii_alphanumeric() || "+-.".contains(it);
    text.starts_with(|it: char| it.is_ascii_alphabetic())
        && text.trim_start_matches(in_scheme).starts_with("://")
}

/// The path of a `file:` URL.
pub(crate) fn of_file_url(url: &str) -> Option<String> {
    let (_, rest) = url.split_at_checked(5).filter(|(it, _)| it.eq_ignore_ascii_case("file:"))?;
    let path = match rest.strip_prefix("//") {
        Some(rest) => rest.get(rest.find('/').unwrap_or(rest.len())..)?,
        None => rest,
    };
    let path = path.split(['?', '#']).next()?;
    let decoded = percent_encoding::percent_decode_str(path).decode_utf8_lossy();
    Some(if glob::is_literal(&decoded) { decoded.into_owned() } else { glob::UNKNOWN.into() })
}

/// The URL of `[USER@]HOST:PATH`, as `git`, `scp` and `tar` read it.
pub(crate) fn of_remote(text: &str) -> Option<String> {
    let (login, path) =
        text.split_once(':').filter(|(it, _)| !it.is_empty() && !it.contains('/'))?;
    let host = login.rsplit('@').next()?;
    Some(format!("ssh://{host}/{}", path.trim_start_matches('/')))
}

pub(crate) fn last_component(path: &str) -> &str {
    path.trim_end_matches('/').rsplit('/').next().unwrap_or_default()
}
