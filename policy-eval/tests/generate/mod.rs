//! Strategies for policy text and requests, over a universe so small that they often meet.

mod additions;
mod condition;
mod overlapping;
mod policy;
mod request;
mod universe;

pub(crate) use additions::{crowded_with_additions, varied_with_additions, with_provisos};
pub(crate) use overlapping::{exact, mutated, overlapping};
pub(crate) use policy::{crowded, varied};
pub(crate) use request::{crowded_request, request};

use proptest::prelude::*;
use proptest::sample::select;

type Text = BoxedStrategy<String>;

fn one_of(choices: &'static [&'static str]) -> Text {
    select(choices).prop_map(str::to_owned).boxed()
}

/// `text`, with this probability, or else nothing.
fn sometimes(probability: f64, text: impl Strategy<Value = String> + 'static) -> Text {
    prop::option::weighted(probability, text).prop_map(Option::unwrap_or_default).boxed()
}

fn prefixed(prefix: &'static str, text: impl Strategy<Value = String> + 'static) -> Text {
    text.prop_map(move |text| format!("{prefix}{text}")).boxed()
}

fn joined(part: Text, count: std::ops::Range<usize>, separator: &'static str) -> Text {
    prop::collection::vec(part, count).prop_map(move |parts| parts.join(separator)).boxed()
}

fn concat(parts: Vec<Text>) -> Text {
    parts.prop_map(|parts| parts.concat()).boxed()
}
