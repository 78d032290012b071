//! `gavel check`: compiles and lints policy files.

use std::collections::HashSet;
use std::path::PathBuf;

use policy_eval::tooling::check;

use super::Status;
use crate::config::Config;
use crate::error::Error;
use crate::input::{CatalogArgs, find_policies, read_policy};
use crate::output::Output;
use crate::render::findings::{Level, Outcome, write_github, write_json, write_sarif, write_text};
use crate::servers::Servers;
use crate::small::warn_of_skipped_checks;

/// Compile and lint policy files
#[derive(clap::Args)]
#[command(after_help = "Exits 1 on an error, or on a warning with --deny-warnings.\n\n\
    Example:\n  gavel check policies --tools git=git.json")]
pub(crate) struct Args {
    /// A policy file, or a folder: the .policy files below it
    #[arg(value_name = "PATH", required_unless_present = "config")]
    paths: Vec<PathBuf>,

    /// A gavel.toml: checks its policies too, with its action names and catalogs
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,

    #[command(flatten)]
    catalogs: CatalogArgs,

    /// Exit 1 on a warning too
    #[arg(long)]
    deny_warnings: bool,

    /// How to print the findings
    #[arg(long, default_value = "text")]
    format: Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    Sarif,
    Github,
}

pub(super) fn run(args: &Args, out: &mut Output) -> Result<Status, Error> {
    let config = Config::load(args.config.as_deref())?;
    let servers = servers(args, &config)?;
    warn_of_skipped_checks(args.config.is_some(), args.catalogs.files().next().is_some());
    let catalogs = servers.catalogs();
    let mut outcome = Outcome::default();
    for path in policies(args, &config)? {
        match read_policy(&path) {
            Ok(text) => outcome.add(check(&path.display().to_string(), &text, &catalogs)),
            Err(error) => {
                error.report();
                outcome.unread.push(error.to_string());
            }
        }
    }
    if outcome.checked == 0 {
        return Ok(Status::Failed);
    }
    let path = args.config.clone().unwrap_or_default();
    servers.warnings().iter().for_each(|warning| outcome.add_warning(&path, warning));
    match args.format {
        Format::Text => write_text(&outcome, out),
        Format::Json => write_json(&outcome, out),
        Format::Sarif => write_sarif(&outcome, out),
        Format::Github => write_github(&outcome, out),
    }?;
    let has = |level| outcome.count(level) > 0;
    Ok(if !outcome.unread.is_empty() {
        Status::Failed
    } else if has(Level::Error) || (args.deny_warnings && has(Level::Warning)) {
        Status::Found
    } else {
        Status::Success
    })
}

/// `--tools` takes the place of a server's configured catalog.
fn servers<'c>(args: &Args, config: &'c Config) -> Result<Servers<'c>, Error> {
    let mut servers = Servers::new(config);
    for (server, path) in args.catalogs.files() {
        servers.add_file(server, path)?;
    }
    for upstream in config.upstreams() {
        if let Some(path) = upstream.catalog().filter(|_| !servers.has_catalog(upstream.name())) {
            servers.add_file(upstream.name(), &path)?;
        }
    }
    servers.add_manifests()?;
    Ok(servers)
}

/// The configured policies, then those of the PATHs that are not among them.
fn policies(args: &Args, config: &Config) -> Result<Vec<PathBuf>, Error> {
    let real = |path: &PathBuf| path.canonicalize().unwrap_or_else(|_| path.clone());
    let mut configured = HashSet::new();
    let mut paths: Vec<_> = config.policies().filter(|it| configured.insert(real(it))).collect();
    let given = find_policies(&args.paths)?.into_iter();
    paths.extend(given.filter(|it| !configured.contains(&real(it))));
    if paths.is_empty() { Err(Error::NothingToCheck) } else { Ok(paths) }
}
