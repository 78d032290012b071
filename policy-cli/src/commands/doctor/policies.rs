//! Each policy alone, then all of them as production mode wants them.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};

use policy_eval::tooling::{self, Catalogs};
use policy_eval::{Policy, Rule, Severity};
use policy_guard::{BuildError, Channel, Guard, Mode, Store, StoreError};

use super::Checklist;
use crate::config::Config;
use crate::error::Error;
use crate::input::{load_layers, read_policy};
use crate::words::count;

pub(super) fn check(list: &mut Checklist, config: &Config, catalogs: &Catalogs) -> io::Result<()> {
    let paths: Vec<_> = config.policies().collect();
    for path in config.shadow(&[]) {
        check_one(list, config, &path, catalogs)?;
    }
    if paths.is_empty() {
        // A file with no server is for `gavel wrap`, which may be given its policy by a flag.
        return if config.mode() == Mode::Observe || config.server_names().next().is_none() {
            list.skip("policy", "the configuration names none")
        } else {
            list.fail("policy", "there is none to enforce", "list its file in `policies`")
        };
    }
    for path in &paths {
        check_one(list, config, path, catalogs)?;
    }
    if config.mode() == Mode::Production { production(list, &paths) } else { Ok(()) }
}

fn check_one(
    list: &mut Checklist,
    config: &Config,
    path: &Path,
    catalogs: &Catalogs,
) -> io::Result<()> {
    let (file, before) = (path.display().to_string(), list.found());
    let text = match read_policy(path) {
        Ok(text) => text,
        Err(error) => return list.error("policy", &error, "correct `policies`, or the file"),
    };
    for it in tooling::check(&file, &text, catalogs).diagnostics {
        let cause = format!("{file}:{}: {} [{}]", it.line(), it.message(), it.code());
        let fix = it.help().unwrap_or("see it in place with `gavel check`");
        match it.severity() {
            Severity::Warning => list.warn("policy", cause, fix),
            _ => list.fail("policy", cause, fix),
        }?;
    }
    let compiled = Policy::builder().host_enforces_limits().layer(&file, &text).build();
    let Ok(policy) = compiled else { return Ok(()) };
    let rules = policy.rules().count() as u64;
    if config.mode() != Mode::Observe {
        if rules == 0 {
            let fix = "restore it; to refuse everything, write `default deny`";
            list.fail("policy", format!("{file} has no rule"), fix)?;
        }
        for rule in policy.rules() {
            if let Some(name) = rule.channel().filter(|name| !config.has_channel(name)) {
                let line = rule.line();
                let cause = format!("{file}:{line}: no channel named `{name}` is configured");
                list.fail("policy", cause, "add its [channels] table, or correct the `via`")?;
            }
        }
    }
    if list.found() == before {
        list.pass("policy", format!("{file}, {}", count(rules, "statement")))?;
    }
    Ok(())
}

fn production(list: &mut Checklist, paths: &[PathBuf]) -> io::Result<()> {
    let Ok(policy) = load_layers(paths) else {
        return list.skip("production", "it needs every policy to compile");
    };
    match build_for_production(policy) {
        Ok(()) => list.pass("production", "the policy denies by default"),
        Err(error @ Error::Guard(BuildError::LenientDefault { .. })) => {
            list.fail("production", error, "make one layer deny by default")
        }
        Err(error) => list.fail("production", error, "make the temporary folder writable"),
    }
}

/// On a scratch store, since a guard writes to its own. Channels are checked elsewhere.
pub(crate) fn build_for_production(policy: Policy) -> Result<(), Error> {
    let scratch = tempfile::tempdir().map_err(|error| StoreError::Failed(error.to_string()))?;
    let names: BTreeSet<_> = policy.rules().filter_map(Rule::channel).collect();
    let channels: Vec<_> = names.into_iter().map(Channel::new).collect();
    let store = Store::sqlite(scratch.path().join("gavel.db"))?;
    let guard = Guard::builder(policy).mode(Mode::Production).store(store);
    channels.into_iter().fold(guard, |guard, it| guard.channel(it)).build()?;
    Ok(())
}
