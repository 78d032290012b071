//! Takes the tokens that a server was sent out of all that it sends back.
//!
//! The guard screens only a call's result, and a server can repeat a token in any message.

use std::{
    collections::VecDeque,
    sync::{Arc, Mutex},
};

use memchr::memmem;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use policy_guard::Token;

use crate::{json::Json, sync::lock};

/// How many of the latest tokens are kept, besides those that are held.
const REMEMBERED: usize = 8;
/// A shorter one could be part of the message's own syntax.
const MIN_SCRUBBED: usize = 8;
const IN_PLACE_OF_A_TOKEN: &[u8] = b"[redacted]";
const URL_RESERVED: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// The ways that one token can be written in a message.
pub(super) type Spellings = Arc<[String]>;

/// Newest first.
#[derive(Default)]
pub(super) struct SentTokens(Mutex<VecDeque<(Token, Spellings)>>);

impl SentTokens {
    pub(super) fn latest(&self) -> Option<Token> {
        lock(&self.0).front().map(|(token, _)| token.clone())
    }

    /// It is not forgotten for as long as the result is held.
    pub(super) fn remember(&self, token: &Token) -> Spellings {
        let (mut sent, secret) = (lock(&self.0), token.expose());
        let known = sent.iter().position(|(it, _)| it.expose() == secret);
        let spellings =
            known.and_then(|at| sent.remove(at)).map_or_else(|| spell(secret), |(_, it)| it);
        sent.push_front((token.clone(), Arc::clone(&spellings)));
        let mut places = 0..;
        sent.retain(|(_, it)| places.next() < Some(REMEMBERED) || Arc::strong_count(it) > 1);
        spellings
    }

    pub(super) fn scrub(&self, mut message: Json) -> Json {
        let sent: Vec<_> = lock(&self.0).iter().map(|(_, it)| Arc::clone(it)).collect();
        for spelling in sent.iter().flat_map(|it| it.iter()) {
            let (text, mut kept, mut from) = (message.bytes().clone(), Vec::new(), 0);
            for at in memmem::find_iter(&text, spelling.as_bytes()) {
                kept.extend_from_slice(text.get(from..at).unwrap_or_default());
                kept.extend_from_slice(IN_PLACE_OF_A_TOKEN);
                from = at + spelling.len();
            }
            if from > 0 {
                kept.extend_from_slice(text.get(from..).unwrap_or_default());
                message = Json::new(kept);
            }
        }
        message
    }
}

fn spell(secret: &str) -> Spellings {
    let escaped = secret.replace('\\', "\\\\").replace('"', "\\\"");
    let in_url = utf8_percent_encode(secret, URL_RESERVED).to_string();
    let mut spellings = vec![in_url, escaped.replace('/', "\\/"), escaped];
    spellings.dedup();
    spellings.retain(|_| secret.len() >= MIN_SCRUBBED);
    spellings.into()
}
