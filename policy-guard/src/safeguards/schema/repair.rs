//! Writes a surveyed schema again without its slips, so that it accepts all that it was meant to.
//!
//! A subschema that lost a check accepts more. Under `not`, `if` or `oneOf` that would make the
//! whole accept less, so those give way too.

use std::collections::HashSet;

use jsonschema::Draft;
use serde_json::{Value, json};

use super::outline::{Node, Outline, Part};
use crate::Object;

/// Each target of a reference moves to `definitions`, so no pointer depends on what has changed.
pub(super) fn repair(outline: &Outline<'_>) -> Value {
    let writer = Writer { outline, loosened: loosened(&outline.nodes) };
    let targets = outline.nodes.iter().enumerate().skip(1).filter(|(_, node)| node.is_target);
    let targets = targets.map(|(at, node)| (at.to_string(), writer.body(node).into()));
    let mut root = outline.nodes.first().map(|root| writer.body(root)).unwrap_or_default();
    root.insert("definitions".into(), Value::Object(targets.collect()));
    root.extend(outline.dialect().map(|uri| ("$schema".into(), uri.clone())));
    root.into()
}

/// The nodes that lost a check, and all that apply one of those.
fn loosened(nodes: &[Node<'_>]) -> HashSet<usize> {
    let losers = nodes.iter().enumerate().filter(|(_, node)| !node.lost.is_empty());
    let (mut pending, mut loosened) = (Vec::from_iter(losers.map(|(at, _)| at)), HashSet::new());
    while let Some(at) = pending.pop() {
        if loosened.insert(at) {
            pending.extend(nodes.get(at).into_iter().flat_map(|node| &node.users));
        }
    }
    loosened
}

struct Writer<'a, 's> {
    outline: &'a Outline<'s>,
    loosened: HashSet<usize>,
}

impl Writer<'_, '_> {
    fn body(&self, node: &Node<'_>) -> Object {
        let mut schema = node.checks.clone();
        if node.constant == Some(false) {
            schema.insert("not".into(), json!({}));
        }
        let mut also = Vec::new();
        for (keyword, part) in &node.parts {
            match part {
                Part::Reference(_) if *keyword != "$ref" => {
                    also.push(json!({"$ref": self.part(keyword, part)}))
                }
                _ => drop(schema.insert((*keyword).into(), self.part(keyword, part))),
            }
        }
        if self.outline.draft.is_known_keyword("prefixItems") {
            read_tuple(&mut schema);
        }
        also.extend(self.give_way(node, &mut schema));
        if !also.is_empty()
            && let Value::Array(all) = schema.entry("allOf").or_insert(json!([]))
        {
            all.extend(also);
        }
        schema
    }

    /// Drops what depends on a lost check, and returns the weaker checks that still hold.
    fn give_way(&self, node: &Node<'_>, schema: &mut Object) -> Vec<Value> {
        let lost = |keyword: &str| node.lost.contains(&keyword);
        let loose = |keyword: &str| {
            lost(keyword)
                || node.parts.iter().any(|(it, part)| *it == keyword && self.is_loose(part))
        };
        let loose_in_place = [
            "$ref",
            "$dynamicRef",
            "$recursiveRef",
            "allOf",
            "anyOf",
            "oneOf",
            "if",
            "then",
            "else",
            "dependentSchemas",
            "dependencies",
        ]
        .into_iter()
        .any(loose);
        let lost_keys = lost("properties") || lost("patternProperties");
        let lost_items = lost("prefixItems") || lost("items");
        let dependents = [
            ("not", loose("not")),
            ("maxContains", loose("contains")),
            ("items", lost("prefixItems")),
            ("additionalProperties", lost_keys),
            ("unevaluatedProperties", loose_in_place || lost_keys || lost("additionalProperties")),
            ("unevaluatedItems", loose_in_place || lost_items || lost("contains")),
        ];
        for (keyword, _) in dependents.into_iter().filter(|(_, gives_way)| *gives_way) {
            schema.remove(keyword);
        }
        let mut weaker = Vec::new();
        if loose("oneOf") {
            weaker.extend(schema.remove("oneOf").map(|any| json!({"anyOf": any})));
        }
        if loose("if")
            && let [_, Some(then), Some(otherwise)] =
                ["if", "then", "else"].map(|it| schema.remove(it))
        {
            weaker.push(json!({"anyOf": [then, otherwise]}));
        }
        weaker
    }

    fn is_loose(&self, part: &Part<'_>) -> bool {
        match part {
            Part::One(at) | Part::Reference(at) => self.loosened.contains(at),
            Part::List(all) => all.iter().any(|at| self.loosened.contains(at)),
            Part::Named(all) => all.iter().any(|(_, at)| self.loosened.contains(at)),
        }
    }

    fn part(&self, keyword: &str, part: &Part<'_>) -> Value {
        let subschema = |at: &usize| match self.outline.nodes.get(*at) {
            // Draft 4 has a boolean only for these keywords.
            Some(Node { constant: Some(constant), .. })
                if self.outline.draft != Draft::Draft4 || keyword.starts_with("additional") =>
            {
                json!(constant)
            }
            Some(node) if !node.is_target => self.body(node).into(),
            _ => json!({"$ref": pointer(*at)}),
        };
        match part {
            Part::One(at) => subschema(at),
            Part::List(all) => all.iter().map(subschema).collect(),
            Part::Named(all) => all.iter().map(|(name, at)| (*name, subschema(at))).collect(),
            Part::Reference(at) => pointer(*at).into(),
        }
    }
}

/// Before draft 2020-12, a tuple was a list under `items`.
fn read_tuple(schema: &mut Object) {
    if schema.get("items").is_some_and(Value::is_array)
        && let Some(tuple) = schema.remove("items")
    {
        schema.entry("prefixItems").or_insert(tuple);
        let rest = schema.remove("additionalItems");
        schema.extend(rest.map(|rest| ("items".into(), rest)));
    }
}

fn pointer(at: usize) -> String {
    if at == 0 { "#".into() } else { format!("#/definitions/{at}") }
}
