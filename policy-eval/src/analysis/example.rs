//! Builds a request that meets a set of demands, as far as it can. The caller checks it.

use policy_lang::Root;
use policy_lang::tree::{self, Attribute, Relation};
use serde_json::{Value, json};

use super::budget::Budget;
use super::counts::{self, Count};
use super::demand::{Demand, EVERYTHING, by_attribute, by_leaf};
use super::fit::Fit;
use super::values::{self, Sample};
use crate::Request;
use crate::catalog::{Kinds, Tool};
use crate::condition::Leaf;

/// The most settings of `cwd`, `home` and `$attribute` operands that are tried.
const MOST_SETTINGS: usize = 64;

type Group<'a> = (&'a Attribute, Vec<Demand<'a>>);
/// An attribute that other tests read, and the values to try for it.
type Supplier = (Attribute, Vec<Value>);

pub(super) fn example(
    action: String,
    demands: &[Demand<'_>],
    counts: &[Count<'_>],
    tool: Option<&Tool>,
    budget: &Budget,
) -> Value {
    let blank = tool.map_or_else(|| json!({ "action": action }), |tool| tool.call.clone());
    let is_open = |it: &Attribute| tool.is_none() || !matches!(it.root, Root::Scope | Root::Tool);
    let mut groups = by_attribute(demands);
    groups.retain(|(attribute, _)| is_open(attribute));
    // A longer path replaces the plain value of a shorter one with an object.
    groups.sort_by_key(|(attribute, _)| attribute.keys.len());
    let mut suppliers = suppliers(&groups, &blank, tool, budget);
    suppliers.retain(|(attribute, _)| is_open(attribute));
    groups.retain(|(attribute, _)| suppliers.iter().all(|(supplier, _)| supplier != *attribute));

    let settings =
        suppliers.iter().fold(1, |all: usize, (_, values)| all.saturating_mul(values.len()));
    let mut first = None;
    for mut setting in 0..settings.min(MOST_SETTINGS) {
        let mut request = blank.clone();
        for (attribute, values) in &suppliers {
            put(
                &mut request,
                attribute,
                values.get(setting % values.len()).cloned().unwrap_or_default(),
            );
            setting /= values.len();
        }
        fill(&mut request, &groups, tool, budget);
        counts::pad(&mut request, counts, tool);
        if let Some(tool) = tool {
            let arguments = slot(&mut request, Root::Args, &EVERYTHING.keys);
            tool.schema.conform(object_in(arguments));
        }
        if settings == 1 || meets(&request, demands) || !budget.spend(demands.len()) {
            return request;
        }
        first.get_or_insert(request);
    }
    first.unwrap_or(blank)
}

fn meets(request: &Value, demands: &[Demand<'_>]) -> bool {
    Request::from_value(request).is_ok_and(|call| demands.iter().all(|it| it.holds(&call)))
}

fn fill(request: &mut Value, groups: &[Group<'_>], tool: Option<&Tool>, budget: &Budget) {
    let paths_above = groups.iter().flat_map(|(it, _)| {
        (0..it.keys.len()).filter_map(|length| Some((it.root, it.keys.get(..length)?)))
    });
    let holders: foldhash::HashSet<_> = paths_above.collect();
    let solve = |group: &Group<'_>| {
        let (attribute, demands) = group;
        let is_holder =
            **attribute != EVERYTHING && holders.contains(&(attribute.root, &*attribute.keys));
        if is_holder && values::may_pass(Leaf::Object, demands) {
            vec![Sample::Object]
        } else {
            leaves(group, request, tool, budget)
        }
    };
    let solved: Vec<_> = groups.iter().map(solve).collect();
    for ((attribute, _), leaves) in groups.iter().zip(&solved) {
        let value = value_of(leaves, attribute.root);
        let shape = tool
            .filter(|_| attribute.root == Root::Args)
            .map(|it| it.schema.shape(&attribute.keys));
        if **attribute == EVERYTHING {
            spare_argument(groups, tool).inspect(|spare| put(request, spare, value));
        } else if value.is_null() && shape.is_some_and(|it| !it.is_single && it.is_required) {
            put(request, attribute, json!([]));
        } else {
            put(request, attribute, value);
        }
    }
    for ((attribute, _), leaves) in groups.iter().zip(&solved) {
        if leaves.contains(&Sample::Broken)
            && let Some((_, parent)) = attribute.keys.split_last()
        {
            let parent = slot(request, attribute.root, parent);
            *parent = json!([0, parent.take()]);
        }
    }
}

/// An argument that may hold any string, and that no demand names.
fn spare_argument(groups: &[Group<'_>], tool: Option<&Tool>) -> Option<Attribute> {
    let listed =
        tool.into_iter().flat_map(Tool::arguments).filter_map(|it| it.0.strip_prefix("args."));
    let mut arguments = listed.chain(["text", "other"]).map(|name| Attribute {
        root: Root::Args,
        keys: name.split('.').map(Into::into).collect(),
    });
    arguments.find(|it| {
        groups.iter().all(|(tested, _)| *tested != it) && Fit::new(it, tool).is_free(Kinds::STRING)
    })
}

/// One leaf if one will do, and with no test unsure if that can be.
fn leaves(
    (attribute, demands): &Group<'_>,
    request: &Value,
    tool: Option<&Tool>,
    budget: &Budget,
) -> Vec<Sample> {
    let Ok(call) = Request::from_value(request) else { return Vec::new() };
    let fit = Fit::new(attribute, tool);
    let find = |demands: &[Demand<'_>]| values::find(&fit, demands, &call, budget);
    let sure: Vec<_> = demands.iter().map(|demand| demand.sure()).collect();
    // A broken leaf breaks its siblings too, so several leaves are better.
    if let Some(only) = find(&sure).or_else(|| find(demands)).filter(|it| *it != Sample::Broken) {
        return vec![only];
    }
    let mut leaves: Vec<_> = by_leaf(demands).filter_map(|leaf| find(&leaf)).collect();
    leaves.dedup();
    leaves
}

fn value_of(leaves: &[Sample], root: Root) -> Value {
    let mut values: Vec<_> = leaves.iter().map(|leaf| leaf.to_json(root)).collect();
    if values.len() > 1 || (root == Root::Roles && values.iter().any(Value::is_string)) {
        values.into()
    } else {
        values.pop().unwrap_or_default()
    }
}

/// Null is left out, as it means the same as missing.
pub(super) fn put(request: &mut Value, attribute: &Attribute, value: Value) {
    if !value.is_null() {
        *slot(request, attribute.root, &attribute.keys) = value;
    }
}

pub(super) fn slot<'v>(
    request: &'v mut Value,
    root: Root,
    keys: &[impl AsRef<str>],
) -> &'v mut Value {
    let path = std::iter::once(root.name()).chain(keys.iter().map(AsRef::as_ref));
    path.fold(request, |value, key| match object_in(value) {
        Value::Object(fields) => fields.entry(key).or_insert(Value::Null),
        other => other,
    })
}

/// A list keeps its other items, which are leaves that a shorter path needs.
fn object_in(value: &mut Value) -> &mut Value {
    if !value.is_object() && value.as_array().is_none_or(Vec::is_empty) {
        *value = json!({});
    }
    match value {
        Value::Array(items) => {
            let object = items.iter().position(Value::is_object).map(|at| items.remove(at));
            items.push_mut(object.unwrap_or_else(|| json!({})))
        }
        object => object,
    }
}

fn suppliers(
    groups: &[Group<'_>],
    blank: &Value,
    tool: Option<&Tool>,
    budget: &Budget,
) -> Vec<Supplier> {
    let mut suppliers: Vec<Supplier> = Vec::new();
    let mut offer = |attribute: &Attribute, values: Vec<Value>| match suppliers
        .iter_mut()
        .find(|(known, _)| known == attribute)
    {
        Some((_, known)) => values.into_iter().for_each(|value| add(known, value)),
        None => suppliers.push((attribute.clone(), values)),
    };
    let own_value = |(attribute, demands): &Group<'_>| {
        let is_plain = |it: &&Demand<'_>| it.written.operands().is_empty();
        let plain = demands.iter().filter(is_plain).copied().collect();
        value_of(&leaves(&(attribute, plain), blank, tool, budget), attribute.root)
    };
    for group in groups {
        let mut left = None;
        for demand in &group.1 {
            for root in demand.written.starts() {
                offer(
                    &Attribute { root, keys: Vec::new() },
                    vec![directory_for(root), Value::Null],
                );
            }
            for other in demand.written.operands() {
                let relation = match demand.written {
                    tree::Check::Relates(relation, _) => *relation,
                    _ => Relation::Equals,
                };
                let left = left.get_or_insert_with(|| own_value(group));
                offer(other, operands(relation, other.root, left));
            }
        }
    }
    for (attribute, values) in &mut suppliers {
        if let Some(group) = groups.iter().find(|(tested, _)| *tested == attribute) {
            values.insert(0, own_value(group));
        }
    }
    suppliers
}

fn add(values: &mut Vec<Value>, value: Value) {
    if !values.contains(&value) {
        values.push(value);
    }
}

fn directory_for(root: Root) -> Value {
    json!(if root == Root::Home { "/home/user" } else { "/project" })
}

/// Values that make a test against `left` come out each way.
fn operands(relation: Relation, root: Root, left: &Value) -> Vec<Value> {
    let usual = match relation {
        Relation::Compare(_) => json!(0),
        Relation::Under => directory_for(root),
        _ if matches!(root, Root::Cwd | Root::Home) => directory_for(root),
        Relation::Equals | Relation::In => json!(format!("some-{}", root.name())),
    };
    let mut values = vec![usual];
    add(&mut values, left.clone());
    match left {
        Value::Number(number) => {
            let number = number.as_f64().unwrap_or_default();
            values.extend([json!(number + 1.0), json!(number - 1.0)]);
        }
        Value::Bool(value) => values.push(json!(!value)),
        _ => {}
    }
    add(&mut values, Value::Null);
    match relation {
        Relation::Compare(_) => values.extend([json!(1_000_000_000), json!(-1_000_000_000)]),
        Relation::In => values.push(json!([])),
        // A `$` in `cwd` leaves `under $cwd` unsure, but not `under "."`.
        Relation::Under => values.extend([json!([]), json!("/project$")]),
        Relation::Equals => {}
    }
    values
}
