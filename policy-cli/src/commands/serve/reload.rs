//! Reads `gavel.toml` again when it, or a catalog that it names, has changed.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, SystemTime};

use crate::config::Config;
use crate::error::Error;

const INTERVAL: Duration = Duration::from_millis(200);

/// Where a path leads, and that file's length and time of writing.
type Stamp = Option<(PathBuf, u64, SystemTime)>;

/// What a command made of one reading of the file.
pub(crate) trait Reloaded {
    fn config(&self) -> &Config;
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
    let mut files = named_by(path, generation.config());
    let mut settled = stamps(&files);
    if !generation.config().is_as_saved() {
        settled.clear();
    }
    let mut last_seen = settled.clone();
    while stopped.recv_timeout(INTERVAL) == Err(RecvTimeoutError::Timeout) {
        let seen = stamps(&files);
        // A file that is still being written could lack a restriction.
        let is_still = seen == last_seen;
        last_seen = seen;
        if !is_still || last_seen == settled {
            continue;
        }
        let next_files = match load(&generation) {
            Ok(_) if stamps(&files) != last_seen => continue,
            Ok((next, plan)) => {
                apply(plan);
                generation = next;
                named_by(path, generation.config())
            }
            Err(error) => {
                tracing::error!("{error}");
                tracing::error!("CONFIGURATION NOT RELOADED: the last good one stays in force");
                // The fault may be in a policy, whose repair should bring another try.
                let failed = Config::load(Some(path)).unwrap_or_default();
                named_by(path, &failed).into_iter().chain(failed.policies()).collect()
            }
        };
        // A file that was watched already keeps the stamp from before it was read.
        let before =
            |path| Some(files.iter().zip(&last_seen).find(|(it, _)| *it == path)?.1.clone());
        settled =
            next_files.iter().map(|path| before(path).unwrap_or_else(|| stamp(path))).collect();
        (files, last_seen) = (next_files, settled.clone());
    }
}

fn named_by(path: &Path, config: &Config) -> Vec<PathBuf> {
    let catalogs = config.upstreams().filter_map(|upstream| upstream.catalog());
    [path.to_owned()].into_iter().chain(catalogs).collect()
}

fn stamps(files: &[PathBuf]) -> Vec<Stamp> {
    files.iter().map(|path| stamp(path)).collect()
}

/// `None` for a pipe too, which cannot be read twice.
fn stamp(path: &Path) -> Stamp {
    let file = fs::metadata(path).ok().filter(fs::Metadata::is_file)?;
    Some((path.canonicalize().ok()?, file.len(), file.modified().ok()?))
}
