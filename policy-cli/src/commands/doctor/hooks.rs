//! The hooks in coding agents' settings: whether each can run, and whether it has.

use std::io;
use std::path::Path;
use std::time::SystemTime;

use agent_hooks::Host;
use humantime::format_rfc3339_seconds;
use mcp_gateway::ServerCommand;
use policy_guard::{Mode, StoreError};

use super::Checklist;
use crate::commands::hook::install::{Installed, Scope, Settings, settings_path, switched_off};
use crate::error::Error;
use crate::store::StoreArgs;

pub(super) fn check(list: &mut Checklist) -> Result<(), Error> {
    let mut found = false;
    for host in Host::ALL {
        // With no home there are no user's settings, and in it they are the project's too.
        let scopes = [Scope::User, Scope::Project].into_iter();
        let mut files =
            Vec::from_iter(scopes.filter_map(|it| Some((it, settings_path(host, it).ok()?))));
        files.dedup_by(|a, b| a.1 == b.1);
        for (scope, path) in files {
            found |= Place { host, scope, path: &path }.check(list)?;
        }
    }
    if !found {
        list.skip("hooks", "no coding agent has one here; add it with `gavel hook install`")?;
    }
    Ok(())
}

struct Place<'p> {
    host: Host,
    scope: Scope,
    path: &'p Path,
}

impl Place<'_> {
    fn subject(&self) -> String {
        let scope = if self.scope == Scope::User { "user" } else { "project" };
        format!("hook {} ({scope})", self.host.name())
    }

    /// Returns whether it had anything to say.
    fn check(&self, list: &mut Checklist) -> io::Result<bool> {
        let settings = match Settings::read(self.host, self.path) {
            Ok(settings) => settings,
            Err(error) => {
                // Another program's broken settings are gavel's business only if it is in them.
                let hook = format!(" hook {}", self.host.name());
                let text = std::fs::read(self.path).unwrap_or_default();
                match String::from_utf8_lossy(&text).replace('\0', "").contains(&hook) {
                    true => list.fail(&self.subject(), error, "correct the file")?,
                    false => list.skip(&self.subject(), &error.to_string())?,
                }
                return Ok(true);
            }
        };
        let Some(hook) = settings.installed() else { return Ok(false) };
        if let Err(error) = settings.require_readable() {
            list.fail(&self.subject(), error, "correct the file")?;
        } else if let Err(error) = self.examine(list, &hook) {
            let cause = format!("{}: {}", self.path.display(), first_fault(&error));
            list.fail(&self.subject(), cause, &format!("correct that, or {}", self.again()))?;
        }
        Ok(true)
    }

    fn again(&self) -> String {
        format!("run `gavel hook install {}{}` again", self.host.name(), self.scope.flag())
    }

    fn examine(&self, list: &mut Checklist, hook: &Installed) -> Result<(), Error> {
        let (host, subject, before) = (self.host, self.subject(), list.found());
        let file = self.path.display();
        require_program(hook.words.first().map_or("", String::as_str))?;
        let options = hook.options()?;
        let (mode, store) = options.check()?;
        let switches = switched_off(host)?;
        for cause in &switches {
            list.fail(&subject, cause, "remove that setting")?;
        }
        if let Some(gap) = hook.gap(host, &options).filter(|_| mode != Mode::Observe) {
            list.warn(&subject, format!("{file}: {gap}"), &self.again())?;
        }
        let fix = match (host, self.scope) {
            (Host::Codex, _) => "trust the hooks in its /hooks, and let it call a tool",
            (_, Scope::Project) => "start it here, trust the folder, and let it call a tool",
            _ => "start a new session, and let it call a tool",
        };
        let name = host.name();
        let Some(time) = last_contact(&store, host)? else {
            return Ok(list.warn(&subject, format!("{file}: {name} has never called it"), fix)?);
        };
        let last = format!("last called at {}", format_rfc3339_seconds(time));
        // Codex skips a hook that has changed, until it is trusted again.
        let changed = self.path.metadata().and_then(|it| it.modified());
        if host == Host::Codex && changed.is_ok_and(|changed| changed > time) {
            list.warn(&subject, format!("{file} has changed since {name} {last}"), fix)?;
        } else if list.found() == before {
            let observing = if mode == Mode::Observe { ", which enforces nothing" } else { "" };
            list.pass(&subject, format!("{file}{observing}; {name} {last}"))?;
        }
        Ok(())
    }
}

fn require_program(program: &str) -> Result<(), Error> {
    let missing = |_| Error::Install(format!("its program {program} is missing or cannot be run"));
    ServerCommand::new([program.into()]).locate().map(drop).map_err(missing)
}

fn last_contact(store: &StoreArgs, host: Host) -> Result<Option<SystemTime>, Error> {
    match store.open_current() {
        Ok(store) => Ok(store.last_contact(host.name())?),
        // A hook would have made the store, or upgraded it.
        Err(Error::NoStore(_) | Error::Store(StoreError::Missing(_) | StoreError::Older(_))) => {
            Ok(None)
        }
        Err(error) => Err(error),
    }
}

fn first_fault(error: &Error) -> String {
    match error {
        Error::Compile(error) if let Some(it) = error.diagnostics().first() => {
            format!("{}:{}: {}", it.file(), it.line(), it.message())
        }
        _ => error.to_string(),
    }
}
