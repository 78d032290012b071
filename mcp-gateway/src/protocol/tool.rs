//! A tool's definition: its text for the client, and the parts that gavel goes by.

use std::{collections::HashMap, sync::Arc};

use mcp_calls::{Definition, Object};
use policy_eval::quote;
use policy_guard::Hints;
use serde_json::Value;

use crate::json::Json;

pub(crate) const HINTS: [&str; 4] =
    ["readOnlyHint", "destructiveHint", "idempotentHint", "openWorldHint"];

/// Besides `ui.resourceUri`, the keys in `_meta` that name the resource with a tool's interface.
pub(crate) const UI_KEYS: [&str; 2] = ["ui/resourceUri", "openai/outputTemplate"];

/// Keeps one server's list from taking gigabytes once its schemas are parsed.
const MAX_OBJECTS: usize = 200_000;

/// A tool whose definition is sound.
pub struct Tool {
    /// Its server's name for it.
    pub name: String,
    /// The schema of its arguments.
    pub input_schema: Arc<Object>,
    /// The schema of its results.
    pub output_schema: Option<Arc<Object>>,
    pub(crate) title: Option<String>,
    pub(crate) description: Option<String>,
    /// The title among its annotations.
    pub(crate) hinted_title: Option<String>,
    /// In the order of [`HINTS`].
    pub(crate) given_hints: [Option<bool>; 4],
    pub(crate) meta: Json,
    /// The `ui://` resources that it names.
    pub(crate) ui: Vec<String>,
    pub(crate) json: Json,
}

impl Tool {
    /// The error is a clause. A client may refuse a whole list over any of them.
    fn read(json: Json) -> Result<Self, String> {
        let keys =
            ["name", "title", "description", "inputSchema", "outputSchema", "annotations", "_meta"];
        if !json.is_object() {
            return Err("it is no object".into());
        }
        let [name, title, description, input, output, annotations, meta] =
            json.repaired().get_all(keys);
        let name = name.string().ok_or("it has no `name`")?;
        let input_schema = optional(&input, "inputSchema")?.ok_or("it has no `inputSchema`")?;
        if annotations.is_given() && !annotations.is_object() {
            return Err(mistyped("annotations"));
        }
        let mut given_hints = [None; 4];
        for (given, key) in given_hints.iter_mut().zip(HINTS) {
            *given = optional(&annotations.get(key), key)?;
        }
        let ui = meta.get_all(UI_KEYS).into_iter().chain([meta.get("ui").get("resourceUri")]);
        Ok(Self {
            ui: ui.filter_map(|uri| uri.string()).filter(|uri| uri.starts_with("ui://")).collect(),
            name,
            input_schema: Arc::new(input_schema),
            output_schema: optional(&output, "outputSchema")?.map(Arc::new),
            title: optional(&title, "title")?,
            description: optional(&description, "description")?,
            hinted_title: optional(&annotations.get("title"), "annotations.title")?,
            given_hints,
            meta,
            json,
        })
    }

    pub(crate) fn is_read_only(&self) -> bool {
        matches!(self.given_hints, [Some(true), ..])
    }

    pub(crate) fn hints(&self) -> Hints {
        let [read_only, destructive, idempotent, open_world] = self.given_hints;
        Hints::new()
            .read_only(read_only)
            .destructive(destructive)
            .idempotent(idempotent)
            .open_world(open_world)
    }

    pub(crate) fn definition(&self) -> Definition {
        let (input_schema, output_schema) =
            (Arc::clone(&self.input_schema), self.output_schema.clone());
        Definition { hints: self.hints(), input_schema, output_schema }
    }
}

fn optional<T: serde::de::DeserializeOwned>(json: &Json, key: &str) -> Result<Option<T>, String> {
    json.is_given().then(|| json.parse().ok_or_else(|| mistyped(key))).transpose()
}

fn mistyped(key: &str) -> String {
    format!("its `{key}` has the wrong type")
}

/// A server's tools, in its order.
#[derive(Default)]
pub struct ToolList {
    tools: Vec<Arc<Tool>>,
    places: HashMap<String, usize>,
    flaws: Vec<String>,
    objects: usize,
}

impl ToolList {
    /// Reads a `tools/list` result from a file.
    ///
    /// # Errors
    /// When it has no `tools` array.
    pub fn from_catalog(catalog: &Value) -> Result<Self, &'static str> {
        let tools = catalog.get("tools").filter(|tools| tools.is_array());
        let mut list = Self::default();
        list.add(
            &tools.ok_or("it is no `tools/list` result: it has no `tools` array")?.into(),
            None,
        );
        Ok(list)
    }

    /// Adds the sound ones of `tools`. Those that `earlier` has with the same text are not read again.
    pub(crate) fn add(&mut self, tools: &Json, earlier: Option<&Self>) {
        for json in tools.items() {
            let name = json.get("name").string();
            match self.read(json, name.as_deref().and_then(|name| earlier?.get(name))) {
                Ok(tool) => {
                    self.places.insert(tool.name.clone(), self.tools.len());
                    self.tools.push(tool);
                }
                Err(_) if self.flaws.len() >= 1_000 => {}
                Err(flaw) => {
                    let number = self.tools.len() + self.flaws.len() + 1;
                    let name = name.map_or_else(|| format!("number {number}"), |name| quote(&name));
                    self.flaws.push(format!("the tool {name} is left out: {flaw}"));
                }
            }
        }
    }

    fn read(&mut self, mut json: Json, earlier: Option<&Arc<Tool>>) -> Result<Arc<Tool>, String> {
        if !json.is_valid() {
            json = json.with_finite_numbers();
        }
        self.objects += json.repaired().check()?;
        if self.objects > MAX_OBJECTS {
            return Err(format!("the list holds more than {MAX_OBJECTS} JSON objects"));
        }
        let tool = match earlier.filter(|earlier| earlier.json == json) {
            Some(same) => Arc::clone(same),
            None => Arc::new(Tool::read(json.detached())?),
        };
        if self.places.contains_key(&tool.name) {
            return Err("an earlier tool has the same name".into());
        }
        Ok(tool)
    }

    pub(crate) fn get(&self, name: &str) -> Option<&Arc<Tool>> {
        self.tools.get(*self.places.get(name)?)
    }

    /// The sound tools.
    pub fn tools(&self) -> &[Arc<Tool>] {
        &self.tools
    }

    /// For each of the others, a clause that names it and says why it is left out.
    pub fn flaws(&self) -> &[String] {
        &self.flaws
    }

    /// The `tools/list` result with the sound tools, as their server wrote them.
    pub fn catalog(&self) -> Json {
        let tools = Json::array(self.tools.iter().map(|tool| tool.json.clone()));
        Json::EMPTY.with("tools", tools).repaired().on_one_line()
    }

    pub(crate) fn is_same(&self, other: &Self) -> bool {
        let is_same = |(a, b): (&Arc<Tool>, &Arc<Tool>)| Arc::ptr_eq(a, b) || a.json == b.json;
        self.tools.len() == other.tools.len() && self.tools.iter().zip(&other.tools).all(is_same)
    }
}
