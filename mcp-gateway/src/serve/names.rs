//! A server's names as the client sees them: `SERVER__NAME`, and `gavel://SERVER/URI`.

use std::sync::Arc;

use rmcp::model::{ContentBlock, ResourceContents, ServerResult, TaskPayload};
use serde_json::Value;

const SEPARATOR: &str = "__";
const SCHEME: &str = "gavel://";

/// Why `name` cannot be a server's. A name that passes can be split off a prefixed one in only
/// one way.
pub fn name_flaw(name: &str) -> Option<&'static str> {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '-');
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

/// One server's prefix, if it has one.
#[derive(Clone)]
pub(super) struct Prefix(pub(super) Option<Arc<str>>);

impl Prefix {
    pub(super) fn name(&self, name: &str) -> String {
        self.0.as_ref().map_or_else(|| name.into(), |server| format!("{server}{SEPARATOR}{name}"))
    }

    pub(super) fn mark_uri(&self, uri: &mut String) {
        if let Some(server) = &self.0 {
            *uri = format!("{SCHEME}{server}/{uri}");
        }
    }

    /// Prefixes whatever in a result the client may send back.
    pub(super) fn mark(&self, result: &mut ServerResult) {
        match result {
            _ if self.0.is_none() => {}
            ServerResult::ListToolsResult(page) => {
                page.tools.iter_mut().for_each(|tool| tool.name = self.name(&tool.name).into());
            }
            ServerResult::ListPromptsResult(page) => {
                page.prompts.iter_mut().for_each(|prompt| prompt.name = self.name(&prompt.name));
            }
            ServerResult::ListResourcesResult(page) => {
                page.resources.iter_mut().for_each(|resource| self.mark_uri(&mut resource.uri));
            }
            ServerResult::ListResourceTemplatesResult(page) => {
                let templates = page.resource_templates.iter_mut();
                templates.for_each(|template| self.mark_uri(&mut template.uri_template));
            }
            ServerResult::ReadResourceResult(read) => {
                read.contents.iter_mut().for_each(|contents| self.mark_contents(contents));
            }
            ServerResult::CallToolResult(called) => {
                called.content.iter_mut().for_each(|block| self.mark_block(block));
            }
            ServerResult::GetPromptResult(prompt) => {
                prompt.messages.iter_mut().for_each(|it| self.mark_block(&mut it.content));
            }
            ServerResult::GetTaskResult(got) => {
                if let TaskPayload::Completed { result } = &mut got.task.payload
                    && let Some(Value::Array(blocks)) = result.get_mut("content")
                {
                    blocks.iter_mut().for_each(|block| self.mark_json_block(block));
                }
            }
            _ => {}
        }
    }

    fn mark_block(&self, block: &mut ContentBlock) {
        match block {
            ContentBlock::Resource(embedded) => self.mark_contents(&mut embedded.resource),
            // The client can fetch a web address by itself.
            ContentBlock::ResourceLink(link) if !is_web(&link.uri) => self.mark_uri(&mut link.uri),
            _ => {}
        }
    }

    fn mark_json_block(&self, json: &mut Value) {
        if let Ok(mut block) = serde::Deserialize::deserialize(&*json) {
            self.mark_block(&mut block);
            if let Ok(marked) = serde_json::to_value(block) {
                *json = marked;
            }
        }
    }

    fn mark_contents(&self, contents: &mut ResourceContents) {
        if let ResourceContents::TextResourceContents { uri, .. }
        | ResourceContents::BlobResourceContents { uri, .. } = contents
        {
            self.mark_uri(uri);
        }
    }
}

fn is_web(uri: &str) -> bool {
    uri.starts_with("https://") || uri.starts_with("http://")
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
                let mut uri = own.to_owned();
                prefix.mark_uri(&mut uri);
                assert_eq!(split_uri(&uri), Some((server, own)));
            }
        }
        for server in ["", "a_", "a__b", "a.b", "a/b", "é", "gavel"] {
            assert!(name_flaw(server).is_some(), "{server}");
        }
    }
}
