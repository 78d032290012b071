//! What a server's `WWW-Authenticate` headers say of bearer tokens.

use reqwest::header::{HeaderMap, WWW_AUTHENTICATE};

#[derive(Default)]
pub(crate) struct Challenge {
    pub(super) resource_metadata: Option<String>,
    pub(super) scopes: Vec<String>,
    error: Option<String>,
}

impl Challenge {
    pub(crate) fn read(headers: &HeaderMap) -> Self {
        let (mut challenge, mut is_bearer) = (Self::default(), false);
        let values = headers.get_all(WWW_AUTHENTICATE).iter().filter_map(|it| it.to_str().ok());
        for item in values.flat_map(items) {
            let (head, value) = item.split_once('=').unwrap_or((&item, ""));
            let mut words = head.split_whitespace();
            let name = if item.contains('=') { words.next_back() } else { None };
            if let Some(scheme) = words.next() {
                is_bearer = scheme.eq_ignore_ascii_case("bearer");
            }
            let value = value.trim();
            match name.filter(|_| is_bearer).map(str::to_ascii_lowercase).as_deref() {
                Some("resource_metadata") => challenge.resource_metadata = Some(value.into()),
                Some("scope") => {
                    challenge.scopes = value.split_whitespace().map(str::to_owned).collect();
                }
                Some("error") => challenge.error = Some(value.into()),
                _ => {}
            }
        }
        challenge
    }

    /// The scopes that the request needs, if it was refused for want of some.
    pub(crate) fn lacking(self) -> Option<Vec<String>> {
        let is_lacking = self.error.as_deref() == Some("insufficient_scope");
        Some(self.scopes).filter(|scopes| is_lacking && !scopes.is_empty())
    }
}

/// Splits at the commas outside quotes, and takes the quoting off.
fn items(header: &str) -> Vec<String> {
    let (mut items, mut item, mut is_quoted) = (Vec::new(), String::new(), false);
    let mut characters = header.chars();
    while let Some(character) = characters.next() {
        match character {
            '"' => is_quoted = !is_quoted,
            '\\' if is_quoted => item.extend(characters.next()),
            ',' if !is_quoted => items.push(std::mem::take(&mut item)),
            _ => item.push(character),
        }
    }
    items.push(item);
    items
}
