//! Reloads a guard's policy when its files change.

use std::{io, path::PathBuf};

use policy_eval::{Diagnostic, Policy};

use super::files::{WatchedFiles, without_bom};
use crate::{Event, Guard, background::Repeating};

const MAX_LOGGED_ERRORS: usize = 20;

/// Keeps a guard's policy in step with its files until it is dropped; see [`Guard::watch`].
#[derive(Debug)]
#[must_use = "dropping it stops the watching"]
pub struct Watcher {
    pub(super) _thread: Repeating,
}

impl Guard {
    /// Reloads the policy whenever `layers`, its files in order, change, and then calls
    /// `reloaded` on the watcher's thread.
    ///
    /// Contents are loaded once they have stood still for 200 ms. If a file is missing, broken or
    /// has no rule, or [`reload`](Self::reload) refuses, the policy in force stays and an error is
    /// logged, once for each change.
    ///
    /// # Errors
    /// When there is no layer, one is a pipe or the like, which cannot be read twice, or no thread
    /// can be started.
    pub fn watch(
        &self,
        layers: impl IntoIterator<Item = impl Into<PathBuf>>,
        mut reloaded: impl FnMut() + Send + 'static,
    ) -> io::Result<Watcher> {
        let mut files = Layers::new(self.clone(), layers.into_iter().map(Into::into).collect())?;
        let round = move || match files.poll() {
            None => {}
            Some(Ok(())) => {
                tracing::info!(hash = %files.guard.policy_hash(), "reloaded the policy");
                reloaded();
            }
            Some(Err(errors)) => {
                errors.iter().take(MAX_LOGGED_ERRORS).for_each(|error| tracing::error!("{error}"));
                tracing::error!("POLICY NOT RELOADED: the last good one stays in force");
                files.guard.shared.listeners.tell(Event::ReloadFailed { errors: &errors });
            }
        };
        let interval = WatchedFiles::INTERVAL;
        Ok(Watcher { _thread: Repeating::start("gavel-watcher", interval, interval, round)? })
    }
}

struct Layers {
    guard: Guard,
    files: WatchedFiles,
    /// What was last loaded or refused.
    texts: Vec<Result<String, String>>,
}

impl Layers {
    fn new(guard: Guard, paths: Vec<PathBuf>) -> io::Result<Self> {
        if paths.is_empty() {
            return Err(io::Error::other("there is no policy file"));
        }
        if let Some(odd) = paths.iter().find(|it| it.exists() && !it.is_file()) {
            return Err(io::Error::other(format!("{} is not a regular file", odd.display())));
        }
        // From the policy and not the disk, so that a change since it was read is not missed.
        let texts: Vec<_> = guard.policy().sources().map(|text| Ok(without_bom(text))).collect();
        let mut files = WatchedFiles::default();
        files.watch(paths);
        if !files.texts().map(|(_, text)| text).eq(&texts) {
            files.forget();
        }
        Ok(Self { guard, files, texts })
    }

    /// What came of a change, if one has just settled.
    fn poll(&mut self) -> Option<Result<(), Vec<String>>> {
        self.files.poll().then_some(())?;
        let texts: Vec<_> = self.files.texts().map(|(_, text)| text.clone()).collect();
        (texts != self.texts).then_some(())?;
        self.texts = texts;
        Some(self.load())
    }

    fn load(&self) -> Result<(), Vec<String>> {
        self.guard.reload(compile(&self.files, None)?).map_err(|error| vec![error.to_string()])
    }
}

/// The files as they were last reported, and then `last`, by name and text.
pub(super) fn compile(
    files: &WatchedFiles,
    last: Option<(&str, &str)>,
) -> Result<Policy, Vec<String>> {
    let mut builder = Policy::builder().host_enforces_limits();
    for (path, text) in files.texts() {
        let text = text.as_ref().map_err(|cause| vec![cause.clone()])?;
        builder = builder.layer(&path.display().to_string(), text);
    }
    let policy =
        (last.into_iter().fold(builder, |builder, (name, text)| builder.layer(name, text)))
            .build()
            .map_err(|error| error.diagnostics().iter().map(one_line).collect::<Vec<_>>())?;
    match policy.empty_layer().and_then(|layer| files.texts().nth(layer)) {
        Some((path, _)) => Err(vec![format!("{} is empty: it has no rule", path.display())]),
        None => Ok(policy),
    }
}

fn one_line(it: &Diagnostic) -> String {
    let help = it.help().map(|help| format!(" ({help})")).unwrap_or_default();
    format!("{}:{}:{}: {}{help}", it.file(), it.line(), it.column(), it.message())
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::{super::files::POLLS_BETWEEN_READS, *};

    fn watching(text: &str) -> (tempfile::TempDir, PathBuf, Layers) {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("a.policy");
        fs::write(&path, text).unwrap();
        let guard = Guard::new(Policy::compile("a.policy", text).unwrap()).unwrap();
        let files = Layers::new(guard, vec![path.clone()]).unwrap();
        (folder, path, files)
    }

    fn polls(files: &mut Layers) -> Vec<Result<(), Vec<String>>> {
        (0..2 * POLLS_BETWEEN_READS).filter_map(|_| files.poll()).collect()
    }

    #[test]
    fn a_file_that_is_still_being_written_is_not_loaded() {
        let (_folder, path, mut files) = watching("\u{feff}allow a\r\n");
        assert_eq!(polls(&mut files), []);
        for part in ["", "allow *\n", "allow *\ndeny b\n"] {
            fs::write(&path, part).unwrap();
            assert_eq!(files.poll(), None);
        }
        assert_eq!(files.poll(), Some(Ok(())));
        assert_eq!(files.guard.policy().rules().count(), 2);
    }

    #[test]
    fn a_bad_change_is_reported_once_and_changes_nothing() {
        let (_folder, path, mut files) = watching("allow a");
        let hash = files.guard.policy_hash();
        let changes: [(Option<&[u8]>, _); 5] = [
            (Some(b"\nalow a"), "a.policy:2:1"),
            (Some(b"# soon\n"), "is empty"),
            (Some(b"ask a via nobody"), "no channel named"),
            (Some(b"allow \xff"), "utf-8"),
            (None, "cannot read"),
        ];
        for (bytes, cause) in changes {
            bytes.map_or_else(|| fs::remove_file(&path), |it| fs::write(&path, it)).unwrap();
            let seen = polls(&mut files);
            assert!(matches!(&seen[..], [Err(causes)] if causes[0].contains(cause)), "{seen:?}");
            assert_eq!(files.guard.policy_hash(), hash);
        }
    }

    #[cfg(unix)]
    #[test]
    fn a_swapped_link_is_followed() {
        let (folder, path, mut files) = watching("allow a");
        assert_eq!(polls(&mut files), []);
        let [target, link] = ["target", "link"].map(|name| folder.path().join(name));
        fs::write(&target, "allow b").unwrap();
        std::os::unix::fs::symlink(target, &link).unwrap();
        fs::rename(link, path).unwrap();
        assert_eq!([files.poll(), files.poll()], [None, Some(Ok(()))]);
    }
}
