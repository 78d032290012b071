//! Where a server's own data lies in MCP's JSON, and how a result is cut.

use base64::{
    Engine, alphabet,
    engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig},
};
use policy_guard::{Cap, Screen};
use serde_json::{Value, json};

use crate::{Object, reply::OUTCOME_KEY};

const BASE64: GeneralPurpose = GeneralPurpose::new(
    &alphabet::STANDARD,
    GeneralPurposeConfig::new()
        .with_decode_padding_mode(DecodePaddingMode::Indifferent)
        .with_decode_allow_trailing_bits(true),
);

/// A result's own keys that hold no data of the server's, or a line of text at most.
const PLAIN_KEYS: [&str; 17] = [
    "cacheScope",
    "code",
    "createdAt",
    "description",
    "isError",
    "lastUpdatedAt",
    "message",
    "nextCursor",
    "pollInterval",
    "pollIntervalMs",
    "requestState",
    "resultType",
    "status",
    "statusMessage",
    "taskId",
    "ttl",
    "ttlMs",
];

/// The keys of content other than text, of a resource, and of a prompt's message.
const PART_KEYS: [&str; 13] = [
    "annotations",
    "blob",
    "data",
    "description",
    "icons",
    "mimeType",
    "name",
    "role",
    "size",
    "text",
    "title",
    "type",
    "uri",
];

/// What a call ended with.
#[derive(Clone, Copy, PartialEq)]
pub enum Envelope {
    /// The result of `tools/call`.
    Tool,
    /// The result of `resources/read`.
    Resource,
    /// The result of `prompts/get`.
    Prompt,
    /// A JSON-RPC error.
    Error,
}

/// Spares the protocol's own keys, so that a field such as `text` or `name` can be redacted. A
/// member that the protocol does not have there is the server's data. `envelope` is `None` for
/// what is no call's end.
pub(super) fn redact(result: &mut Value, envelope: Option<Envelope>, screen: &Screen) {
    let Value::Object(fields) = result else { return screen.redact(result) };
    let own: &[&str] = match envelope {
        Some(Envelope::Tool) => &["content", "isError", "resultType"],
        Some(Envelope::Resource) => &["contents", "resultType", "ttlMs", "cacheScope"],
        Some(Envelope::Prompt) => &["messages", "description", "resultType"],
        Some(Envelope::Error) => &["code", "message"],
        None => &PLAIN_KEYS,
    };
    redact_members(fields, screen, |key, field| {
        match (key, envelope) {
            // Only the server reads it, and needs it back as it was.
            ("requestState", None) if field.is_string() => {}
            ("content" | "contents" | "messages", _) if own.contains(&key) => parts(field, screen),
            ("resources", None) => parts(field, screen),
            ("task", None) => redact(field, None, screen),
            ("inputRequests" | "skill", None) => {
                let mut member = json!({ key: field.take() });
                redact_loosely(&mut member, screen);
                *field = member.get_mut(key).map(Value::take).unwrap_or_default();
            }
            ("structuredContent" | "_meta" | "data", _) => screen.redact(field),
            _ if own.contains(&key) => screen.redact(field),
            _ => return false,
        }
        true
    });
}

/// `known` redacts a member of the protocol's and returns true. The others are redacted as data.
fn redact_members(
    fields: &mut Object,
    screen: &Screen,
    mut known: impl FnMut(&str, &mut Value) -> bool,
) {
    let mut unknown = Object::new();
    fields.retain(|key, field| {
        let is_known = known(key, field);
        unknown.extend((!is_known).then(|| (key.clone(), field.take())));
        is_known
    });
    let mut unknown = Value::Object(unknown);
    screen.redact(&mut unknown);
    if let Value::Object(kept) = unknown {
        fields.extend(kept);
    }
}

/// Takes content blocks, a resource's contents or a prompt's messages.
fn parts(value: &mut Value, screen: &Screen) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| parts(item, screen)),
        Value::Object(fields) => {
            let is_text = fields.get("type").is_some_and(|kind| kind == "text");
            let own: &[&str] = if is_text { &["type", "text", "annotations"] } else { &PART_KEYS };
            redact_members(fields, screen, |key, field| {
                match key {
                    "content" | "resource" if !is_text => parts(field, screen),
                    "blob" if !is_text && field.is_string() => clean_blob(field, screen),
                    _ if key == "_meta" || own.contains(&key) => screen.redact(field),
                    _ => return false,
                }
                true
            });
        }
        _ => screen.redact(value),
    }
}

/// For a request to the client, or a skill, where nearly every key is the protocol's.
fn redact_loosely(value: &mut Value, screen: &Screen) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| redact_loosely(item, screen)),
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
                        named.values_mut().for_each(|inner| redact_loosely(inner, screen));
                    }
                    ("blob", blob @ Value::String(_)) => clean_blob(blob, screen),
                    (_, field) => redact_loosely(field, screen),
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
    pub(super) fn cut(self, result: &mut Value, screen: &Screen) {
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
                return keep_others(result, &["code", "message"], &mut cap);
            }
        };
        let mut items = match result.remove(list) {
            Some(Value::Array(items)) => items,
            _ => Vec::new(),
        };
        cut_list(&mut items, &mut cap);
        items.push(marker);
        result.insert(list.into(), items.into());
        let first = if self == Self::Prompt { "description" } else { "structuredContent" };
        let counted = if self == Self::Resource { [list; 2] } else { [list, first] };
        keep_others(result, &counted, &mut cap);
        if let Value::Object(meta) = result.entry("_meta").or_insert(json!({})) {
            meta.insert(OUTCOME_KEY.into(), json!({"status": "truncated"}));
        }
    }
}

/// Keeps each member that is not `counted` yet if it fits whole. The protocol's flags always stay.
fn keep_others(result: &mut Object, counted: &[&str], cap: &mut Cap) {
    result.retain(|key, part| {
        let is_flag = match key.as_str() {
            "isError" | "ttlMs" => part.is_boolean() || part.is_number(),
            "resultType" | "cacheScope" => part.as_str().is_some_and(|word| word.len() <= 16),
            _ => false,
        };
        is_flag || counted.contains(&key.as_str()) || cap.admit(&json!({ key: part }))
    });
}

/// Whether `key` is still there.
fn keep_whole(result: &mut Object, key: &str, cap: &mut Cap) -> bool {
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
