//! A server's names as the client sees them: `SERVER__NAME`, and `gavel://SERVER/URI`.

use std::sync::Arc;

use policy_eval::quote;

use crate::{
    json::Json,
    protocol::{message::Response, pages::items_key, tool::UI_KEYS},
};

pub(super) const NO_SERVER: &str = "it names nothing that the gateway lists";

const SEPARATOR: &str = "__";
const SCHEME: &str = "gavel://";

/// A host shows a tool's interface only from a URI of this scheme, so that cannot be prefixed.
const UI_SCHEME: &str = "ui://";
const UI_PREFIX: &str = "ui://gavel/";

/// The most that the large model providers all take.
const MAX_TOOL_NAME: usize = 64;

/// Why model providers would refuse a tool of this name, and with it the whole request.
pub fn tool_name_flaw(prefix: Option<&str>, name: &str) -> Option<String> {
    let name = &Prefix(prefix.map(Arc::from)).name(name);
    let flaw = if name.len() > MAX_TOOL_NAME {
        format!("is longer than {MAX_TOOL_NAME} characters")
    } else if !name.chars().all(is_plain) {
        "holds more than ASCII letters, digits, `_` and `-`".to_owned()
    } else {
        return None;
    };
    Some(format!("the tool name {} {flaw}, which model providers refuse", quote(name)))
}

fn is_plain(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '_' | '-')
}

/// Why `name` cannot be a server's. A name that passes can be split off a prefixed one in only
/// one way.
pub fn name_flaw(name: &str) -> Option<&'static str> {
    if name.is_empty() || !name.chars().all(is_plain) {
        Some("a server's name holds only ASCII letters, digits, `_` and `-`")
    } else if name.contains(SEPARATOR) || name.ends_with('_') {
        Some("a server's name cannot hold `__` or end in `_`: that marks where it ends")
    } else {
        (name == "gavel").then_some("the name `gavel` is the gateway's own")
    }
}

/// The server's name, and its own name for a tool, a prompt or a task.
pub(super) fn split_name(name: &str) -> Option<(&str, &str)> {
    name.split_once(SEPARATOR)
}

/// The server's name, and its own URI.
pub(super) fn split_uri(uri: &str) -> Option<(&str, &str)> {
    uri.strip_prefix(SCHEME)?.split_once('/')
}

/// The same for a `ui://` resource that several servers name.
pub(super) fn split_ui(uri: &str) -> Option<(&str, String)> {
    let (server, rest) = uri.strip_prefix(UI_PREFIX)?.split_once('/')?;
    Some((server, format!("{UI_SCHEME}{rest}")))
}

pub(super) fn is_ui(uri: &str) -> bool {
    uri.starts_with(UI_SCHEME)
}

/// One server's prefix, if it has one.
#[derive(Clone)]
pub(super) struct Prefix(pub(super) Option<Arc<str>>);

impl Prefix {
    pub(super) fn name(&self, name: &str) -> String {
        self.0.as_ref().map_or_else(|| name.into(), |server| format!("{server}{SEPARATOR}{name}"))
    }

    fn uri(&self, uri: &str) -> String {
        self.0.as_ref().map_or_else(|| uri.into(), |server| format!("{SCHEME}{server}/{uri}"))
    }

    pub(super) fn mark_uri(&self, holder: &Json, key: &str) -> Json {
        holder.update(key, |uri| uri.update_str(|uri| self.uri(uri)))
    }

    fn mark_name(&self, holder: &Json) -> Json {
        holder.update("name", |name| name.update_str(|name| self.name(name)))
    }

    /// A `ui://` resource keeps its URI, unless that `is_shared` with another server or would
    /// lead to one.
    pub(super) fn mark_tool(&self, tool: &Json, is_shared: impl Fn(&str) -> bool) -> Json {
        let Some(server) = &self.0 else { return tool.clone() };
        let mark = |uri: Json| {
            uri.update_str(|uri| match uri.strip_prefix(UI_SCHEME) {
                Some(rest) if uri.starts_with(UI_PREFIX) || is_shared(uri) => {
                    format!("{UI_PREFIX}{server}/{rest}")
                }
                _ => uri.to_owned(),
            })
        };
        self.mark_name(tool).update("_meta", |meta| {
            let meta = UI_KEYS.iter().fold(meta, |meta, key| meta.update(key, mark));
            meta.update("ui", |ui| ui.update("resourceUri", mark))
        })
    }

    /// Prefixes whatever in a result the client may send back.
    pub(super) fn mark(&self, method: &str, response: Response) -> Response {
        if self.0.is_none() {
            return response;
        }
        let each = |result: &Json, key, mark: &dyn Fn(&Json) -> Json| {
            result.update(key, |items| items.update_items(|item| mark(&item)))
        };
        let blocks = |result: &Json| each(result, "content", &|block| self.mark_block(block));
        response.map(|result| match method {
            "prompts/list" => each(result, items_key(method), &|it| self.mark_name(it)),
            "resources/list" => each(result, items_key(method), &|it| self.mark_uri(it, "uri")),
            "resources/templates/list" => {
                each(result, items_key(method), &|it| self.mark_uri(it, "uriTemplate"))
            }
            "resources/read" => each(result, "contents", &|it| self.mark_uri(it, "uri")),
            "prompts/get" => each(result, "messages", &|it| {
                it.update("content", |block| self.mark_block(&block))
            }),
            "tools/call" | "tasks/result" => blocks(result),
            "tasks/get" => result.update("result", |ended| blocks(&ended)),
            _ => result.clone(),
        })
    }

    /// The contents of the `ui://` resource `own` bear the URI by which it was `asked` for.
    pub(super) fn mark_ui_contents(&self, response: Response, own: &Json, asked: &str) -> Response {
        let mark = |contents: Json| match contents.get("uri").as_str() == own.as_str() {
            true => contents.update("uri", |uri| uri.update_str(|_| asked.to_owned())),
            false => self.mark_uri(&contents, "uri"),
        };
        response.map(|result| result.update("contents", |all| all.update_items(mark)))
    }

    fn mark_block(&self, block: &Json) -> Json {
        let [kind, uri] = block.get_all(["type", "uri"]);
        // The client can fetch a web address by itself.
        let is_web = uri
            .as_str()
            .is_some_and(|uri| uri.starts_with("https://") || uri.starts_with("http://"));
        match kind.as_str().as_deref() {
            Some("resource") => {
                block.update("resource", |contents| self.mark_uri(&contents, "uri"))
            }
            Some("resource_link") if !is_web => self.mark_uri(block, "uri"),
            _ => block.clone(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_prefixed_name_splits_back_into_its_parts() {
        for server in ["a", "a_b", "_a", "a-"] {
            assert_eq!(name_flaw(server), None);
            let prefix = Prefix(Some(server.into()));
            for own in ["", "x", "_x", "__x", "b__x", "gavel://b/x", "/"] {
                assert_eq!(split_name(&prefix.name(own)), Some((server, own)));
                assert_eq!(split_uri(&prefix.uri(own)), Some((server, own)));
            }
        }
        for server in ["", "a_", "a__b", "a.b", "a/b", "é", "gavel"] {
            assert!(name_flaw(server).is_some(), "{server}");
        }
    }
}
