//! A host's settings file, edited so that all but gavel's own hooks stays as it was written.

use std::fmt::Display;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use agent_hooks::Host;
use jsonc_parser::cst::{CstArray, CstInputValue, CstNode, CstObject, CstRootNode};
use jsonc_parser::{ParseOptions, json};
use serde::de::IgnoredAny;
use serde_json::Value;

use super::{layout, line};
use crate::error::Error;
use crate::input::{read_text, replace_file};

const BOM: &str = "\u{feff}";

/// No host reads anything looser.
const JSON_WITH_COMMENTS: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_loose_object_property_names: false,
    allow_trailing_commas: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

pub(crate) struct Settings {
    host: Host,
    path: PathBuf,
    /// `None` if there is no file.
    saved: Option<String>,
    root: CstRootNode,
    top: CstObject,
}

/// One of gavel's hooks, as a settings file has it.
pub(crate) struct Installed {
    /// The program, then its arguments.
    pub(crate) words: Vec<String>,
    pub(super) handler: Value,
    pub(super) matcher: Option<Value>,
}

impl Settings {
    pub(crate) fn read(host: Host, path: &Path) -> Result<Self, Error> {
        let saved = match read_text(path, Error::ConfigTooLarge) {
            Err(Error::Read { source, .. }) if source.kind() == io::ErrorKind::NotFound => None,
            text => Some(text?),
        };
        let text = saved.as_deref().unwrap_or_default();
        let root = CstRootNode::parse(text.strip_prefix(BOM).unwrap_or(text), &JSON_WITH_COMMENTS)
            .map_err(|error| fault(path, format!("it is not valid JSON: {error}")))?;
        let top = root.object_value_or_create();
        let top = top.ok_or_else(|| fault(path, "it does not hold a JSON object"))?;
        Ok(Self { host, path: path.to_owned(), saved, root, top })
    }

    pub(super) fn value(&self) -> Value {
        self.top.to_serde_value().unwrap_or_default()
    }

    /// Fails if the host would pass over the hooks in this file, or take others than gavel does.
    pub(crate) fn require_readable(&self) -> Result<(), Error> {
        let text = self.root.to_string();
        let is_strict = matches!(self.host, Host::Codex | Host::Copilot);
        let names = |object: &CstObject| {
            Vec::from_iter(object.properties().iter().filter_map(|it| it.decoded_name()))
        };
        let keys = names(&self.top);
        let events = self.top.object_value("hooks").map(|it| names(&it)).unwrap_or_default();
        let repeats = |all: &[String], name: &str| all.iter().filter(|it| *it == name).count() > 1;
        let repeated = events.iter().map(String::as_str).find(|it| repeats(&events, it));
        let is_unknown = |key: &&String| !["hooks", "description"].contains(&key.as_str());

        let flaw = if is_strict && !self.bom().is_empty() {
            "starts with a byte order mark".to_owned()
        } else if self.host != Host::Gemini
            && let Err(error) = serde_json::from_str::<IgnoredAny>(&text)
        {
            format!("has a comment, or other text that is not JSON, on line {}", error.line())
        } else if let Some(key) = keys.iter().find(is_unknown).filter(|_| self.host == Host::Codex)
        {
            format!("has the key `{key}`")
        } else if let Some(key) = repeated.or(Some("hooks").filter(|it| repeats(&keys, it))) {
            format!("has `{key}` twice")
        } else {
            return Ok(());
        };
        let host = self.host.name();
        Err(fault(&self.path, format!("it {flaw}, so {host} may skip its hooks; remove that")))
    }

    /// The hook that is asked before a call.
    pub(crate) fn installed(&self) -> Option<Installed> {
        let list = self.top.object_value("hooks")?.array_value(layout::events(self.host).0)?;
        list.elements().iter().find_map(|entry| {
            let matcher = entry.to_serde_value()?.get("matcher").cloned();
            handlers(entry).iter().find_map(|handler| {
                let (words, matcher) = (self.words(handler)?, matcher.clone());
                Some(Installed { words, handler: handler.to_serde_value()?, matcher })
            })
        })
    }

    pub(super) fn install(
        &self,
        line: &str,
        timeout: Duration,
        observe: bool,
    ) -> Result<(), Error> {
        if self.host == Host::Copilot && self.top.get("version").is_none() {
            self.top.insert(0, "version", json!(1));
        }
        let hooks = self.top.object_value_or_create("hooks");
        let hooks = hooks.ok_or_else(|| fault(&self.path, "its `hooks` is not an object"))?;
        let (before, after) = layout::events(self.host);
        for &event in [before].iter().chain(after) {
            let list = hooks.array_value_or_create(event);
            let list = list.ok_or_else(|| fault(&self.path, format!("`{event}` is not a list")))?;
            self.put(&list, layout::entry(self.host, line, timeout, event == before && !observe));
        }
        Ok(())
    }

    /// An earlier entry keeps its place, which is what Codex remembers its trust in a hook by.
    fn put(&self, list: &CstArray, entry: CstInputValue) {
        let place = list.elements().iter().position(|it| self.is_all_ours(it));
        let new = match place {
            Some(index) => list.insert(index, entry),
            None => list.append(entry),
        };
        let is_new = |it: &CstNode| it.child_index() == new.child_index();
        let mut others = list.elements();
        others.retain(|it| !is_new(it));
        if let Some(same) = others.iter().position(|it| it.to_serde_value() == new.to_serde_value())
        {
            others.remove(same);
            others.push(new);
        }
        for entry in others {
            self.remove_from(entry);
        }
    }

    /// Returns whether there was a hook to remove.
    pub(super) fn uninstall(&self) -> bool {
        let Some(hooks) = self.top.object_value("hooks") else { return false };
        let mut found = false;
        for event in hooks.properties() {
            let Some(list) = event.array_value() else { continue };
            let removed = list.elements().into_iter().filter(|it| self.remove_from(it.clone()));
            if removed.count() > 0 {
                found = true;
                if is_blank(&list, "[]") {
                    event.remove();
                }
            }
        }
        if let Some(key) = self.top.get("hooks").filter(|_| found && is_blank(&hooks, "{}")) {
            key.remove();
        }
        found
    }

    fn remove_from(&self, entry: CstNode) -> bool {
        let mut ours = handlers(&entry);
        if self.is_all_ours(&entry) {
            ours = vec![entry];
        } else {
            ours.retain(|it| self.words(it).is_some());
        }
        let found = !ours.is_empty();
        ours.into_iter().for_each(CstNode::remove);
        found
    }

    fn is_all_ours(&self, entry: &CstNode) -> bool {
        let handlers = handlers(entry);
        !handlers.is_empty() && handlers.iter().all(|it| self.words(it).is_some())
    }

    fn words(&self, handler: &CstNode) -> Option<Vec<String>> {
        let handler = handler.to_serde_value()?;
        line::split(handler.get("bash").or(handler.get("command"))?.as_str()?, self.host)
    }

    fn bom(&self) -> &str {
        if self.saved.as_ref().is_some_and(|it| it.starts_with(BOM)) { BOM } else { "" }
    }

    /// Returns whether the file changed. One that is left with no setting is removed.
    pub(super) fn save(&self) -> Result<bool, Error> {
        let (path, text) = (&self.path, format!("{}{}", self.bom(), self.root));
        let is_empty = is_blank(&self.root, "{}")
            || self.host == Host::Copilot && is_blank(&self.root, r#"{"version":1}"#);
        match &self.saved {
            Some(saved) if *saved == text => return Ok(false),
            Some(_) if is_empty && !path.is_symlink() => fs::remove_file(path)
                .map_err(|source| Error::Replace { path: path.clone(), source })?,
            Some(_) => replace_file(path, &text)?,
            None if path.is_symlink() => return Err(fault(path, "it is a link to no file")),
            None => create(path, &text)
                .map_err(|source| Error::Create { path: path.clone(), source })?,
        }
        Ok(true)
    }
}

/// Those of a group, or else the entry itself, as Copilot has no groups.
fn handlers(entry: &CstNode) -> Vec<CstNode> {
    let group = entry.as_object().and_then(|it| it.array_value("hooks"));
    group.map_or_else(|| vec![entry.clone()], |it| it.elements())
}

/// By its text, since a comment is worth keeping too.
fn is_blank(node: &impl Display, blank: &str) -> bool {
    node.to_string().split_whitespace().collect::<String>() == blank
}

/// A host that starts meanwhile sees the whole file or none.
fn create(path: &Path, text: &str) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder)?;
    let mut file = tempfile::Builder::new().make_in(folder, |it| fs::File::create_new(it))?;
    file.write_all(text.as_bytes())?;
    file.persist_noclobber(path)?;
    Ok(())
}

fn fault(path: &Path, cause: impl Display) -> Error {
    Error::Install(format!("cannot use {}: {cause}", path.display()))
}
