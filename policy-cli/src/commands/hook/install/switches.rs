//! A host's settings that keep an installed hook from doing its work.

use std::path::{Path, PathBuf};

use agent_hooks::Host;
use serde_json::Value;

use super::layout::{HOOK_NAME, project_folder, user_folder};
use super::settings::{Installed, Settings};
use crate::commands::hook::Options;
use crate::commands::hook::answer::DEADLINE;
use crate::commands::hook::decide::{DEFAULT_WAIT, LONGEST_WAIT};
use crate::error::Error;
use crate::input::read_text;

/// A sentence for each of the user's and this project's files that turns the hook off.
pub(crate) fn switched_off(host: Host) -> Result<Vec<String>, Error> {
    let claude = [".claude/settings.json", ".claude/settings.local.json"];
    let copilot = [".github/copilot/settings.json", ".github/copilot/settings.local.json"];
    let (user, project) = match host {
        Host::Claude => ("settings.json", claude.to_vec()),
        Host::Codex => ("config.toml", vec![".codex/config.toml"]),
        Host::Gemini => ("settings.json", vec![".gemini/settings.json"]),
        Host::Copilot => ("settings.json", [copilot, claude].concat()),
    };
    let root = project_folder(host)?;
    let mut files: Vec<PathBuf> = vec![user_folder(host)?.join(user)];
    files.extend(project.iter().map(|it| root.join(it)));
    files.dedup();
    let found = files.iter().filter_map(|path| {
        let key = switch(host, &read(host, path)?)?;
        Some(format!("`{key}` in {} turns the hook off", path.display()))
    });
    Ok(found.collect())
}

/// A file that cannot be read sets nothing.
fn read(host: Host, path: &Path) -> Option<Value> {
    match host {
        Host::Codex => toml::from_str(&read_text(path, Error::ConfigTooLarge).ok()?).ok(),
        _ => Some(Settings::read(host, path).ok()?.value()),
    }
}

fn switch(host: Host, settings: &Value) -> Option<&'static str> {
    let at = |key: &str| key.split('.').try_fold(settings, |value, key| value.get(key));
    let is = |key: &'static str, off: bool| (*at(key)? == off).then_some(key);
    match host {
        Host::Claude | Host::Copilot => is("disableAllHooks", true),
        Host::Codex => is("features.hooks", false).or_else(|| is("features.codex_hooks", false)),
        Host::Gemini => is("hooksConfig.enabled", false).or_else(|| {
            let key = "hooksConfig.disabled";
            at(key)?.as_array()?.iter().any(|it| it == HOOK_NAME).then_some(key)
        }),
    }
}

impl Installed {
    /// How an entry that was edited by hand lets a call past the hook.
    pub(crate) fn gap(&self, host: Host, options: &Options) -> Option<&'static str> {
        if self.matcher.as_ref().is_some_and(|it| it != "*" && it != "" && it != ".*") {
            return Some("its `matcher` leaves some tools out");
        }
        let number =
            |key, default| self.handler.get(key).and_then(Value::as_f64).unwrap_or(default);
        let seconds = match host {
            Host::Claude | Host::Codex => {
                let blocks = self.handler.get("onFailure").is_some_and(|it| it == "block");
                let cause = r#"it lacks `"onFailure": "block"`, so a call runs if it fails"#;
                return (!blocks).then_some(cause);
            }
            Host::Gemini => number("timeout", 60_000.0) / 1000.0,
            Host::Copilot => number("timeoutSec", 30.0),
        };
        let cause = "its timeout is too short for its wait, and a call runs when that is up";
        let deadline = options.wait.unwrap_or(DEFAULT_WAIT).min(LONGEST_WAIT) + DEADLINE;
        (seconds <= deadline.as_secs_f64()).then_some(cause)
    }
}
