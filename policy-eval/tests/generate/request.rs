//! Requests, from tidy ones that a rule can be sure of to ones with nothing right.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::strategy::Union;
use serde_json::{Value, json};

use super::universe::*;
use super::{Text, concat, joined, one_of};

type Json = BoxedStrategy<Value>;

pub(crate) fn request() -> Json {
    requests_for(ACTIONS)
}

/// A request for an action that the crowded policies speak of.
pub(crate) fn crowded_request() -> Json {
    requests_for(CROWDED_ACTIONS)
}

fn requests_for(actions: &'static [&'static str]) -> Json {
    Union::new([1, 8, 30].map(|roughness| rough_request(actions, roughness))).boxed()
}

/// `roughness` weighs the odd choices against 30 for the usual one.
fn rough_request(actions: &'static [&'static str], roughness: u32) -> Json {
    let mix = |usual: Json, odd: Json| prop_oneof![30 => usual, roughness => odd].boxed();
    let scalar = |kind| mix(usual(kind), odd(kind));
    let shaped = |value: Json| mix(value.clone(), misshapen(value));
    let any_scalar = Union::new(KINDS.iter().map(|&kind| scalar(kind))).boxed();
    let directory = mix(strings(one_of(DIRECTORIES)), strings(one_of(ODD_DIRECTORIES)));
    let member =
        prop_oneof![3 => usual(Kind::Word), 2 => usual(Kind::Number), 1 => usual(Kind::Flag)];

    let mut attributes = vec![
        (MIXED, any_scalar),
        ("tenant", usual(Kind::Word)),
        ("cwd", directory.clone()),
        ("home", directory.clone()),
        ("context.folders", lists(shaped(directory))),
        ("context.set", lists(shaped(member.boxed()))),
    ];
    attributes.extend(ATTRIBUTES.iter().map(|&(name, kind)| match name {
        "roles" => (name, lists(scalar(kind))),
        _ => (name, scalar(kind)),
    }));
    let mut fields = vec![("action", strings(one_of(actions)))];
    for (name, value) in attributes {
        fields.push((name, shaped(value)));
    }
    let (names, values): (Vec<_>, Vec<_>) = fields.into_iter().unzip();

    // These replace an object that an attribute's path goes through.
    let holder = |key: &'static str, kind| {
        shaped(scalar(kind)).prop_map(move |value| json!({ key: value })).boxed()
    };
    let replacement = prop_oneof![
        3 => (Just("args.files"), misshapen(holder("path", Kind::Path))),
        2 => (Just("args.options"), misshapen(holder("force", Kind::Flag))),
        2 => (Just("claims.org"), misshapen(holder("team", Kind::Word))),
        1 => (prop::sample::select(&["args", "context", "tool"]), Just(Value::Null)),
        3 => (Just("cwd"), Just(Value::Null)),
    ];
    let replacement = prop::option::weighted(0.25 + f64::from(roughness) / 60.0, replacement);

    (values, replacement, any::<bool>())
        .prop_map(move |(values, replacement, keep_nulls)| {
            let mut request = json!({});
            for (name, value) in names.iter().copied().zip(values).chain(replacement) {
                set(&mut request, name, value, keep_nulls);
            }
            request
        })
        .boxed()
}

fn set(object: &mut Value, attribute: &str, value: Value, keep_null: bool) {
    let key = attribute.trim_matches('"');
    match attribute.split_once('.') {
        Some((first, rest)) => set(&mut object[first], rest, value, keep_null),
        None if keep_null || !value.is_null() => object[key] = value,
        None => drop(object.as_object_mut().map(|fields| fields.remove(key))),
    }
}

fn usual(kind: Kind) -> Json {
    match kind {
        Kind::Word => strings(one_of(WORDS)),
        Kind::Number => one_of(NUMBERS).prop_map(|text| text.parse().unwrap()).boxed(),
        Kind::Flag => any::<bool>().prop_map(Value::from).boxed(),
        Kind::Prose => strings(joined(one_of(PROSE), 0..4, "")),
        Kind::Path => strings(path(one_of(PATH_NAMES))),
        Kind::Host => strings(concat(vec![one_of(&["https://", "ana@", ""]), one_of(HOSTS)])),
    }
}

/// A value of the right type that is hard to read.
fn odd(kind: Kind) -> Json {
    match kind {
        Kind::Path => {
            let name = prop_oneof![one_of(PATH_NAMES), one_of(ODD_PATH_NAMES)].boxed();
            strings(prop_oneof![3 => path(name), 1 => one_of(ODD_PATHS)].boxed())
        }
        Kind::Host => {
            let host = prop_oneof![one_of(HOSTS), one_of(ODD_HOSTS)].boxed();
            let start = prop_oneof![one_of(&["https://", ""]), one_of(ODD_HOST_STARTS)].boxed();
            strings(concat(vec![start, host, one_of(ODD_HOST_ENDS)]))
        }
        _ => usual(kind),
    }
}

/// Nothing, another type, or lists that hold `value` among such things.
fn misshapen(value: Json) -> Json {
    let wrong = vec![json!("1"), json!("true"), json!(1), json!(true), json!({}), json!({"x": 1})];
    let wrong = prop_oneof![Just(Value::Null), prop::sample::select(wrong)].boxed();
    let item = prop_oneof![6 => value.clone(), 2 => wrong.clone(), 1 => lists(value.clone())];
    prop_oneof![3 => wrong, 2 => lists(value), 2 => lists(item.boxed())].boxed()
}

fn path(name: Text) -> Text {
    concat(vec![one_of(PATH_STARTS), joined(name, 1..5, "/")])
}

fn strings(text: Text) -> Json {
    text.prop_map(Value::from).boxed()
}

fn lists(item: Json) -> Json {
    vec(item, 0..4).prop_map(Value::from).boxed()
}
