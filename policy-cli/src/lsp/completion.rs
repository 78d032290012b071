//! What to offer at the cursor.

use std::collections::BTreeMap;

use lsp_types::{
    CompletionItem, CompletionItemKind as Kind, CompletionTextEdit, Documentation, Position,
    TextEdit,
};
use policy_eval::tooling::{Catalogs, Cursor};

use super::document::Document;

pub(super) fn complete(document: &Document, at: Position, tools: &Catalogs) -> Vec<CompletionItem> {
    let offset = document.offset(at);
    let cursor = Cursor::at(document.text(), offset);
    let mut offers = BTreeMap::new();
    offers.extend(cursor.keywords.iter().map(|word| (word.to_string(), (Kind::KEYWORD, None))));
    if cursor.takes_action {
        // A policy cannot name a tool with `*` in its name: the pattern would cover others.
        for (action, description) in tools.actions().filter(|(action, _)| !action.contains('*')) {
            let description = description.map(str::to_owned);
            offers.insert(Cursor::spell_action(action), (Kind::FUNCTION, description));
        }
    }
    if cursor.takes_attribute {
        offers.extend(Cursor::attributes().map(|name| (name, (Kind::PROPERTY, None))));
        let arguments = cursor.actions.iter().flat_map(|action| tools.arguments(action));
        offers.extend(arguments.map(|(name, description)| (name, (Kind::FIELD, description))));
    }
    if cursor.takes_reference {
        let attributes = Cursor::attributes().filter(|name| name != "args.");
        offers.extend(attributes.map(|name| (format!("${name}"), (Kind::PROPERTY, None))));
    }
    offers.extend(cursor.names.iter().map(|name| (format!("${name}"), (Kind::CONSTANT, None))));
    // Editors end a word at `.` or `$`, so each item says what it replaces.
    let range = document.range(offset.saturating_sub(cursor.typed.len()), offset);
    let item = |(label, (kind, description)): (String, (Kind, Option<String>))| CompletionItem {
        text_edit: Some(CompletionTextEdit::Edit(TextEdit::new(range, label.clone()))),
        filter_text: label.strip_prefix('"').map(str::to_owned),
        label,
        kind: Some(kind),
        // Plain text, since a server wrote it.
        documentation: description.map(Documentation::String),
        ..CompletionItem::default()
    };
    offers.into_iter().map(item).collect()
}
