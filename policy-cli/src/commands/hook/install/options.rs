//! The hook's options, on their way into a host's settings and back.

use std::env;
use std::ffi::OsString;
use std::path::Path;

use agent_hooks::Host;
use clap::{Args, Command, FromArgMatches};
use humantime::format_duration;
use policy_guard::{Guard, GuardBuilder, Mode};

use super::layout::absolute;
use super::{Installed, line};
use crate::commands::doctor::build_for_production;
use crate::commands::hook::Options;
use crate::config::{Config, has_password};
use crate::error::Error;
use crate::guarding::require_rules;
use crate::input::load_layers;
use crate::store::StoreArgs;

impl Options {
    /// A command that means the same in any directory and without `GAVEL_STORE`.
    pub(super) fn words(&self, host: Host) -> Result<Vec<OsString>, Error> {
        let Self {
            policies,
            config,
            shadow,
            observe,
            grant,
            no_prompt,
            wait,
            cwd,
            servers,
            store: _,
        } = self;
        let program = env::current_exe().map_err(Error::reading(Path::new("gavel's own path")))?;
        let mut words = vec![program.into(), "hook".into(), host.name().into()];
        let paths = policies.iter().map(|it| ("-p", it));
        let paths = paths.chain(shadow.iter().map(|it| ("--shadow", it)));
        let paths = paths.chain(config.iter().map(|it| ("--config", it)));
        for (flag, path) in paths.chain(cwd.iter().map(|it| ("--cwd", it))) {
            words.extend([flag.into(), absolute(path)?.into()]);
        }
        words.extend(self.pinned_store()?.into_iter().flat_map(|it| ["--store".into(), it]));
        let flags = [("--observe", observe), ("--grant", grant), ("--no-prompt", no_prompt)];
        words.extend(flags.iter().filter(|(_, is_set)| **is_set).map(|(flag, _)| flag.into()));
        words.extend(servers.iter().map(|name| format!("--server={name}").into()));
        if let Some(wait) = wait {
            words.extend([
                "--wait".into(),
                format_duration(*wait).to_string().replace(' ', "").into(),
            ]);
        }
        Ok(words)
    }

    fn pinned_store(&self) -> Result<Option<OsString>, Error> {
        let Some(given) = self.store.clone().into_given() else { return Ok(None) };
        if has_password(&given.to_string_lossy()) {
            let cause = "the store's URL holds a password, which must not go in a host's settings: \
                 take it out and set PGPASSWORD, or use `store_env` in --config";
            return Err(Error::Install(cause.into()));
        }
        Ok(Some(self.store.file()?.map_or(Ok(given), |file| absolute(&file))?.into()))
    }

    /// What another command needs in order to find the hook's store.
    pub(super) fn store_flag(&self) -> String {
        let store = self.pinned_store().ok().flatten().map(|it| ("--store", it));
        let config = || Some(("--config", absolute(self.config.as_ref()?).ok()?.into()));
        let words =
            store.or_else(config).and_then(|(flag, it)| line::join(&[flag.into(), it]).ok());
        words.map(|it| format!(" {it}")).unwrap_or_default()
    }

    /// Loads all that the hook will, except the store that it returns.
    pub(crate) fn check(&self) -> Result<(Mode, StoreArgs), Error> {
        let config = Config::load(self.config.as_deref())?;
        let mode = match config.mode() {
            Mode::Production if self.observe => return Err(Error::ObserveInProduction),
            _ if self.observe => Mode::Observe,
            configured => configured,
        };
        let layers: Vec<_> = config.policies().chain(self.policies.iter().cloned()).collect();
        let policy = load_layers(&layers)?;
        if mode != Mode::Observe {
            require_rules(&policy, &layers)?;
            let guard = Guard::builder(policy);
            config.channels()?.into_iter().fold(guard, GuardBuilder::channel).build()?;
        }
        load_layers(&config.shadow(&self.shadow))?;
        if mode == Mode::Production {
            build_for_production(load_layers(&layers)?)?;
        }
        Ok((mode, self.store.or_configured(&config)?))
    }
}

impl Installed {
    pub(crate) fn options(&self) -> Result<Options, Error> {
        let parsed = Options::augment_args(Command::new("gavel").no_binary_name(true))
            .try_get_matches_from(self.words.iter().skip(3))
            .and_then(|matches| Options::from_arg_matches(&matches));
        parsed.map_err(|error| {
            let text = error.to_string();
            let cause = text.lines().next().unwrap_or_default().trim_start_matches("error: ");
            Error::Install(format!("its options are not valid: {cause}"))
        })
    }
}
