//! Follows a walk through arguments in their schema, to tell declared keys from data.

use std::cell::OnceCell;

use serde_json::Value;

use super::applicable::Applicable;
use crate::Object;

/// An object or array in the arguments. The schema is only read once a key is asked about.
pub(crate) struct Place<'p, 's> {
    root: Option<&'s Object>,
    parent: Option<(&'p Place<'p, 's>, Step<'p>)>,
    fields: Option<&'p Object>,
    applicable: OnceCell<Option<Applicable<'s>>>,
}

#[derive(Clone, Copy)]
pub(crate) enum Step<'p> {
    Key(&'p str),
    Item(usize),
}

impl<'p, 's> Place<'p, 's> {
    pub(crate) fn top(root: Option<&'s Object>, args: &'p Object) -> Self {
        Self { root, parent: None, fields: Some(args), applicable: OnceCell::new() }
    }

    pub(crate) fn below(&'p self, step: Step<'p>, value: &'p Value) -> Self {
        let (parent, fields) = (Some((self, step)), value.as_object());
        Self { root: self.root, parent, fields, applicable: OnceCell::new() }
    }

    /// Whether the schema spells `key` out. One that only matches a pattern can be data.
    pub(crate) fn names(&self, key: &str) -> bool {
        self.applicable().is_some_and(|applicable| {
            applicable.values("properties").any(|properties| properties.get(key).is_some())
                || applicable.requires(key)
        })
    }

    fn applicable(&self) -> Option<&Applicable<'s>> {
        let find = || {
            let root = self.root?;
            let schemas = match self.parent {
                None => vec![root],
                Some((parent, step)) => {
                    let inner = schemas_at(parent.applicable()?, step);
                    inner.into_iter().filter_map(Value::as_object).collect()
                }
            };
            Applicable::find(root, &schemas, self.fields).ok()
        };
        self.applicable.get_or_init(find).as_ref()
    }
}

fn schemas_at<'s>(outer: &Applicable<'s>, step: Step<'_>) -> Vec<&'s Value> {
    let key = match step {
        Step::Item(index) => return outer.for_item(index),
        Step::Key(key) => key,
    };
    let mut schemas: Vec<_> = outer.values("properties").filter_map(|it| it.get(key)).collect();
    if schemas.is_empty() {
        schemas.extend(outer.entries("patternProperties").map(|(_, schema)| schema));
        schemas.extend(outer.values("additionalProperties"));
        schemas.extend(outer.values("unevaluatedProperties"));
    }
    schemas
}
