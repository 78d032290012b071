//! The words of one tool, weighted by where they stand.

use std::collections::{HashMap, HashSet};

use mcp_calls::Object;
use serde_json::Value;

use super::{english, words};
use crate::protocol::tool::Tool;

/// With [`MAX_FIELD_WORDS`] and [`MAX_SCHEMAS`], bounds the work and the memory for one tool.
const MAX_TEXT_CHARS: usize = 4_000;
const MAX_FIELD_WORDS: usize = 400;
const MAX_SCHEMAS: usize = 200;

/// BM25's `b`: how much a long field dilutes its words.
const LENGTH_EFFECT: f64 = 0.4;

pub(super) struct Document {
    /// By stem: BM25F's sum over the fields.
    pub(super) frequencies: HashMap<String, f64>,
    /// As they are spelt.
    pub(super) words: HashSet<String>,
    pub(super) name_words: Vec<NameWord>,
}

pub(super) struct NameWord {
    pub(super) stem: String,
    pub(super) is_plural: bool,
}

#[derive(Default)]
struct Field(Vec<String>);

#[derive(Default)]
struct Arguments {
    names: Field,
    choices: Field,
    descriptions: Field,
}

impl Document {
    pub(super) fn new(action: &str, called: &str, tool: &Tool) -> Self {
        let own_name = called.split_once("__").map_or(called, |(_, own)| own);
        let (server, own_action) = action.split_once('.').unwrap_or(("", action));
        let (server, name) = (Field::of_name(server), Field::of_name(own_name));
        let alias = Field::of_name(if own_action == own_name { "" } else { own_action });

        let hinted_title = tool.hinted_title.as_deref();
        let title = Field::of_prose(tool.title.as_deref().or(hinted_title).unwrap_or_default());
        let description = words::clip(tool.description.as_deref().unwrap_or(""), MAX_TEXT_CHARS);
        let (summary, rest) = first_sentence(description);
        let listed = tool.meta.get("gavel/capabilities").parse();
        let mut capabilities = Field::default();
        strings(listed.as_ref()).for_each(|capability| capabilities.add_name(capability));
        let arguments = Arguments::of(&tool.input_schema);

        let name_words = name.name_words(&server);
        let mut document = Self { frequencies: HashMap::new(), words: HashSet::new(), name_words };
        // Usual lengths stand in for BM25's averages, which a hidden tool would shift.
        for (field, weight, usual_length) in [
            (name, 3.0, 3.0),
            (alias, 2.0, 3.0),
            (capabilities, 2.5, 4.0),
            (server, 1.5, 1.0),
            (title, 1.0, 4.0),
            (Field::of_prose(summary), 1.5, 8.0),
            (Field::of_prose(rest), 0.7, 30.0),
            (arguments.choices, 0.9, 15.0),
            (arguments.names, 0.5, 8.0),
            (arguments.descriptions, 0.25, 40.0),
        ] {
            document.add(field, weight, usual_length);
        }
        document
    }

    fn add(&mut self, Field(field): Field, weight: f64, usual_length: f64) {
        let length = 1.0 + LENGTH_EFFECT * (field.len() as f64 / usual_length - 1.0);
        let mut counts = HashMap::<_, f64>::new();
        for word in field {
            for long in english::spelt_out(&word) {
                *counts.entry(words::stem(long)).or_default() += 1.0;
            }
            self.words.insert(word);
        }
        for (stem, count) in counts {
            // Repeating a word must not buy a tool the first place.
            *self.frequencies.entry(stem).or_default() += weight * count.min(4.0).sqrt() / length;
        }
    }
}

impl Field {
    fn of_name(name: &str) -> Self {
        let mut field = Self::default();
        field.add_name(name);
        if field.0.is_empty() {
            // A name of stop words alone is still a name.
            field.0.extend(words::of_prose(name).take(MAX_FIELD_WORDS));
        }
        field
    }

    fn of_prose(text: &str) -> Self {
        let mut field = Self::default();
        field.add_prose(text);
        field
    }

    fn add_name(&mut self, name: &str) {
        self.add(words::of_name(words::clip(name, MAX_TEXT_CHARS)).into_iter());
    }

    fn add_prose(&mut self, text: &str) {
        self.add(words::of_prose(words::clip(text, MAX_TEXT_CHARS)));
    }

    fn add(&mut self, words: impl Iterator<Item = String>) {
        let room = MAX_FIELD_WORDS.saturating_sub(self.0.len());
        self.0.extend(words.filter(|word| !english::is_stop_word(word)).take(room));
    }

    /// Without the server's name, which some servers repeat in each of their tools'.
    fn name_words(&self, server: &Self) -> Vec<NameWord> {
        let mut named = Vec::new();
        for word in self.0.iter().filter(|word| !server.0.contains(word)) {
            let is_plural = words::is_plural(word);
            let stems = english::spelt_out(word).map(words::stem);
            named.extend(stems.map(|stem| NameWord { stem, is_plural }));
        }
        named
    }
}

impl Arguments {
    /// Breadth first, so that the bound cuts off the deepest.
    fn of(schema: &Object) -> Self {
        let (mut arguments, mut schemas) = (Self::default(), vec![schema]);
        for next in 0..MAX_SCHEMAS {
            let Some(&schema) = schemas.get(next) else { break };
            let members = |key| schema.get(key).and_then(Value::as_object).into_iter().flatten();
            let variants = |key| schema.get(key).and_then(Value::as_array).into_iter().flatten();
            let names = members("properties").take(MAX_SCHEMAS);
            names.for_each(|(name, _)| arguments.names.add_name(name));
            let only = schema.get("const").and_then(Value::as_str);
            strings(schema.get("enum")).chain(only).for_each(|it| arguments.choices.add_name(it));
            if let Some(description) = schema.get("description").and_then(Value::as_str) {
                arguments.descriptions.add_prose(description);
            }
            let inner = ["properties", "$defs", "definitions"].into_iter().flat_map(members);
            let inner = inner.map(|(_, inner)| inner).chain(schema.get("items"));
            let inner = inner.chain(["anyOf", "oneOf", "allOf"].into_iter().flat_map(variants));
            schemas.extend(inner.filter_map(Value::as_object).take(MAX_SCHEMAS - schemas.len()));
        }
        arguments
    }
}

fn strings(list: Option<&Value>) -> impl Iterator<Item = &str> {
    let items = list.and_then(Value::as_array).into_iter().flatten();
    items.take(MAX_FIELD_WORDS).filter_map(Value::as_str)
}

pub(super) fn first_sentence(text: &str) -> (&str, &str) {
    let text = text.trim_start();
    let end = [". ", "\n"].into_iter().filter_map(|mark| text.find(mark)).min();
    end.and_then(|end| text.split_at_checked(end)).unwrap_or((text, ""))
}
