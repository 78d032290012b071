//! `gavel check`: compiles and lints policy files.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use policy_eval::tooling::{Findings, check_with};

use super::Status;
use crate::config::Config;
use crate::error::Error;
use crate::input::{CatalogArgs, find_policies, read_policy, replace_file};
use crate::output::Output;
use crate::render::findings::{Level, Outcome, write_github, write_json, write_sarif, write_text};
use crate::servers::Servers;
use crate::small::warn_of_skipped_checks;

const MOST_ROUNDS: usize = 8;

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

    /// Rewrite the files where a warning has a sure fix
    #[arg(long)]
    fix: bool,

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
    let servers = Servers::load(&config, &args.catalogs)?;
    warn_of_skipped_checks(args.config.is_some(), args.catalogs.files().next().is_some());
    let catalogs = servers.catalogs();
    let mut outcome = Outcome::default();
    let supplies = args.config.as_ref().map(|_| config.supplies());
    for path in policies(args, &config)? {
        let file = path.display().to_string();
        let lint = |text: &str| check_with(&file, text, &catalogs, supplies.as_ref());
        let checked = read_policy(&path)
            .and_then(|text| if args.fix { fix(&path, &text, lint) } else { Ok((lint(&text), 0)) });
        match checked {
            Ok((findings, fixed)) => {
                outcome.add(findings);
                outcome.fixed += fixed;
            }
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

/// A fix may uncover another, as when it mends a `let` that several rules use.
fn fix(path: &Path, text: &str, lint: impl Fn(&str) -> Findings) -> Result<(Findings, u64), Error> {
    let (mut text, mut total) = (text.to_owned(), 0);
    let mut findings = lint(&text);
    for _ in 0..MOST_ROUNDS {
        let (fixed, count @ 1..) = findings.fixed(&text) else { break };
        (text, total) = (fixed, total + count as u64);
        findings = lint(&text);
    }
    if total > 0 {
        replace_file(path, &text)?;
    }
    Ok((findings, total))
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
