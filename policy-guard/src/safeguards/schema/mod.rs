//! Finds arguments that a JSON Schema does not declare. [`slips`] compiles one for validation.
//!
//! JSON Schema accepts any extra key by default. That would let a decoy argument satisfy an
//! `allow`, and let `Force` slip past a rule on `force` to a server that ignores letter case.
//! This is not validation: only keys are checked.

mod applicable;
mod compile;
mod outline;
mod place;
mod reference;
mod repair;
mod slips;

use std::collections::HashMap;

use regex::Regex;
use serde_json::Value;

use self::applicable::Applicable;
pub use self::slips::schema_slips;
pub(crate) use self::{
    place::{Place, Step},
    slips::compile_leniently,
};
use crate::{Object, quote::quote};

#[derive(Debug, thiserror::Error)]
pub(crate) enum Fault {
    /// Holds the path to the key, innermost step first.
    #[error("the tool's input schema does not declare {}", show(.0))]
    Undeclared(Vec<String>),
    #[error("the tool's input schema refers to {}, which is not in it", quote(.0))]
    BadReference(String),
    #[error("the tool's input schema is nested too deeply to check")]
    TooDeep,
}

impl Fault {
    fn below(mut self, step: impl ToString) -> Self {
        if let Self::Undeclared(path) = &mut self {
            path.push(step.to_string());
        }
        self
    }
}

fn show(path: &[String]) -> String {
    let steps = path.iter().rev().map(String::as_str);
    quote(&["args"].into_iter().chain(steps).collect::<Vec<_>>().join("."))
}

/// `args` must be within the request bounds, since this recurses through it.
pub(crate) fn check(root: &Object, args: &Object) -> Result<(), Fault> {
    let patterns = HashMap::new();
    Checker { root, patterns }.object(&[root], args)
}

/// JavaScript reads the hyphen in `[\w-.]` as itself, and the keys that it matches are declared.
fn key_pattern(text: &str) -> Option<Regex> {
    let escape =
        |text: String, class| text.replace(&format!(r"\{class}-"), &format!(r"\{class}\-"));
    Regex::new(text).or_else(|_| Regex::new(&"wdsWDS".chars().fold(text.into(), escape))).ok()
}

struct Checker<'s> {
    root: &'s Object,
    /// `patternProperties`, each compiled once; `None` for one that does not compile.
    patterns: HashMap<&'s str, Option<Regex>>,
}

impl<'s> Checker<'s> {
    fn value(&mut self, schemas: &[&'s Value], value: &Value) -> Result<(), Fault> {
        let objects = || -> Vec<_> { schemas.iter().filter_map(|s| s.as_object()).collect() };
        match value {
            _ if schemas.is_empty() => Ok(()),
            Value::Object(fields) => self.object(&objects(), fields),
            Value::Array(items) => self.array(&objects(), items),
            _ => Ok(()),
        }
    }

    fn object(&mut self, schemas: &[&'s Object], fields: &Object) -> Result<(), Fault> {
        let applicable = Applicable::find(self.root, schemas, Some(fields))?;
        let mut for_extras: Vec<_> = applicable.values("additionalProperties").collect();
        for_extras.extend(applicable.values("unevaluatedProperties"));
        for_extras.retain(|schema| applicable::can_match(schema));
        let takes_extras = !for_extras.is_empty() || !applicable.lists_keys();

        for (key, value) in fields {
            let mut inner = self.declarations(&applicable, key);
            let is_named = applicable.values("properties").any(|it| it.get(key).is_some())
                || applicable.requires(key);
            let is_invited = takes_extras || !inner.is_empty();
            if !is_named && (!is_invited || applicable.declares_in_any_case(key)) {
                return Err(Fault::Undeclared(vec![key.clone()]));
            }
            if inner.is_empty() {
                inner.clone_from(&for_extras);
            }
            self.value(&inner, value).map_err(|fault| fault.below(key))?;
        }
        Ok(())
    }

    fn array(&mut self, schemas: &[&'s Object], items: &[Value]) -> Result<(), Fault> {
        let applicable = Applicable::find(self.root, schemas, None)?;
        for (index, item) in items.iter().enumerate() {
            if item.is_object() || item.is_array() {
                self.value(&applicable.for_item(index), item)
                    .map_err(|fault| fault.below(index))?;
            }
        }
        Ok(())
    }

    /// The schemas given for `key`, by name or by pattern.
    fn declarations(&mut self, applicable: &Applicable<'s>, key: &str) -> Vec<&'s Value> {
        let by_name = applicable.values("properties");
        let by_pattern = applicable.entries("patternProperties").filter(|(text, _)| {
            let compiled = self.patterns.entry(text.as_str());
            let pattern = compiled.or_insert_with(|| key_pattern(text));
            pattern.as_ref().is_some_and(|regex| regex.is_match(key))
        });
        by_name
            .filter_map(|properties| properties.get(key))
            .chain(by_pattern.map(|(_, schema)| schema))
            .collect()
    }
}
