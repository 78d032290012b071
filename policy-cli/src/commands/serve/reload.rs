//! Reads `gavel.toml` again when it, or a catalog or a secret's file that it names, has changed.

use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, RecvTimeoutError};

use mcp_gateway::note_reload;
use policy_guard::WatchedFiles;

use crate::config::Config;
use crate::error::Error;

/// What a command made of one reading of the file.
pub(crate) trait Reloaded {
    fn config(&self) -> &Config;

    /// The files that the command line adds to it.
    fn given_files(&self) -> Vec<PathBuf>;
}

/// Runs until the other end of `stopped` is dropped. What `load` gives is applied only if the files
/// stayed as they were meanwhile.
pub(crate) fn follow<E: Reloaded, P>(
    path: &Path,
    mut generation: E,
    load: impl Fn(&E) -> Result<(E, P), Error>,
    apply: impl Fn(P),
    stopped: &Receiver<()>,
) {
    let mut files = WatchedFiles::default();
    files.watch(named_by(path, generation.config()));
    if !generation.config().is_as_saved() {
        files.forget();
    }
    while stopped.recv_timeout(WatchedFiles::INTERVAL) == Err(RecvTimeoutError::Timeout) {
        if !files.poll() {
            continue;
        }
        let next_files = match load(&generation) {
            Ok(_) if !files.is_current() => {
                files.forget();
                continue;
            }
            Ok((next, plan)) => {
                apply(plan);
                note_reload(Ok(()));
                generation = next;
                named_by(path, generation.config())
            }
            Err(error) => {
                note_reload(Err(without_values(&error.to_string())));
                tracing::error!("{error}");
                tracing::error!("CONFIGURATION NOT RELOADED: the last good one stays in force");
                // The fault may be in a policy, whose repair should bring another try.
                let failed = Config::load(Some(path)).unwrap_or_default();
                let files = named_by(path, &failed).into_iter().chain(failed.policies());
                files
                    .chain(generation.config().secret_files())
                    .chain(generation.given_files())
                    .collect()
            }
        };
        files.watch(next_files);
    }
}

/// Everybody who can log in to the console reads this, and a misplaced string may be a secret.
fn without_values(error: &str) -> String {
    let cut = error.split_once(": string \"").and_then(|(before, rest)| {
        Some(format!("{before}: a string, expected {}", rest.rsplit_once("\", expected ")?.1))
    });
    cut.unwrap_or_else(|| error.to_owned())
}

fn named_by(path: &Path, config: &Config) -> Vec<PathBuf> {
    let catalogs = config.upstreams().filter_map(|upstream| upstream.catalog());
    [path.to_owned()].into_iter().chain(catalogs).chain(config.secret_files()).collect()
}
