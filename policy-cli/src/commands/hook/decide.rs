//! Takes one event down the guard's road.

use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::mpsc::Sender;
use std::time::{Duration, Instant};
use std::{panic, thread};

use agent_hooks::{
    Event, Host, MAX_PAYLOAD_BYTES, Protection, Surroundings, is_after_call, resolve,
};
use policy_guard::{Caller, Guard, GuardBuilder, Mode, Policy, Refusal, RunError, Store};
use pollster::block_on;

use super::Options;
use super::answer::{News, Ruling};
use crate::config::Config;
use crate::error::Error;
use crate::guarding::{require_rules, review};
use crate::input::load_layers_and;

/// With the hook's own deadline, this is within the shortest timeout that a host has by default.
pub(super) const DEFAULT_WAIT: Duration = Duration::from_secs(15);

/// An approval can expire later, but no host keeps a hook for longer.
pub(super) const LONGEST_WAIT: Duration = Duration::from_secs(24 * 3600);

struct Hook<'h> {
    host: Host,
    options: &'h Options,
    config: Config,
    mode: Mode,
    home: Option<String>,
    project: Option<String>,
    cwd: Option<String>,
}

/// Nobody listens once the deadline has passed, so what is sent to `news` may be lost.
pub(super) fn run(host: Host, options: &Options, news: &Sender<News>) -> Result<Ruling, Error> {
    let mut payload = Vec::new();
    let read = io::stdin().take(MAX_PAYLOAD_BYTES as u64 + 1).read_to_end(&mut payload);
    let event = host.read(&payload).map_err(|error| Error::Payload(host.name(), error));
    if event.as_ref().map_or_else(|_| is_after_call(&payload), |event| event.end.is_some()) {
        let _ = news.send(News::HasRun);
    }
    let config = Config::load(options.config.as_deref())?;
    let mode = match config.mode() {
        Mode::Production if options.observe => None,
        _ if options.observe => Some(Mode::Observe),
        configured => Some(configured),
    };
    let _ = news.send(News::Observing(mode == Some(Mode::Observe)));
    let mode = mode.ok_or(Error::ObserveInProduction)?;
    read.map_err(Error::reading(Path::new("standard input")))?;
    let event = event?;
    // With their links followed, so that a path which is resolved is still inside them.
    let home = std::env::home_dir().and_then(|it| resolve(&it));
    let project = host.project().and_then(|it| resolve(&it));
    let given = options.cwd.clone().or(config.cwd()?.map(Into::into));
    let cwd = given.map_or_else(|| project.clone(), |it| resolve(&it));
    let hook = Hook { host, options, config, mode, home, project, cwd };

    let mapping = |server: &str, tool: &str| hook.config.mapping(server, tool);
    let around = Surroundings {
        cwd: hook.cwd.as_deref(),
        home: hook.home.as_deref(),
        servers: &options.servers,
        mapping: &mapping,
    };
    let Some(outcome) = event.end else { return hook.admit(&event, &around, news) };
    let guard = hook.builder(Policy::builder().build()?, &hook.open()?).build()?;
    block_on(guard.finish(&event.id(), &event.action(&around), outcome))?;
    guard.flush()?;
    Ok(Ruling::Silence)
}

impl Hook<'_> {
    fn admit(
        &self,
        event: &Event,
        around: &Surroundings<'_>,
        news: &Sender<News>,
    ) -> Result<Ruling, Error> {
        let (options, caller) = (self.options, self.caller());
        let until = Instant::now() + options.wait.unwrap_or(DEFAULT_WAIT).min(LONGEST_WAIT);
        let protection = (self.mode != Mode::Observe).then(|| self.protection()).transpose()?;
        let protection = protection.as_ref();
        let (store, mut policy) = self.open_and_compile(protection)?;
        loop {
            let guard = self.guard(policy, &store, protection)?;
            let mut call = event.call(around, protection).caller(caller.clone());
            if event.can_prompt && !options.no_prompt {
                call = call.host_prompts();
            }
            let refusal =
                match block_on(guard.admit(&event.id(), call.host_waits().waiting_until(until))) {
                    Ok(_) if self.mode == Mode::Observe => {
                        return Ok(guard.flush().map(|()| Ruling::Silence)?);
                    }
                    Ok(cleared) => {
                        let allow = if options.grant { Ruling::Grant } else { Ruling::Silence };
                        return Ok(cleared
                            .prompt()
                            .map_or(allow, |it| Ruling::Ask(format!("gavel: {it}"))));
                    }
                    Err(RunError::Refused(refusal)) => refusal,
                    Err(other) => return Ok(Ruling::Deny(format!("gavel: {other}"))),
                };
            if refusal.cause().is_outage() {
                return Err(Error::Unrecorded(options.store.or_configured(&self.config)?.name()?));
            }
            if refusal.waits_until().is_some() {
                let _ = news.send(News::WaitingUntil(until));
            }
            if let Err(refusal) = block_on(refusal.wait(|_, _| async {})) {
                return Ok(Ruling::Deny(told(&refusal)));
            }
            // The policy and the disk are read again after a wait.
            policy = self.compile(protection)?;
        }
    }

    fn open(&self) -> Result<Store, Error> {
        self.options.store.or_configured(&self.config)?.open()
    }

    fn compile(&self, protection: Option<&Protection>) -> Result<Policy, Error> {
        let rules = protection.map(Protection::rules);
        load_layers_and(&self.layers(), rules.as_deref().map(|it| (Protection::LAYER, it)))
    }

    /// Side by side, since each takes about a quarter of a hook's time.
    fn open_and_compile(&self, protection: Option<&Protection>) -> Result<(Store, Policy), Error> {
        thread::scope(|scope| {
            let opening = scope.spawn(|| {
                let store = self.open()?;
                Ok::<_, Error>(store.note_contact(self.host.name()).map(|()| store)?)
            });
            let policy = self.compile(protection);
            Ok((opening.join().unwrap_or_else(|it| panic::resume_unwind(it))?, policy?))
        })
    }

    fn layers(&self) -> Vec<PathBuf> {
        self.config.policies().chain(self.options.policies.iter().cloned()).collect()
    }

    fn protection(&self) -> Result<Protection, Error> {
        let files: Vec<_> = self.layers().into_iter().chain(self.options.config.clone()).collect();
        let store = self.options.store.or_configured(&self.config)?.file()?;
        let places: Vec<_> = self.home.iter().chain(&self.project).map(String::as_str).collect();
        let protection = Protection::new(&files, store.as_deref(), &places);
        Ok(protection.hiding(mcp_gateway::login::folder().as_deref()))
    }

    fn builder(&self, policy: Policy, store: &Store) -> GuardBuilder {
        Guard::builder(policy).mode(self.mode).store(store.clone()).short_lived()
    }

    fn guard(
        &self,
        policy: Policy,
        store: &Store,
        protection: Option<&Protection>,
    ) -> Result<Guard, Error> {
        let (layers, mut channels) = (self.layers(), Vec::new());
        if self.mode != Mode::Observe {
            require_rules(&policy, &layers)?;
            channels = self.config.channels()?;
        }
        let files: Vec<_> = layers.iter().filter_map(|it| std::path::absolute(it).ok()).collect();
        let origin = format!("{:?}", (self.host.name(), self.config.path(), files));
        let builder = channels.into_iter().fold(self.builder(policy, store), GuardBuilder::channel);
        let guard = builder.origin(origin).build().inspect(review)?;
        let shadow = self.config.shadow(&self.options.shadow);
        if !shadow.is_empty() {
            let rules = protection.map(Protection::rules);
            guard.load_shadow(shadow, rules.as_deref().map(|it| (Protection::LAYER, it)));
        }
        Ok(guard)
    }

    /// What cannot be found out stays unknown, which never loosens a verdict.
    fn caller(&self) -> Caller {
        let caller = Caller::new()
            .agent(self.host.name())
            .roles([""; 0])
            .context(self.config.context().clone());
        let caller = whoami::username().into_iter().fold(caller, Caller::user);
        let caller = self.home.iter().fold(caller, Caller::home);
        self.cwd.iter().fold(caller, Caller::cwd)
    }
}

fn told(refusal: &Refusal) -> String {
    let pending = refusal.approval_id().filter(|_| refusal.expires_at().is_some());
    let how = pending.map(|id| {
        format!(" The user can answer in another terminal, with `gavel approvals approve {id}`.")
    });
    format!("gavel: {refusal}{}", how.unwrap_or_default())
}
