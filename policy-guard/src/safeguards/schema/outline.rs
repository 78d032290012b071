//! Reads a schema keyword by keyword, and sets aside each slip: a keyword that does not compile.

use std::{collections::HashMap, ptr};

use jsonschema::Draft;
use serde_json::{Value, json};

use super::{
    compile::compile,
    reference::{self, Names},
};
use crate::{Object, quote::quote};

/// How many different keywords and values are compiled on their own.
const MAX_PROBES: usize = 50_000;
/// More than a message shows.
const MAX_STEP_CHARS: usize = 128;

/// One subschema, less its slips. Other subschemas are named by their index.
#[derive(Default)]
pub(super) struct Node<'s> {
    /// The checks that hold no subschema.
    pub(super) checks: Object,
    pub(super) parts: Vec<(&'s str, Part<'s>)>,
    /// The keywords that lost all or some of a check.
    pub(super) lost: Vec<&'s str>,
    /// Set for the schemas `true` and `false`.
    pub(super) constant: Option<bool>,
    /// The nodes that apply this one.
    pub(super) users: Vec<usize>,
    pub(super) is_target: bool,
}

pub(super) enum Part<'s> {
    One(usize),
    List(Vec<usize>),
    Named(Vec<(&'s str, usize)>),
    Reference(usize),
}

pub(super) struct Outline<'s> {
    pub(super) draft: Draft,
    /// The root is the first.
    pub(super) nodes: Vec<Node<'s>>,
    pub(super) slips: Vec<String>,
    root: &'s Value,
    /// Then there is no slip to find, only references that the check of keys cannot follow.
    compiles: bool,
    names: Names<'s>,
    indexes: HashMap<*const Value, usize>,
    pending: Vec<(usize, &'s Value, String)>,
    probes: HashMap<Value, bool>,
}

impl<'s> Outline<'s> {
    /// `None` if that takes too much work.
    pub(super) fn of(root: &'s Value, compiles: bool) -> Option<Self> {
        let declared = Draft::default().detect(root);
        let draft = if declared == Draft::Unknown { Draft::default() } else { declared };
        let names = Names::of(root, draft.id_keyword());
        let (nodes, slips, indexes, pending, probes) = Default::default();
        let mut outline =
            Self { draft, nodes, slips, root, compiles, names, indexes, pending, probes };
        outline.node(root, String::new(), None);
        while let Some((at, schema, place)) = outline.pending.pop() {
            if schema.as_object().is_none() && !schema.is_boolean() {
                outline.skip(at, "", schema, &place);
            }
            for (keyword, value) in schema.as_object().into_iter().flatten() {
                outline.keyword(at, schema, keyword, value, &below(&place, keyword));
                if outline.probes.len() > MAX_PROBES {
                    return None;
                }
            }
        }
        outline.slips.sort();
        Some(outline)
    }

    /// The root's `$schema`, if it names a draft.
    pub(super) fn dialect(&self) -> Option<&'s Value> {
        let is_known = |uri: &&Value| uri.as_str().map(Draft::from_schema_uri) == Some(self.draft);
        self.root.get("$schema").filter(is_known)
    }

    /// Each subschema is read once, which ends cycles.
    fn node(&mut self, schema: &'s Value, place: String, user: Option<usize>) -> usize {
        let at = *self.indexes.entry(ptr::from_ref(schema)).or_insert(self.nodes.len());
        if at == self.nodes.len() {
            self.nodes.push(Node { constant: schema.as_bool(), ..Node::default() });
            self.pending.push((at, schema, place));
        }
        self.update(at, |node| node.users.extend(user));
        at
    }

    fn update(&mut self, at: usize, change: impl FnOnce(&mut Node<'s>)) {
        self.nodes.get_mut(at).map(change);
    }

    fn keyword(
        &mut self,
        at: usize,
        schema: &Value,
        keyword: &'s str,
        value: &'s Value,
        place: &str,
    ) {
        let is_check = self.is_check(keyword);
        let part = match (keyword, value) {
            (_, Value::String(target)) if reference::KEYWORDS.contains(&keyword) => {
                return self.reference(at, keyword, target, place);
            }
            ("$defs" | "definitions", Value::Object(named)) => {
                for (name, inner) in named {
                    if !self.compiles {
                        self.node(inner, below(place, name), None);
                    }
                }
                return;
            }
            (
                "properties" | "patternProperties" | "dependentSchemas" | "dependencies",
                Value::Object(named),
            ) if is_check => self.named(at, keyword, named, place),
            ("allOf" | "anyOf" | "oneOf" | "prefixItems" | "items", Value::Array(items))
                if is_check && !items.is_empty() =>
            {
                if keyword == "items" && self.draft.is_known_keyword("prefixItems") {
                    self.slips.push(format!(
                        "{} is a list, so it is read as `prefixItems`",
                        quote(place)
                    ));
                }
                let item = |(index, it)| self.node(it, below(place, &format!("{index}")), Some(at));
                Part::List(items.iter().enumerate().map(item).collect())
            }
            (
                "not"
                | "if"
                | "then"
                | "else"
                | "items"
                | "contains"
                | "propertyNames"
                | "additionalItems"
                | "additionalProperties"
                | "unevaluatedItems"
                | "unevaluatedProperties",
                Value::Object(_) | Value::Bool(_),
            ) if is_check => Part::One(self.node(value, place.to_owned(), Some(at))),
            _ => {
                if !self.accepts(self.alone(schema, keyword, value)) {
                    self.skip(at, keyword, value, place);
                } else if is_check {
                    self.update(at, |node| drop(node.checks.insert(keyword.into(), value.clone())));
                }
                return;
            }
        };
        self.update(at, |node| node.parts.push((keyword, part)));
    }

    fn named(&mut self, at: usize, keyword: &'s str, named: &'s Object, place: &str) -> Part<'s> {
        let mut kept = Vec::new();
        for (name, inner) in named {
            let place = below(place, name);
            if self.probes.len() > MAX_PROBES {
                break;
            } else if keyword == "patternProperties" && !self.accepts(json!({keyword: {name: {}}}))
            {
                self.skip(at, keyword, &Value::Bool(true), &place);
            } else if keyword != "dependencies" || !inner.is_array() {
                kept.push((name.as_str(), self.node(inner, place, Some(at))));
            } else if self.accepts(json!({"required": inner})) {
                // A list of names is short for this schema.
                let checks = Object::from_iter([("required".into(), inner.clone())]);
                kept.push((name, self.nodes.len()));
                self.nodes.push(Node { checks, ..Node::default() });
            } else {
                self.skip(at, keyword, inner, &place);
            }
        }
        Part::Named(kept)
    }

    fn reference(&mut self, at: usize, keyword: &'s str, reference: &str, place: &str) {
        let target = self.names.resolve(reference);
        let root = self.root.as_object();
        if reference != "#" && root.and_then(|it| reference::follow(it, reference)).is_none() {
            let (place, reference) = (quote(place), quote(reference));
            let cost = match target {
                None if !self.compiles => "is not in the schema, so that check is skipped and",
                _ => "is no JSON Pointer into the schema, so",
            };
            self.slips.push(format!(
                "{place} refers to {reference}, which {cost} an argument there is refused if it is \
                 an object or a list"
            ));
        }
        match target {
            _ if !self.is_check(keyword) => {}
            None => self.update(at, |node| node.lost.push(keyword)),
            Some(target) => {
                let place =
                    reference.trim_start_matches('#').chars().take(MAX_STEP_CHARS).collect();
                let target = self.node(target, place, Some(at));
                self.update(target, |node| node.is_target = true);
                self.update(at, |node| node.parts.push((keyword, Part::Reference(target))));
            }
        }
    }

    /// Whether the keyword can make a value fail.
    fn is_check(&self, keyword: &str) -> bool {
        let is_label = matches!(keyword, "id" | "format" | "definitions" | "contentSchema")
            || (keyword.starts_with('$') && !reference::KEYWORDS.contains(&keyword));
        self.draft.is_known_keyword(keyword) && !is_label
    }

    /// A schema of this keyword alone, but for the bound that draft 4 wants beside a flag.
    fn alone(&self, schema: &Value, keyword: &str, value: &Value) -> Value {
        let bound = keyword.strip_prefix("exclusive").map(str::to_ascii_lowercase);
        match bound.filter(|bound| schema.get(bound).is_some_and(Value::is_number)) {
            Some(bound) => json!({keyword: value, bound: 0}),
            None => json!({keyword: value}),
        }
    }

    fn accepts(&mut self, mut probe: Value) -> bool {
        if let Some((fields, dialect)) = probe.as_object_mut().zip(self.dialect()) {
            fields.entry("$schema").or_insert_with(|| dialect.clone());
        }
        self.compiles || *self.probes.entry(probe).or_insert_with_key(|it| compile(it).is_some())
    }

    /// `keyword` is empty where a whole subschema is the slip.
    fn skip(&mut self, at: usize, keyword: &'s str, value: &Value, place: &str) {
        if self.compiles {
            return;
        }
        let is_check = keyword.is_empty() || self.is_check(keyword);
        let cost = if is_check { "that check is skipped" } else { "it is ignored" };
        self.slips.push(format!("{} is not valid, so {cost}", quote(place)));
        // A generator writes these for a keyword that is not set, so no check was meant.
        let is_unset = value.is_null() || value.as_array().is_some_and(Vec::is_empty);
        if is_check && (!is_unset || matches!(keyword, "" | "type")) {
            self.update(at, |node| node.lost.push(keyword));
        }
    }
}

/// The JSON Pointer one step down. It stops growing once a message would cut it.
fn below(place: &str, step: &str) -> String {
    if place.chars().count() >= MAX_STEP_CHARS {
        return place.to_owned();
    }
    let step: String = step.chars().take(MAX_STEP_CHARS).collect();
    format!("{place}/{}", step.replace('~', "~0").replace('/', "~1"))
}
