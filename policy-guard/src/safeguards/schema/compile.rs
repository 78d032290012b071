//! Compiles a schema as it is written, with nothing fetched.

use jsonschema::{PatternOptions, Validator};
use serde_json::Value;

const MAX_BACKTRACKING_STEPS: usize = 100_000;

/// Only a schema with a pattern that needs look-around or a back-reference gets to backtrack.
pub(super) fn compile(schema: &Value) -> Option<Validator> {
    let options = || jsonschema::options().offline().should_validate_formats(false);
    let backtracking = PatternOptions::fancy_regex().backtrack_limit(MAX_BACKTRACKING_STEPS);
    (options().with_pattern_options(PatternOptions::regex()).build(schema))
        .or_else(|_| options().with_pattern_options(backtracking).build(schema))
        .ok()
}
