//! Removes named fields from values, and makes a schema fit what is left.

use serde_json::{Value, json};

use super::json_text;
use crate::Object;

/// Keywords that a value can stop fitting once it has lost a field.
const FRAGILE: [&str; 9] = [
    "minProperties",
    "uniqueItems",
    "maxContains",
    "not",
    "if",
    "then",
    "else",
    "unevaluatedProperties",
    "unevaluatedItems",
];

/// The names of the fields.
#[derive(Debug, Clone, Default)]
pub(crate) struct Redaction(pub(crate) Vec<String>);

impl Redaction {
    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn covers(&self, key: &str) -> bool {
        self.0.iter().any(|field| field.eq_ignore_ascii_case(key))
    }

    pub(crate) fn is_mentioned_in(&self, text: &str) -> bool {
        let text = text.to_ascii_lowercase();
        self.0.iter().any(|field| text.contains(&field.to_ascii_lowercase()))
    }

    pub(crate) fn apply(&self, value: &mut Value) {
        match value {
            Value::Object(fields) => {
                fields.retain(|key, _| !self.covers(key));
                fields.values_mut().for_each(|field| self.apply(field));
            }
            Value::Array(items) => items.iter_mut().for_each(|item| self.apply(item)),
            Value::String(text) => {
                if let Some(redacted) = json_text::redact(text, self) {
                    *text = redacted;
                }
            }
            _ => {}
        }
    }

    /// The fields stay declared, as optional, because a `$ref` may point at them.
    pub(crate) fn loosen(&self, schema: &mut Object) {
        schema.retain(|keyword, _| !FRAGILE.contains(&keyword.as_str()));
        // What told two alternatives apart may be gone.
        if let Some(alternatives) = schema.remove("oneOf") {
            if !schema.contains_key("anyOf") {
                schema.insert("anyOf".into(), alternatives);
            } else if let Value::Array(all) = schema.entry("allOf").or_insert(json!([])) {
                all.push(json!({"anyOf": alternatives}));
            }
        }
        for (keyword, value) in schema {
            match (keyword.as_str(), value) {
                ("$ref", Value::String(target)) => *target = target.replace("/oneOf/", "/anyOf/"),
                ("required", names) => self.loosen_below(names),
                ("const" | "enum" | "default" | "examples", data) => self.apply(data),
                (
                    "properties" | "patternProperties" | "$defs" | "definitions"
                    | "dependentSchemas" | "dependentRequired" | "dependencies",
                    Value::Object(named),
                ) => {
                    for (name, inner) in named {
                        if let Some(field) = inner.as_object_mut().filter(|_| self.covers(name)) {
                            field.retain(|key, _| key != "default" && key != "examples");
                        }
                        self.loosen_below(inner);
                    }
                }
                (
                    "allOf"
                    | "anyOf"
                    | "items"
                    | "prefixItems"
                    | "additionalItems"
                    | "contains"
                    | "additionalProperties",
                    inner,
                ) => self.loosen_below(inner),
                _ => {}
            }
        }
    }

    /// Takes a schema, a list of schemas, or a list of the names of required fields.
    fn loosen_below(&self, value: &mut Value) {
        match value {
            Value::Object(schema) => self.loosen(schema),
            Value::Array(items) => {
                items.retain(|item| !item.as_str().is_some_and(|name| self.covers(name)));
                items.iter_mut().for_each(|item| self.loosen_below(item));
            }
            _ => {}
        }
    }
}
