//! Where a server's own data lies in MCP's JSON, and how a result is cut.

use base64::{
    Engine, alphabet,
    engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig},
};
use policy_guard::{Cap, Screen};
use rmcp::model::JsonObject;
use serde_json::{Value, json};

use crate::reply::OUTCOME_KEY;

const BASE64: GeneralPurpose = GeneralPurpose::new(
    &alphabet::STANDARD,
    GeneralPurposeConfig::new()
        .with_decode_padding_mode(DecodePaddingMode::Indifferent)
        .with_decode_allow_trailing_bits(true),
);

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Envelope {
    Tool,
    Resource,
    Prompt,
    Error,
}

/// Spares the protocol's own keys, so that a field such as `text` or `name` can be redacted.
pub(super) fn redact(value: &mut Value, screen: &Screen) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| redact(item, screen)),
        Value::Object(fields) => {
            for (key, field) in fields {
                match (key.as_str(), field) {
                    (
                        "structuredContent" | "_meta" | "data" | "frontmatter" | "input"
                        | "metadata",
                        field,
                    ) => screen.redact(field),
                    // The server names these members, so none is a key of the protocol.
                    ("inputRequests" | "properties", Value::Object(named)) => {
                        named.values_mut().for_each(|inner| redact(inner, screen));
                    }
                    ("blob", blob @ Value::String(_)) => clean_blob(blob, screen),
                    // Only the server reads it, and needs it back as it was.
                    ("requestState", Value::String(_)) => {}
                    (_, field) => redact(field, screen),
                }
            }
        }
        _ => screen.redact(value),
    }
}

/// Some servers send every file as a blob, JSON too.
fn clean_blob(blob: &mut Value, screen: &Screen) {
    // Read as leniently as clients do: with white space, and in the alphabet for URLs.
    let symbols = blob.as_str().unwrap_or_default().bytes().filter(|it| !it.is_ascii_whitespace());
    let standard = symbols.map(|symbol| match symbol {
        b'-' => b'+',
        b'_' => b'/',
        other => other,
    });
    let Ok(bytes) = BASE64.decode(standard.collect::<Vec<_>>()) else { return screen.redact(blob) };
    let Ok(mut text) = String::from_utf8(bytes).map(Value::String) else { return };
    screen.scrub(&mut text);
    screen.redact(&mut text);
    *blob = BASE64.encode(text.as_str().unwrap_or_default()).into();
}

impl Envelope {
    pub(super) fn cap(self, result: &mut Value, screen: &Screen) {
        let (Some(mut cap), Value::Object(result)) = (screen.cap(result), result) else { return };
        let marker = cap.marker();
        let block = json!({"type": "text", "text": marker});
        let (list, marker) = match self {
            Self::Tool => {
                // Clients reject a success that lacks the data, and any data that is not whole.
                if !keep_whole(result, "structuredContent", &mut cap) && screen.has_output_schema()
                {
                    result.insert("isError".into(), true.into());
                }
                ("content", block)
            }
            Self::Prompt => {
                keep_whole(result, "description", &mut cap);
                ("messages", json!({"role": "user", "content": block}))
            }
            Self::Resource => {
                let uri = result.get("contents").and_then(|contents| contents.pointer("/0/uri"));
                let uri = uri.and_then(Value::as_str).unwrap_or_default();
                ("contents", json!({"uri": uri, "mimeType": "text/plain", "text": marker}))
            }
            Self::Error => {
                if let Some(Value::String(message)) = result.get_mut("message") {
                    cap.cut(message);
                    *message = format!("{message}\n{marker}");
                }
                keep_whole(result, "data", &mut cap);
                return;
            }
        };
        if let Value::Array(items) = result.entry(list).or_insert(json!([])) {
            cut_list(items, &mut cap);
            items.push(marker);
        }
        keep_whole(result, "_meta", &mut cap);
        if let Value::Object(meta) = result.entry("_meta").or_insert(json!({})) {
            meta.insert(OUTCOME_KEY.into(), json!({"status": "truncated"}));
        }
    }
}

/// Whether `key` is still there.
fn keep_whole(result: &mut JsonObject, key: &str, cap: &mut Cap) -> bool {
    let fits = result.get(key).is_some_and(|part| cap.admit(part));
    if !fits {
        result.remove(key);
    }
    fits
}

/// Keeps the items that fit, and the start of the next if it is text.
fn cut_list(items: &mut Vec<Value>, cap: &mut Cap) {
    let whole = items.iter().take_while(|item| cap.admit(item)).count();
    let next = items.drain(whole..).next();
    items.extend(next.and_then(|item| cut_text(item, cap)));
}

fn cut_text(mut item: Value, cap: &mut Cap) -> Option<Value> {
    let places = ["/text", "/resource/text", "/content/text", "/content/resource/text"];
    let place = places.into_iter().find(|place| item.pointer(place).is_some())?;
    let Value::String(mut text) = item.pointer_mut(place)?.take() else { return None };
    if !cap.admit(&item) {
        return None;
    }
    cap.cut(&mut text);
    *item.pointer_mut(place)? = text.into();
    Some(item)
}
