//! `gavel doctor`: tries all that a configuration names, and calls no tool.

mod checklist;
mod hooks;
mod policies;
mod services;
mod upstreams;

use std::path::{Path, PathBuf};

use policy_guard::Mode;

use self::checklist::Checklist;
pub(super) use self::policies::build_for_production;
use super::Status;
use crate::config::Config;
use crate::error::Error;
use crate::output::Output;
use crate::servers::Servers;
use crate::store::StoreArgs;

const DEFAULT_CONFIG: &str = "gavel.toml";

/// Check the configuration, policies, secrets, store, servers and hooks
#[derive(clap::Args)]
#[command(after_help = "Starts each upstream and lists its tools, but calls none.\n\
    Exits 1 on a failure or a warning.")]
pub(crate) struct Args {
    /// The configuration to check [default: gavel.toml, if there is one]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    #[command(flatten)]
    store: StoreArgs,
}

pub(super) fn run(args: &Args, out: &mut Output) -> Result<Status, Error> {
    // A link that leads nowhere is still meant as the configuration.
    let default = Some(Path::new(DEFAULT_CONFIG)).filter(|it| it.symlink_metadata().is_ok());
    let mut list = Checklist::new(out);
    let Some(path) = args.config.as_deref().or(default) else {
        list.skip("config", "there is no gavel.toml here; name one with --config")?;
        services::store(&mut list, &args.store, &Config::default())?;
        hooks::check(&mut list)?;
        return Ok(list.finish()?);
    };
    match Config::load(Some(path)) {
        Ok(config) => examine(&mut list, args, path, &config)?,
        Err(error @ Error::Read { .. }) => return Err(error),
        Err(error) => list.fail("config", error, "correct it; the other checks depend on it")?,
    }
    hooks::check(&mut list)?;
    Ok(list.finish()?)
}

fn examine(list: &mut Checklist, args: &Args, path: &Path, config: &Config) -> Result<(), Error> {
    let mode = match config.mode() {
        Mode::Observe => "observe mode, which enforces nothing",
        Mode::Production => "production mode",
        _ => "enforce mode",
    };
    list.pass("config", format!("{}, in {mode}", path.display()))?;
    services::store(list, &args.store, config)?;
    services::channels(list, config)?;
    services::connections(list, config)?;
    services::http(list, config)?;
    services::console(list, config)?;
    match config.search_model() {
        Ok(None) => Ok(()),
        Ok(Some(_)) => {
            list.skip("search_model", "its settings are sound; try it with `gavel search --config`")
        }
        Err(error) => list.error("search_model", &error, "correct its table"),
    }?;
    let mut servers = Servers::new(config);
    services::manifests(list, config, &mut servers)?;
    upstreams::check(list, config, &mut servers)?;
    tool_tables(list, path, config, &servers)?;
    Ok(policies::check(list, config, &servers.catalogs())?)
}

fn tool_tables(
    list: &mut Checklist,
    path: &Path,
    config: &Config,
    servers: &Servers,
) -> std::io::Result<()> {
    let (file, keys, before) = (path.display(), config.tools_keys(), list.found());
    for it in servers.warnings() {
        let place = it.line.map(|line| format!("{file}:{line}: ")).unwrap_or_default();
        list.warn("tools", place + &it.message, &it.help)?;
    }
    for upstream in config.upstreams().filter(|it| it.is_stdio()) {
        let name = upstream.name();
        for key in keys.iter().filter(|key| key.has_connection && servers.applies(key, name)) {
            let cause = format!("a `connection`'s token cannot reach `{name}`, a stdio server");
            let fix = "give the server its secret with `env_from`, or reach it by `url`";
            list.fail("tools", format!("{file}:{}: {cause}", key.line), fix)?;
        }
    }
    if !keys.is_empty() && list.found() == before {
        list.pass("tools", crate::words::count(keys.len() as u64, "table"))?;
    }
    Ok(())
}
