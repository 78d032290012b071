//! An event as an invocation, in the vocabulary that all hosts share.

use std::{collections::BTreeSet, path::Path};

use policy_eval::{Effect, Effects};
use policy_guard::Invocation;
use policy_shell::{Directories, LONGEST_PATH};
use serde_json::Value;

use crate::{
    Event, Host, Object, Protection,
    links::{self, normalise, resolve},
    tool::{self, MAX_TARGETS, Tool},
};

const SHELL: &str = "shell.run";

/// What the user, and no payload, says of a call.
pub struct Surroundings<'s> {
    /// The policy's `cwd`.
    pub cwd: Option<&'s str>,
    /// What `~` stands for.
    pub home: Option<&'s str>,
    /// MCP servers' names, which settle a tool's name that splits in several ways.
    pub servers: &'s [String],
    /// What the configuration says of a server's tool.
    pub mapping: &'s dyn Fn(&str, &str) -> Mapping,
}

/// How one tool of a server is decided.
#[derive(Default)]
pub struct Mapping {
    /// In place of `SERVER.TOOL`.
    pub action: Option<String>,
    /// The argument that is its resource.
    pub resource: Option<String>,
    /// The argument that is a shell line.
    pub command: Option<String>,
    /// The argument that says where that line starts.
    pub workdir: Option<String>,
}

/// A call, before its links are followed.
pub(crate) struct Reading {
    action: String,
    tool: Option<String>,
    pub(crate) args: Object,
    /// With none, the call is decided as it is.
    pub(crate) effects: Vec<Effect>,
    pub(crate) workdir: Option<String>,
    /// The same before its links were followed.
    written_workdir: Option<String>,
    mapping: Mapping,
}

impl Event {
    /// The action, which is all that the end of a call needs.
    pub fn action(&self, around: &Surroundings<'_>) -> String {
        self.read(around).action
    }

    /// The call, with no caller yet. It reads the disk, to follow symbolic links.
    pub fn call(&self, around: &Surroundings<'_>, protection: Option<&Protection>) -> Invocation {
        let reading = self.read(around);
        let directories = Directories { workdir: reading.workdir.as_deref(), home: around.home };
        let mut paths = BTreeSet::new();
        for effect in &reading.effects {
            match effect {
                Effect::Line(Some(line)) => paths.extend(policy_shell::paths(line, directories)),
                Effect::Read(Some(path)) | Effect::Write(Some(path)) => {
                    // Some hosts take `..` as text, and some leave it to the system.
                    let Some(shown) = normalise(path) else { continue };
                    paths.extend([(shown.clone(), path.clone()), (shown.clone(), shown)]);
                }
                _ => {}
            }
        }
        let moved = reading.workdir.as_deref().zip(reading.written_workdir.as_deref());
        let as_written = moved.filter(|(real, written)| real != written).into_iter().flat_map(
            |(real, written)| {
                paths.iter().filter_map(move |(path, _)| {
                    let rest = path
                        .strip_prefix(real)
                        .filter(|it| it.is_empty() || it.starts_with('/'))?;
                    Some((path.clone(), format!("{written}{rest}")))
                })
            },
        );
        let as_written: BTreeSet<_> = as_written.collect();
        let mut links = links::find(paths);
        as_written
            .into_iter()
            .for_each(|(path, other)| links.entry(path).or_default().push(Some(other)));
        let bar =
            protection.and_then(|it| it.bar(&reading, self.directory.as_deref(), around.home));

        let Reading { action, tool, args, effects, mapping, .. } = reading;
        let resource = mapping.resource.and_then(|key| match args.get(&key)? {
            Value::Number(number) if !number.is_f64() => Some(number.to_string()),
            other => other.as_str().map(str::to_owned),
        });
        let mut call = Invocation::new(action).args(args);
        call = tool.into_iter().fold(call, Invocation::tool);
        call = resource.into_iter().fold(call, Invocation::resource);
        call = mapping.command.into_iter().fold(call, Invocation::command_argument);
        call = mapping.workdir.into_iter().fold(call, Invocation::workdir_argument);
        call = bar.into_iter().fold(call, Invocation::denied);
        if effects.is_empty() { call } else { call.effects(Effects { all: effects, links }) }
    }

    fn read(&self, around: &Surroundings<'_>) -> Reading {
        let args = match &self.input {
            Value::Object(args) => args.clone(),
            Value::Null => Object::new(),
            other => Object::from_iter([("input".to_owned(), other.clone())]),
        };
        let own = format!("{}.{}", self.host.name(), self.tool);
        let (effects, workdir, written_workdir, mapping) = Default::default();
        let mut reading = Reading {
            action: own.clone(),
            tool: None,
            args,
            effects,
            workdir,
            written_workdir,
            mapping,
        };
        if !self.mcp.is_empty() {
            self.read_mcp(&mut reading, around);
        } else if let Some(tool) = (self.host.description().tool)(&self.tool) {
            reading.tool = Some(own);
            self.read_shared(tool, &mut reading, around.home);
        }
        reading
    }

    fn read_mcp(&self, reading: &mut Reading, around: &Surroundings<'_>) {
        let is_named = |server: &String| around.servers.contains(server);
        let any_is_named = self.mcp.iter().any(|(server, _)| is_named(server));
        let splits = self.mcp.iter().filter(|(server, _)| !any_is_named || is_named(server));
        let mut actions = Vec::new();
        for (server, tool) in splits.rev() {
            let (own, mut mapping) = (format!("{server}.{tool}"), (around.mapping)(server, tool));
            reading.tool = mapping.action.is_some().then(|| own.clone());
            reading.action = mapping.action.take().unwrap_or(own);
            actions.push(Effect::Action(reading.action.clone()));
            if let Some(key) = &mapping.command {
                reading.effects.push(Effect::Line(text(&reading.args, key)));
                let given = mapping.workdir.as_ref().and_then(|key| text(&reading.args, key));
                // Where the policy takes it to start.
                let below = |it: &str| Some(format!("{}/{it}", around.cwd?));
                reading.workdir = given
                    .clone()
                    .filter(|it| it.starts_with('/'))
                    .or_else(|| below(given.as_deref().unwrap_or(".")));
            }
            if mapping.command.is_some() || reading.mapping.command.is_none() {
                reading.mapping = mapping;
            }
        }
        // Doubt never loosens: a name with several readings gets the strictest verdict of them.
        if actions.len() > 1 {
            reading.effects.extend(actions);
        }
    }

    fn read_shared(&self, tool: Tool, reading: &mut Reading, home: Option<&str>) {
        let (args, directory) = (&mut reading.args, self.directory.as_deref());
        let (action, key, effect, targets): (_, _, fn(_) -> _, _) = match tool {
            Tool::Shell | Tool::OtherShell => return self.read_shell(tool, reading),
            Tool::WebSearch => return "web.search".clone_into(&mut reading.action),
            Tool::Fetch | Tool::FetchByPrompt => {
                ("web.fetch", "url", Effect::Fetch, tool::urls(args, tool))
            }
            Tool::Read(key) => {
                ("file.read", "path", Effect::Read, tool::take_paths(args, Some(key)))
            }
            Tool::Write(key) if self.input.is_object() => {
                ("file.write", "path", Effect::Write, tool::take_paths(args, Some(key)))
            }
            Tool::Write(_) | Tool::Patch => {
                ("file.write", "path", Effect::Write, tool::patched(args))
            }
            Tool::Search(keys) => {
                let mut starts = tool::take_paths(args, None);
                starts.iter_mut().for_each(|it| drop(it.take_if(|it| it.len() > LONGEST_PATH)));
                starts.extend(starts.is_empty().then(|| Some(".".to_owned())));
                let patterns = tool::searched(args, keys);
                let below =
                    |start: &Option<String>, pattern: &Option<String>| match pattern.as_ref()? {
                        pattern if pattern.starts_with("./") => {
                            Some(format!("{}/{pattern}", start.as_ref()?))
                        }
                        pattern => Some(pattern.clone()),
                    };
                let found =
                    starts.iter().flat_map(|start| patterns.iter().map(move |it| below(start, it)));
                let found: Vec<_> = found.take(MAX_TARGETS + 1).collect();
                ("file.read", "path", Effect::Read, [starts, found].concat())
            }
        };
        let absolute = |target: Option<String>| match target {
            Some(path) if key == "path" => tool::readings(&path, directory, home),
            other => vec![other],
        };
        let mut targets: Vec<_> =
            targets.into_iter().flat_map(absolute).take(MAX_TARGETS + 1).collect();
        if targets.is_empty() || targets.len() > MAX_TARGETS {
            targets.push(None);
        }
        let mut shown: Vec<_> = targets
            .iter()
            .flatten()
            .map(|it| normalise(it).unwrap_or_else(|| it.clone()))
            .collect();
        shown.dedup();
        args.insert(
            key.to_owned(),
            if let [only] = &shown[..] { Value::from(&**only) } else { shown.into() },
        );
        (reading.action, reading.effects) =
            (action.to_owned(), targets.into_iter().map(effect).collect());
    }

    fn read_shell(&self, tool: Tool, reading: &mut Reading) {
        let (args, directory) = (&mut reading.args, self.directory.as_deref());
        // A model words these anew for each try, and an approval is for the same arguments.
        args.retain(|key, _| !matches!(&**key, "description" | "timeout" | "initial_wait"));
        let moved = (self.host == Host::Gemini).then(|| args.remove("dir_path")).flatten();
        let start = match moved.filter(|it| !it.is_null()) {
            None => directory.map(str::to_owned),
            Some(Value::String(path)) => match &tool::readings(&path, directory, None)[..] {
                [only] => only.clone(),
                _ => None,
            },
            Some(_) => None,
        };
        reading.written_workdir = start.as_deref().and_then(normalise);
        let real = |path: &str| resolve(Path::new(path));
        let real = start.and_then(|it| {
            real(&it).filter(|by_system| {
                normalise(&it).and_then(|it| real(&it)).as_ref() == Some(by_system)
            })
        });
        // Anything but a string or null is a directory that is not known.
        args.insert("workdir".to_owned(), real.clone().map_or(false.into(), Value::from));
        let line = text(args, "command").filter(|_| matches!(tool, Tool::Shell));
        (reading.action, reading.effects, reading.workdir) =
            (SHELL.to_owned(), vec![Effect::Line(line)], real);
        (reading.mapping.command, reading.mapping.workdir) =
            (Some("command".into()), Some("workdir".into()));
    }
}

fn text(args: &Object, key: &str) -> Option<String> {
    args.get(key)?.as_str().map(str::to_owned)
}
