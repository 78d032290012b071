//! One spelling for what a limit counts.
//!
//! Stored totals are found by it, so a change to the spelling would reset them. It borrows no
//! wording from messages or the formatter, which are free to change.

use std::collections::{BTreeMap, BTreeSet};

use policy_lang::tree::{
    Anchor, Attribute, Check, Component, Condition, Grouping, HostPattern, Limit, Literal, Number,
    Operator, PathPattern, Piece, Quantifier, Target, Template, Test,
};

pub(crate) struct Identity {
    pub(super) text: String,
    /// In the order of the text, so that reordering them keeps each group.
    pub(super) by: Vec<Grouping>,
}

impl Identity {
    pub(super) fn of(limit: &Limit) -> Self {
        let selector = &limit.selector;
        let mut text = set(selector.actions.iter().map(|pattern| string(&pattern.value)));
        let mut add = |keyword: &str, clause: String| text.extend([" ", keyword, " ", &clause]);
        if !selector.except.is_empty() {
            add("except", set(selector.except.iter().map(|pattern| string(&pattern.value))));
        }
        let mut parts = Vec::new();
        selector.when.iter().for_each(|when| chain(when, true, &mut parts));
        parts.extend(selector.unless.iter().map(not));
        if !parts.is_empty() {
            add("where", set(parts));
        }
        limit.of.iter().for_each(|of| add("of", attribute(&of.value)));
        limit.per.iter().for_each(|per| add("per", format!("{}s", per.as_secs())));
        let by: BTreeMap<_, _> =
            limit.by.iter().map(|by| (grouping(&by.value), by.value.clone())).collect();
        if !by.is_empty() {
            add("by", set(by.keys().cloned()));
        }
        Self { text, by: by.into_values().collect() }
    }
}

/// Order and repeats mean nothing in any of a limit's lists.
fn set(items: impl IntoIterator<Item = String>) -> String {
    format!("[{}]", Vec::from_iter(BTreeSet::from_iter(items)).join(","))
}

pub(super) fn string(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

pub(super) fn number(number: Number) -> String {
    number.to_integer().map_or_else(|| format!("{:e}", number.to_f64()), |whole| whole.to_string())
}

fn attribute(attribute: &Attribute) -> String {
    let keys = attribute.keys.iter().map(|key| format!(".{}", string(key)));
    attribute.root.name().to_owned() + &keys.collect::<String>()
}

fn grouping(by: &Grouping) -> String {
    match by {
        Grouping::Action => "action".to_owned(),
        Grouping::Attribute(by) => attribute(by),
    }
}

/// Gathers the parts of an `and`, or of an `or`, however they are bracketed.
fn chain(whole: &Condition, is_and: bool, parts: &mut Vec<String>) {
    match (whole, is_and) {
        (Condition::And(inner), true) | (Condition::Or(inner), false) => {
            inner.iter().for_each(|part| chain(part, is_and, parts));
        }
        (Condition::Named(named), _) => chain(&named.value, is_and, parts),
        _ => parts.push(condition(whole)),
    }
}

fn not(inner: &Condition) -> String {
    format!("not({})", condition(inner))
}

fn condition(whole: &Condition) -> String {
    let (word, is_and) = match whole {
        Condition::Test(inner) => return test(inner),
        Condition::Not(inner) => return not(inner),
        Condition::Named(named) => return condition(&named.value),
        Condition::And(_) => ("and", true),
        Condition::Or(_) => ("or", false),
    };
    let mut parts = Vec::new();
    chain(whole, is_and, &mut parts);
    word.to_owned() + &set(parts)
}

fn test(test: &Test) -> String {
    let quantifier = match test.quantifier {
        Quantifier::Unanimous => "",
        Quantifier::Any => "any ",
        Quantifier::All => "all ",
    };
    let members = || set(test.target.value.attributes().iter().map(attribute));
    let subject = match &test.target.value {
        Target::One(only) => attribute(only),
        Target::Set(_) => members(),
        Target::Everything => "args.*".to_owned(),
        Target::Count(_) => format!("count{}", members()),
    };
    // By name, so that adding a user to a list does not hand everybody a new allowance.
    let operand = match (&test.binding, &test.spliced, &test.check) {
        (Some(name), ..) => format!("${name}"),
        (_, Some(list), _) => {
            set(list.names.iter().map(|name| format!("${name}")).chain(items(&list.rest)))
        }
        (.., check) if check.list().is_some() => set(items(check)),
        (.., check) => items(check).concat(),
    };
    let operator = test.check.operator().map_or("has", Operator::spelling);
    let not = if test.negated { "not " } else { "" };
    let case = if test.ignores_case { " ignoring case" } else { "" };
    format!("{quantifier}{subject} {not}{operator}({operand}){case}")
}

fn items(check: &Check) -> Vec<String> {
    match check {
        Check::Has | Check::Equals(_) | Check::In(_) => {
            check.literals().iter().map(literal).collect()
        }
        Check::Compare(_, value) => vec![number(*value)],
        Check::Like(patterns) | Check::Runs(patterns) => {
            patterns.iter().map(|pattern| string(pattern)).collect()
        }
        Check::Matches(patterns) => patterns.iter().map(|it| string(it.as_str())).collect(),
        Check::Under(patterns) => patterns.iter().map(path).collect(),
        Check::At(patterns) => patterns.iter().map(host).collect(),
        Check::Relates(_, other) => vec![format!("${}", attribute(other))],
        Check::Templated(it) => it.templates.iter().map(template).chain(items(&it.plain)).collect(),
    }
}

fn template(template: &Template) -> String {
    let pieces = template.0.iter().map(|piece| match piece {
        Piece::Text(text) => string(text),
        Piece::Placeholder(placeholder) => format!("{{{}}}", attribute(placeholder)),
    });
    format!("${}", pieces.collect::<String>())
}

fn literal(value: &Literal) -> String {
    match value {
        Literal::String(text) => string(text),
        Literal::Number(value) => number(*value),
        Literal::Bool(value) => value.to_string(),
    }
}

fn path(pattern: &PathPattern) -> String {
    let start = match pattern.anchor {
        Anchor::Root => "/",
        Anchor::Anywhere => "**/",
        Anchor::Cwd => "./",
        Anchor::Home => "~/",
    };
    let components = pattern.components.iter().map(|component| match component {
        Component::Name(name) => name.as_str(),
        Component::AnyDepth => "**",
    });
    string(&(start.to_owned() + &Vec::from_iter(components).join("/")))
}

fn host(pattern: &HostPattern) -> String {
    match pattern {
        HostPattern::Name(name) => string(name),
        HostPattern::Below(name) => string(&format!("*.{name}")),
        HostPattern::Range(range) => string(&range.to_string()),
    }
}
