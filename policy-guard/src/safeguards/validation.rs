//! Validates values against JSON Schemas, each compiled once.

use std::{
    mem,
    sync::{Arc, PoisonError, RwLock},
};

use jsonschema::{ValidationError, Validator, error::ValidationErrorKind as Kind};
use policy_eval::printable;
use serde_json::Value;

use crate::{Object, quote::quote, safeguards::schema::compile_leniently};

/// Past this many, the cache starts again.
const MAX_SCHEMAS: usize = 1_024;
const MAX_MESSAGE_CHARS: usize = 300;

/// `None` for a schema that is past repair.
type Compiled = Option<Arc<Validator>>;

#[derive(Default)]
pub(crate) struct Validators(RwLock<Cache>);

#[derive(Default)]
struct Cache {
    /// A server may build its schemas anew for each request, or change them.
    by_content: foldhash::HashMap<Arc<Object>, Compiled>,
    /// Spares hashing a schema that the host keeps. One that is held here cannot change or move.
    by_address: foldhash::HashMap<usize, (Arc<Object>, Compiled)>,
}

impl Validators {
    pub(crate) fn get(&self, schema: &Arc<Object>) -> Compiled {
        let (address, is_kept) = (Arc::as_ptr(schema).addr(), Arc::strong_count(schema) > 1);
        let cache = self.0.read().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, known)) = cache.by_address.get(&address) {
            return known.clone();
        }
        let known = cache.by_content.get(schema).cloned();
        drop(cache);
        let compiled = match known {
            Some(known) if !is_kept => return known,
            Some(known) => known,
            None => compile(schema),
        };
        let mut cache = self.0.write().unwrap_or_else(PoisonError::into_inner);
        if cache.by_address.len() >= MAX_SCHEMAS {
            cache.by_address.clear();
        }
        if cache.by_content.len() >= MAX_SCHEMAS && !cache.by_content.contains_key(schema) {
            cache.by_content.clear();
        }
        cache.by_address.insert(address, (Arc::clone(schema), compiled.clone()));
        cache.by_content.insert(Arc::clone(schema), compiled.clone());
        compiled
    }
}

fn compile(schema: &Object) -> Compiled {
    let (validator, slips) = compile_leniently(schema);
    for slip in slips {
        tracing::warn!(%slip, "a tool's schema has a slip");
    }
    validator.map(Arc::new)
}

/// Says where and how `args` does not fit, without quoting a value.
pub(crate) fn check_args(validator: &Validator, args: &mut Object) -> Result<(), String> {
    // Lent and taken back, to spare a copy.
    let whole = Value::Object(mem::take(args));
    let outcome = validator.validate(&whole).map_err(|error| describe(&error));
    if let Value::Object(fields) = whole {
        *args = fields;
    }
    outcome
}

fn describe(error: &ValidationError<'_>) -> String {
    let place = quote(&format!("args{}", error.instance_path().as_str().replace('/', ".")));
    let how = match error.kind() {
        Kind::AdditionalItems { .. } | Kind::UnevaluatedItems { .. } => "too many items".into(),
        _ => clipped(&error.masked_with("it").to_string()),
    };
    format!("{place} does not fit the tool's input schema: {how}")
}

fn clipped(text: &str) -> String {
    printable(&text.chars().take(MAX_MESSAGE_CHARS).collect::<String>()).into_owned()
}
