//! `gavel hook install` and `uninstall`: put the hook in a host's settings, and take it out.

mod layout;
mod line;
mod options;
mod settings;
mod switches;

use std::io::Write;
use std::time::Duration;

use agent_hooks::Host;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use humantime::format_duration;
use policy_eval::printable;
use policy_guard::Mode;

pub(crate) use self::layout::{Scope, settings_path};
pub(crate) use self::settings::{Installed, Settings};
pub(crate) use self::switches::switched_off;
use super::Options;
use super::decide::LONGEST_WAIT;
use crate::commands::Status;
use crate::error::Error;
use crate::output::{Output, warn};

const WAIT: Duration = Duration::from_secs(120);

/// Most hosts run the call when their timeout is up, so the hook's own deadline must come first.
const MARGIN: Duration = Duration::from_secs(30);

#[derive(clap::Args)]
pub(crate) struct Target {
    /// The coding agent
    #[arg(value_parser = host_parser())]
    host: Host,
    /// Use this project's settings, and not your own
    #[arg(long)]
    project: bool,
}

#[derive(clap::Args)]
#[command(mut_arg("wait", |it| it.help("How long a call waits for an approval [default: 2m]")))]
pub(crate) struct Args {
    #[command(flatten)]
    target: Target,
    #[command(flatten)]
    options: Options,
}

fn host_parser() -> impl TypedValueParser<Value = Host> {
    PossibleValuesParser::new(Host::ALL.map(Host::name))
        .try_map(|name| Host::ALL.into_iter().find(|it| it.name() == name).ok_or("no such host"))
}

impl Target {
    /// The one that was asked for, and the other.
    fn scopes(&self) -> (Scope, Scope) {
        if self.project { (Scope::Project, Scope::User) } else { (Scope::User, Scope::Project) }
    }

    /// The other scope's file, if it has a hook too. Whatever is wrong with it is for `doctor`.
    fn hook_elsewhere(&self) -> Option<String> {
        let (scope, other) = self.scopes();
        let path = settings_path(self.host, other).ok()?;
        Settings::read(self.host, &path).ok()?.installed()?;
        let (name, flag) = (self.host.name(), other.flag());
        let remove = format!("`gavel hook uninstall {name}{flag}` removes that one");
        (settings_path(self.host, scope).ok()? != path)
            .then(|| format!("{} has a hook; {remove}", path.display()))
    }
}

pub(super) fn install(args: Args, out: &mut Output) -> Result<Status, Error> {
    let Args { target, mut options } = args;
    if cfg!(windows) {
        let cause = "gavel installs hooks only for POSIX shells: use WSL, or add the hook by hand";
        return Err(Error::Install(cause.into()));
    }
    let (host, path) = (target.host, settings_path(target.host, target.scopes().0)?);
    let wait = options.wait.unwrap_or(WAIT).min(LONGEST_WAIT);
    options.wait = Some(wait);

    let settings = Settings::read(host, &path)?;
    settings.require_readable()?;
    settings.install(&line::join(&options.words(host)?)?, wait + MARGIN, options.observe)?;
    let (mode, store) = options.check()?;
    store.open()?;
    let switches = switched_off(host)?;

    let (name, file) = (host.name(), path.display());
    let reach = if target.project { "in this project" } else { "in every project" };
    let verb = if mode == Mode::Observe { "Records" } else { "Guards" };
    let state = if settings.save()? { "Installed the hook in" } else { "The hook is already in" };
    say(out, &format!("{state} {file}."))?;
    say(out, &format!("{verb} {name} {reach}, from its next session."))?;
    for step in steps_left(&target, &options, mode) {
        say(out, &format!("- {step}"))?;
    }
    out.flush()?;
    switches.iter().for_each(warn);
    if let Some(other) = target.hook_elsewhere() {
        warn(format!("each call here will be decided and counted twice, since {other}"));
    }
    Ok(Status::Success)
}

fn steps_left(target: &Target, options: &Options, mode: Mode) -> Vec<String> {
    let (host, mut steps) = (target.host, Vec::new());
    if host == Host::Codex {
        steps.push("Start codex, and trust the hooks in /hooks. Until then it skips them.".into());
    }
    if target.project {
        steps.push(format!("Trust this folder in {}, or it skips the hook.", host.name()));
        steps.push("The hook has this machine's paths in it, so keep it out of commits.".into());
    }
    let has_prompt = matches!(host, Host::Claude | Host::Copilot) && !options.no_prompt;
    if mode != Mode::Observe && !has_prompt {
        steps.push(format!(
            "When the policy asks, the call waits {}. Answer in another terminal, with \
             `gavel approvals list{store}` or `gavel console{store}`.",
            format_duration(options.wait.unwrap_or(WAIT)),
            store = options.store_flag(),
        ));
    }
    steps.push("After its first tool call, `gavel doctor` shows that the hook works.".into());
    steps
}

pub(super) fn uninstall(target: &Target, out: &mut Output) -> Result<Status, Error> {
    let path = settings_path(target.host, target.scopes().0)?;
    let settings = Settings::read(target.host, &path)?;
    if settings.uninstall() {
        settings.save()?;
        say(out, &format!("Removed the hook from {}.", path.display()))?;
    } else {
        say(out, &format!("gavel has no hook in {}.", path.display()))?;
    }
    if let Some(other) = target.hook_elsewhere() {
        say(out, &format!("{other}."))?;
    }
    Ok(Status::Success)
}

fn say(out: &mut Output, line: &str) -> std::io::Result<()> {
    writeln!(out, "{}", printable(line))
}
