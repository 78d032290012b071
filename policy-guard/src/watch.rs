//! Reloads a guard's policy when its files change.

use std::{
    fs::{self, File, Metadata},
    io::{self, Read},
    path::{Path, PathBuf},
    sync::mpsc::{self, RecvTimeoutError},
    thread::{self, JoinHandle},
    time::{Duration, SystemTime},
};

use policy_eval::{Diagnostic, MAX_POLICY_BYTES, Policy};

use crate::Guard;

const INTERVAL: Duration = Duration::from_millis(200);

/// A file system with coarse times can hide a change, so the files are read this often anyway.
const POLLS_BETWEEN_READS: u32 = 25;

const MAX_LOGGED_ERRORS: usize = 20;

/// Keeps a guard's policy in step with its files until it is dropped; see [`Guard::watch`].
#[derive(Debug)]
#[must_use = "dropping it stops the watching"]
pub struct Watcher(Option<(mpsc::Sender<()>, JoinHandle<()>)>);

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
        let mut files = Files::new(self.clone(), layers.into_iter().map(Into::into).collect())?;
        let (stop, stopped) = mpsc::channel();
        let thread = thread::Builder::new().name("gavel-watcher".into()).spawn(move || {
            while stopped.recv_timeout(INTERVAL) == Err(RecvTimeoutError::Timeout) {
                match files.poll() {
                    None => {}
                    Some(Ok(())) => {
                        tracing::info!(hash = %files.guard.policy_hash(), "reloaded the policy");
                        reloaded();
                    }
                    Some(Err(causes)) => {
                        for cause in causes.iter().take(MAX_LOGGED_ERRORS) {
                            tracing::error!("{cause}");
                        }
                        tracing::error!("POLICY NOT RELOADED: the last good one stays in force");
                    }
                }
            }
        })?;
        Ok(Watcher(Some((stop, thread))))
    }
}

impl Drop for Watcher {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.0.take() {
            drop(stop);
            // The thread holds the guard, whose store should close with its last user.
            let _ = thread.join();
        }
    }
}

/// Each file's text, or why it has none.
type Contents = Vec<Result<String, String>>;

/// Length, time of writing and, on Unix, inode and time of change.
type Stamp = (u64, Option<SystemTime>, [i128; 3]);

struct Files {
    guard: Guard,
    paths: Vec<PathBuf>,
    stamps: Vec<Option<Stamp>>,
    polls_since_read: u32,
    /// What was last loaded or refused.
    settled: Contents,
    /// A change that has been seen once.
    candidate: Option<Contents>,
}

impl Files {
    fn new(guard: Guard, paths: Vec<PathBuf>) -> io::Result<Self> {
        if paths.is_empty() {
            return Err(io::Error::other("there is no policy file"));
        }
        if let Some(odd) = paths.iter().find(|it| it.exists() && !it.is_file()) {
            return Err(io::Error::other(format!("{} is not a regular file", odd.display())));
        }
        // From the policy and not the disk, so that a change since it was read is not missed.
        let settled = guard.policy().sources().map(|text| Ok(without_bom(text))).collect();
        let (stamps, polls_since_read, candidate) = Default::default();
        Ok(Self { guard, paths, stamps, polls_since_read, settled, candidate })
    }

    /// What came of a change, if one has just settled.
    fn poll(&mut self) -> Option<Result<(), Vec<String>>> {
        let stamps = self.paths.iter().map(|path| Some(stamp(&fs::metadata(path).ok()?))).collect();
        self.polls_since_read += 1;
        let is_quiet = stamps == self.stamps && self.candidate.is_none();
        if is_quiet && self.polls_since_read < POLLS_BETWEEN_READS {
            return None;
        }
        (self.stamps, self.polls_since_read) = (stamps, 0);
        let named = |path: &Path, error| format!("cannot read {}: {error}", path.display());
        let contents: Contents =
            self.paths.iter().map(|path| read(path).map_err(|error| named(path, error))).collect();
        let previous = self.candidate.take();
        if contents == self.settled {
            return None;
        }
        if previous.as_ref() != Some(&contents) {
            self.candidate = Some(contents);
            return None;
        }
        self.settled = contents;
        Some(self.load())
    }

    fn load(&self) -> Result<(), Vec<String>> {
        let mut builder = Policy::builder().host_enforces_limits();
        for (path, text) in self.paths.iter().zip(&self.settled) {
            let text = text.as_ref().map_err(|cause| vec![cause.clone()])?;
            builder = builder.layer(&path.display().to_string(), text);
        }
        let policy = builder
            .build()
            .map_err(|error| error.diagnostics().iter().map(one_line).collect::<Vec<_>>())?;
        let is_empty = |layer| policy.rules().all(|rule| rule.layer() != layer);
        if let Some((_, path)) = self.paths.iter().enumerate().find(|(layer, _)| is_empty(*layer)) {
            return Err(vec![format!("{} is empty: it has no rule", path.display())]);
        }
        self.guard.reload(policy).map_err(|error| vec![error.to_string()])
    }
}

fn one_line(it: &Diagnostic) -> String {
    let help = it.help().map(|help| format!(" ({help})")).unwrap_or_default();
    format!("{}:{}:{}: {}{help}", it.file(), it.line(), it.column(), it.message())
}

fn read(path: &Path) -> io::Result<String> {
    // Opening a pipe would block.
    if !fs::metadata(path)?.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    let mut bytes = Vec::new();
    File::open(path)?.take(MAX_POLICY_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    if bytes.len() > MAX_POLICY_BYTES {
        return Err(io::ErrorKind::FileTooLarge.into());
    }
    str::from_utf8(&bytes).map(without_bom).map_err(io::Error::other)
}

fn without_bom(text: &str) -> String {
    text.strip_prefix('\u{feff}').unwrap_or(text).to_owned()
}

fn stamp(file: &Metadata) -> Stamp {
    #[cfg(unix)]
    let identity = {
        use std::os::unix::fs::MetadataExt;
        [file.ino().into(), file.ctime().into(), file.ctime_nsec().into()]
    };
    #[cfg(not(unix))]
    let identity = [0; 3];
    (file.len(), file.modified().ok(), identity)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn watching(text: &str) -> (tempfile::TempDir, PathBuf, Files) {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("a.policy");
        fs::write(&path, text).unwrap();
        let guard = Guard::new(Policy::compile("a.policy", text).unwrap()).unwrap();
        let files = Files::new(guard, vec![path.clone()]).unwrap();
        (folder, path, files)
    }

    fn polls(files: &mut Files) -> Vec<Result<(), Vec<String>>> {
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
