//! The language read as plainly as possible: every rule, in order, with no index or fast path.
//!
//! It shares only the syntax tree with the evaluator, and nothing with the other test modules.

mod condition;
mod host;
mod lookup;
mod path;
mod template;
mod truth;
mod wildcard;

use std::collections::BTreeSet;

use policy_lang::Verdict;
use policy_lang::tree::{Document, Proviso, Selector, Spanned, StatementKind};
use serde_json::Value;

pub(crate) use truth::Truth;

/// A statement's layer, from 0, and line, from 1.
pub(crate) type Place = (usize, u32);

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Ruling {
    pub(crate) verdict: Verdict,
    /// `None` when no statement decided.
    pub(crate) by: Option<Place>,
    pub(crate) unsure: bool,
}

#[derive(Debug)]
pub(crate) struct Outcome {
    pub(crate) ruling: Ruling,
    /// The layer that gave the ruling.
    pub(crate) layer: usize,
    pub(crate) channels: BTreeSet<String>,
    /// The limits that apply.
    pub(crate) limits: Vec<Place>,
    /// Each rule and limit that covers the action, its truth, and whether it fired.
    pub(crate) covering: Vec<(Place, Truth, bool)>,
    /// Each rule that is unsure, whether it has no `if`, and which of its tests make it so.
    pub(crate) unsure: Vec<(Place, bool, Vec<bool>)>,
}

const NOTHING_DECIDED: Ruling = Ruling { verdict: Verdict::Deny, by: None, unsure: false };

pub(crate) fn interpret(layers: &[Document], request: &Value) -> Outcome {
    let mut outcome = Outcome {
        ruling: NOTHING_DECIDED,
        layer: 0,
        channels: BTreeSet::new(),
        limits: Vec::new(),
        covering: Vec::new(),
        unsure: Vec::new(),
    };
    let rulings: Vec<Ruling> = (0..)
        .zip(layers)
        .map(|(layer, document)| decide_layer(layer, document, request, &mut outcome))
        .collect();
    outcome.ruling = first_strictest(rulings.clone()).unwrap_or(NOTHING_DECIDED);
    outcome.layer = rulings.iter().position(|it| *it == outcome.ruling).unwrap_or(0);
    if outcome.ruling.verdict != Verdict::Ask {
        outcome.channels.clear();
    }
    outcome
}

/// Whether the layer might allow or ask some call of this action by this caller.
pub(crate) fn could_run(document: &Document, request: &Value) -> bool {
    let action = request.get("action").and_then(Value::as_str).unwrap_or("");
    let mut granted = default_for(0, document, action).verdict != Verdict::Deny;
    for statement in &document.statements {
        let StatementKind::Rule(rule) = &statement.kind else { continue };
        if !covers(&rule.selector, action) {
            continue;
        }
        let reach = |condition| condition::reach(condition, request);
        let when = rule.selector.when.as_ref().map_or((Truth::True, Truth::True), reach);
        let unless = rule.selector.unless.as_ref().map_or((Truth::False, Truth::False), reach);
        match rule.verdict {
            Verdict::Deny => match (Truth::all([when.0, !unless.1]), rule.proviso) {
                (Truth::True, _) | (Truth::Unsure, None) => return false,
                _ => {}
            },
            _ if rule.proviso.is_some() => {}
            _ => granted |= Truth::all([when.1, !unless.0]) == Truth::True,
        }
    }
    granted
}

fn decide_layer(layer: usize, document: &Document, request: &Value, seen: &mut Outcome) -> Ruling {
    let action = request.get("action").and_then(Value::as_str).unwrap_or("");
    let mut fired = Vec::new();
    let (mut some_rule_is_true, mut some_ask_narrows) = (false, false);
    for statement in &document.statements {
        let place = (layer, statement.line);
        match &statement.kind {
            StatementKind::Rule(rule) if covers(&rule.selector, action) => {
                let truth = truth_of(&rule.selector, request);
                let unsure = truth == Truth::Unsure;
                let fires = truth == Truth::True || (unsure && rule.verdict != Verdict::Allow);
                let narrows = rule.proviso == Some(Proviso::Allowed);
                let verdict =
                    if unsure && rule.proviso.is_some() { Verdict::Ask } else { rule.verdict };
                some_rule_is_true |= truth == Truth::True && !narrows;
                some_ask_narrows |= fires && narrows;
                seen.covering.push((place, truth, fires));
                if unsure {
                    let parts = rule.selector.when.iter().chain(&rule.selector.unless);
                    let tests = parts.flat_map(|part| condition::unsure_tests(part, request));
                    seen.unsure.push((place, rule.proviso.is_none(), tests.collect()));
                }
                if fires {
                    fired.push(Ruling { verdict, by: Some(place), unsure });
                }
                if fires && verdict == Verdict::Ask {
                    let channel = rule.via.as_ref().map_or("default", |via| &via.value);
                    seen.channels.insert(channel.to_owned());
                }
            }
            StatementKind::Limit(limit) if covers(&limit.selector, action) => {
                let truth = truth_of(&limit.selector, request);
                seen.covering.push((place, truth, truth != Truth::False));
                if truth != Truth::False {
                    seen.limits.push(place);
                }
            }
            _ => {}
        }
    }
    let default = default_for(layer, document, action);
    if some_ask_narrows && !some_rule_is_true && default.verdict == Verdict::Ask {
        seen.channels.insert("default".to_owned());
    }
    match first_strictest(fired) {
        Some(rule) if some_rule_is_true || rule.verdict >= default.verdict => rule,
        _ => {
            if default.verdict == Verdict::Ask {
                seen.channels.insert("default".to_owned());
            }
            default
        }
    }
}

fn default_for(layer: usize, document: &Document, action: &str) -> Ruling {
    let mut specific = Vec::new();
    let mut plain = None;
    for statement in &document.statements {
        if let StatementKind::Default(default) = &statement.kind {
            let by = Some((layer, statement.line));
            let ruling = Ruling { verdict: default.verdict, by, unsure: false };
            if default.actions.is_empty() {
                plain = Some(ruling);
            } else if any_matches(&default.actions, action) {
                specific.push(ruling);
            }
        }
    }
    first_strictest(specific).or(plain).unwrap_or(NOTHING_DECIDED)
}

fn first_strictest(rulings: Vec<Ruling>) -> Option<Ruling> {
    let strictest = rulings.iter().map(|ruling| ruling.verdict).max()?;
    rulings.into_iter().find(|ruling| ruling.verdict == strictest)
}

fn covers(selector: &Selector, action: &str) -> bool {
    any_matches(&selector.actions, action) && !any_matches(&selector.except, action)
}

fn any_matches(patterns: &[Spanned<impl AsRef<str>>], action: &str) -> bool {
    patterns.iter().any(|pattern| wildcard::matches(pattern.value.as_ref(), action))
}

fn truth_of(selector: &Selector, request: &Value) -> Truth {
    let truth = |condition| condition::truth(condition, request);
    let when = selector.when.as_ref().map_or(Truth::True, truth);
    let unless = selector.unless.as_ref().map_or(Truth::False, truth);
    Truth::all([when, !unless])
}
