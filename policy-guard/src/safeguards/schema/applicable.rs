//! Gathers the schemas that speak of one object or array, through `$ref` and the combinators.

use std::{collections::HashMap, ptr};

use serde_json::Value;

use super::{Fault, reference};
use crate::Object;

/// How many references and combinators may lead to one schema.
const MAX_STEPS: usize = 64;

pub(super) struct Applicable<'s> {
    schemas: Vec<&'s Object>,
    lists_keys: bool,
}

impl<'s> Applicable<'s> {
    /// Starts from `schemas`, for an object with these `fields` or, given `None`, for an array.
    pub(super) fn find(
        root: &'s Object,
        schemas: &[&'s Object],
        fields: Option<&Object>,
    ) -> Result<Self, Fault> {
        let mut search = Search { root, fields, found: Vec::new(), seen: HashMap::new() };
        let mut lists_keys = false;
        for schema in schemas {
            lists_keys |= search.visit(schema, MAX_STEPS)?;
        }
        Ok(Self { schemas: search.found, lists_keys })
    }

    /// False for a free-form object.
    pub(super) fn lists_keys(&self) -> bool {
        self.lists_keys
    }

    pub(super) fn values(&self, keyword: &str) -> impl Iterator<Item = &'s Value> {
        self.schemas.iter().filter_map(move |s| s.get(keyword))
    }

    pub(super) fn entries(&self, keyword: &str) -> impl Iterator<Item = (&'s String, &'s Value)> {
        self.values(keyword).filter_map(Value::as_object).flatten()
    }

    pub(super) fn requires(&self, key: &str) -> bool {
        let lists = self.values("required").filter_map(Value::as_array);
        lists.flatten().any(|name| name == key)
    }

    pub(super) fn declares_in_any_case(&self, key: &str) -> bool {
        // Going through upper case also folds the long s, as Go's JSON decoder does.
        fn fold(text: &str) -> impl Iterator<Item = char> {
            let upper = text.chars().flat_map(char::to_uppercase);
            upper.flat_map(char::to_lowercase)
        }
        let mut declared = self.entries("properties");
        declared.any(|(name, _)| fold(name).eq(fold(key)))
    }

    pub(super) fn for_item(&self, index: usize) -> Vec<&'s Value> {
        let in_schema = |schema: &&'s Object| {
            // Before draft 2020-12, a tuple was a list under `items`.
            let positional = |keyword: &str| schema.get(keyword)?.get(index);
            positional("prefixItems")
                .or_else(|| positional("items"))
                .or_else(|| schema.get("items").filter(|items| !items.is_array()))
                .or_else(|| schema.get("additionalItems"))
                .or_else(|| schema.get("unevaluatedItems"))
        };
        self.schemas.iter().filter_map(in_schema).collect()
    }
}

struct Search<'s, 'v> {
    root: &'s Object,
    fields: Option<&'v Object>,
    found: Vec<&'s Object>,
    /// Each schema is visited once, which ends cycles and keeps shared references linear.
    seen: HashMap<*const Object, bool>,
}

impl<'s> Search<'s, '_> {
    /// Collects `schema` and those that it draws in, and says whether they list keys.
    fn visit(&mut self, schema: &'s Object, steps: usize) -> Result<bool, Fault> {
        if let Some(&lists_keys) = self.seen.get(&ptr::from_ref(schema)) {
            return Ok(lists_keys);
        }
        let steps = steps.checked_sub(1).ok_or(Fault::TooDeep)?;
        // A cycle back to this schema must not pass for a free-form alternative.
        self.seen.insert(schema, true);
        self.found.push(schema);

        let mut lists_keys = lists_own_keys(schema);
        let conditional = ["then", "else"].into_iter().filter_map(|k| schema.get(k));
        let dependent = ["dependentSchemas", "dependencies"]
            .into_iter()
            .filter_map(|keyword| schema.get(keyword)?.as_object())
            .flat_map(Object::values);
        let parts = list(schema, "allOf").chain(conditional).chain(dependent);
        let target = self.target(schema)?;
        for part in parts.filter_map(Value::as_object).chain(target) {
            lists_keys |= self.visit(part, steps)?;
        }
        for keyword in ["anyOf", "oneOf"] {
            lists_keys |= self.visit_alternatives(list(schema, keyword).collect(), steps)?;
        }
        self.seen.insert(schema, lists_keys);
        Ok(lists_keys)
    }

    /// Alternatives list keys when each one that the value could be meant for does.
    fn visit_alternatives(&mut self, all: Vec<&'s Value>, steps: usize) -> Result<bool, Fault> {
        let fitting: Vec<_> = all.iter().copied().filter(|s| self.fits(s)).collect();
        // A value that fits no alternative is held to the keys of them all.
        let none_fits = fitting.is_empty();
        let (mut any_lists, mut all_list) = (false, true);
        for alternative in if none_fits { all } else { fitting } {
            let lists_keys = match alternative.as_object() {
                Some(schema) => self.visit(schema, steps)?,
                None => false,
            };
            any_lists |= lists_keys;
            all_list &= lists_keys;
        }
        Ok(any_lists && (all_list || none_fits))
    }

    /// False when an alternative is plainly for another type, or another variant of a union.
    fn fits(&self, alternative: &'s Value) -> bool {
        let targets = |schema: &&'s Object| self.target(schema).ok().flatten();
        let mut chain = std::iter::successors(alternative.as_object(), targets).take(MAX_STEPS);
        can_match(alternative)
            && chain.all(|schema| self.fits_type(schema) && self.fits_tags(schema))
    }

    fn fits_type(&self, schema: &Object) -> bool {
        let wanted = self.fields.map_or("array", |_| "object");
        let is_nested = |value: &Value| value.is_object() || value.is_array();
        let typed = match schema.get("type") {
            Some(Value::Array(types)) => types.iter().any(|name| name == wanted),
            Some(name) => name == wanted,
            None => true,
        };
        typed && constants(schema).is_none_or(|values| values.iter().any(is_nested))
    }

    fn fits_tags(&self, schema: &Object) -> bool {
        let properties = schema.get("properties").and_then(Value::as_object);
        properties.into_iter().flatten().all(|(key, property)| {
            let tag = self.fields.and_then(|fields| fields.get(key));
            match (tag, property.as_object().and_then(constants)) {
                (Some(tag), Some(values)) if tag.is_string() => values.contains(tag),
                _ => true,
            }
        })
    }

    /// The schema that a reference points to. Only a JSON Pointer into the same document is followed.
    fn target(&self, schema: &Object) -> Result<Option<&'s Object>, Fault> {
        // A kind of reference that went unread would leave the keys below it unchecked.
        let mut keywords = reference::KEYWORDS.into_iter();
        let Some(reference) = keywords.find_map(|keyword| schema.get(keyword)?.as_str()) else {
            return Ok(None);
        };
        if reference == "#" {
            return Ok(Some(self.root));
        }
        let target = reference::follow(self.root, reference)
            .ok_or_else(|| Fault::BadReference(reference.to_owned()))?;
        Ok(target.as_object())
    }
}

/// False for the schema `false`, and for a slip such as `null`, which must invite no keys.
pub(super) fn can_match(schema: &Value) -> bool {
    schema.is_object() || schema == true
}

fn list<'s>(schema: &'s Object, keyword: &str) -> std::slice::Iter<'s, Value> {
    let items = schema.get(keyword).and_then(Value::as_array);
    items.map(Vec::as_slice).unwrap_or_default().iter()
}

fn constants(schema: &Object) -> Option<&[Value]> {
    let listed = || Some(schema.get("enum")?.as_array()?.as_slice());
    schema.get("const").map(std::slice::from_ref).or_else(listed)
}

fn lists_own_keys(schema: &Object) -> bool {
    let names_some = |keyword: &str| {
        let names = schema.get(keyword).and_then(Value::as_object);
        names.is_some_and(|names| !names.is_empty())
    };
    let forbids = |keyword: &str| schema.get(keyword) == Some(&Value::Bool(false));
    names_some("properties")
        || names_some("patternProperties")
        || forbids("additionalProperties")
        || forbids("unevaluatedProperties")
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use crate::safeguards::schema::{Fault, check};

    #[test]
    fn no_kind_of_reference_hides_an_undeclared_key() {
        for keyword in ["$ref", "$dynamicRef", "$recursiveRef"] {
            let outcome = |target: &str, key: &str| {
                let schema = json!({ "properties": { "force": {}, "next": { keyword: target } } });
                let args = json!({ "next": { key: true } });
                check(schema.as_object().unwrap(), args.as_object().unwrap())
            };
            assert!(outcome("#", "force").is_ok(), "{keyword}");
            assert!(matches!(outcome("#", "Force"), Err(Fault::Undeclared(_))), "{keyword}");
            assert!(matches!(outcome("#node", "Force"), Err(Fault::BadReference(_))), "{keyword}");
        }
    }
}
