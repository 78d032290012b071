//! Compiles a schema so that a slip in it costs only the check that it was part of.

use jsonschema::Validator;
use serde_json::{Map, Value};

use super::{compile::compile, outline::Outline, repair::repair};
use crate::{Object, call::bounds};

/// A clause for each slip in `schema`, and for each reference under which objects are refused.
pub fn schema_slips(schema: &Map<String, Value>) -> Vec<String> {
    let (validator, slips) = compile_leniently(schema);
    if validator.is_none() || !slips.is_empty() {
        return slips;
    }
    Outline::of(&schema.clone().into(), true).map(|outline| outline.slips).unwrap_or_default()
}

/// The validator, unless the schema is past repair, and a clause for each slip.
pub(crate) fn compile_leniently(schema: &Object) -> (Option<Validator>, Vec<String>) {
    let unusable = |why| format!("the schema {why}, so the tool is refused while it is validated");
    if bounds::check(schema).is_err() {
        return (None, vec![unusable("is too large or too deep to compile")]);
    }
    let schema = Value::Object(schema.clone());
    if let Some(validator) = compile(&schema) {
        return (Some(validator), Vec::new());
    }
    let Some(outline) = Outline::of(&schema, false) else {
        return (None, vec![unusable("does not compile and is too large to repair")]);
    };
    let (validator, mut slips) = (compile(&repair(&outline)), outline.slips);
    if validator.is_none() {
        slips.push(unusable("does not compile even without its slips"));
    } else if slips.is_empty() {
        slips.push("the schema is not valid as a whole, so it is read keyword by keyword".into());
    }
    (validator, slips)
}
