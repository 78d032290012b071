//! Arguments that arrive as JSON text, which is what the host will forward.

use policy_eval::JsonRequest;
use serde_json::Value;

use crate::{Object, call::digits::Digits, quote::quote};

/// Past this many values, the tree is built only for a call that may run.
const FEW_VALUES: usize = 10_000;
/// In a tree, each takes some 600 bytes.
const MAX_OBJECTS: usize = 600_000;
/// With some of its features, `serde_json` reads an object with such a key as another value.
const RESERVED_KEYS: &str = "$serde_json::private::";

pub(crate) const NOT_AN_OBJECT: &str = "its arguments are not an object";

/// An object that is held flat, at 20 bytes a value.
pub(crate) struct ArgsText(pub(crate) JsonRequest);

impl ArgsText {
    /// The error is a clause for the model, and quotes no value.
    pub(crate) fn parse(json: &str) -> Result<Self, String> {
        let json = if json.trim_matches([' ', '\t', '\n', '\r']) == "null" { "{}" } else { json };
        let flat = JsonRequest::parse_args(json).map_err(|error| error.to_string())?;
        if !flat.is_object_at(0) {
            return Err(NOT_AN_OBJECT.into());
        }
        if flat.all_members().filter(|(_, at)| flat.is_object_at(*at)).count() > MAX_OBJECTS {
            return Err(format!("its arguments hold more than {MAX_OBJECTS} objects"));
        }
        if let Some((key, _)) = flat.all_members().find(|(key, _)| key.starts_with(RESERVED_KEYS)) {
            return Err(format!("the key {} is reserved", quote(key)));
        }
        Ok(Self(flat))
    }

    pub(crate) fn is_large(&self) -> bool {
        self.0.all_members().len() > FEW_VALUES
    }

    /// The first top-level arguments that are neither lists nor objects.
    pub(crate) fn scalars(&self) -> Object {
        let flat = &self.0;
        let scalar = |at| match flat.digits_at(at) {
            Some(digits) => digits.parse().ok().map(Value::Number),
            None => (!flat.is_object_at(at) && !flat.is_list_at(at)).then(|| flat.json_at(at)),
        };
        let scalars = flat.members(0).filter_map(|(key, at)| Some((key.to_owned(), scalar(at)?)));
        scalars.take(FEW_VALUES).collect()
    }

    /// All of the arguments, and their digits if the tree does not keep them.
    pub(crate) fn tree(&self) -> Result<(Object, Option<Digits>), String> {
        let mut args: Object =
            serde_json::from_str(self.0.source()).map_err(|_| "its arguments could not be read")?;
        let digits = Digits::of(&self.0);
        if digits.is_some() {
            // The digits go by the order of the keys, whichever map `serde_json` was built with.
            args.sort_keys();
            args.values_mut().for_each(Value::sort_all_objects);
        }
        Ok((args, digits))
    }
}
