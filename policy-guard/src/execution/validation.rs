//! Validates values against JSON Schemas, each compiled once.

use std::{
    mem,
    sync::{Arc, PoisonError, RwLock},
};

use jsonschema::{PatternOptions, ValidationError, Validator, error::ValidationErrorKind as Kind};
use policy_eval::printable;
use serde_json::Value;

use crate::{Object, bounds, refusal::quote};

/// Past this many, the cache starts again.
const MAX_SCHEMAS: usize = 1_024;
const MAX_BACKTRACKING_STEPS: usize = 100_000;
const MAX_MESSAGE_CHARS: usize = 300;

/// `None` for a schema that does not compile.
type Compiled = Option<Arc<Validator>>;

/// Keyed by content: a server may build its schemas anew for each request, or change them.
#[derive(Default)]
pub(crate) struct Validators(RwLock<foldhash::HashMap<Arc<Object>, Compiled>>);

impl Validators {
    pub(super) fn get(&self, schema: &Arc<Object>) -> Compiled {
        if let Some(known) = self.0.read().unwrap_or_else(PoisonError::into_inner).get(schema) {
            return known.clone();
        }
        let compiled = compile(schema);
        let mut cache = self.0.write().unwrap_or_else(PoisonError::into_inner);
        if cache.len() >= MAX_SCHEMAS {
            cache.clear();
        }
        cache.insert(Arc::clone(schema), compiled.clone());
        compiled
    }
}

/// Only a schema with a pattern that needs look-around or a back-reference gets to backtrack.
fn compile(schema: &Object) -> Compiled {
    bounds::check(schema).ok()?;
    let schema = Value::Object(schema.clone());
    let options = || jsonschema::options().offline().should_validate_formats(false);
    let backtracking = PatternOptions::fancy_regex().backtrack_limit(MAX_BACKTRACKING_STEPS);
    let compiled = (options().with_pattern_options(PatternOptions::regex()).build(&schema))
        .or_else(|_| options().with_pattern_options(backtracking).build(&schema));
    let log = |error: &ValidationError<'_>| {
        tracing::warn!(error = %clipped(&error.to_string()), "a schema does not compile");
    };
    compiled.inspect_err(log).ok().map(Arc::new)
}

/// Says where and how `args` does not fit, without quoting a value.
pub(super) fn check_args(validator: &Validator, args: &mut Object) -> Result<(), String> {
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
