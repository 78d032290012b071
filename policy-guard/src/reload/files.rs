//! Tells when some files have changed, and then stood still.

use std::{
    fs::{self, File, Metadata},
    io::{self, Read},
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

use policy_eval::MAX_POLICY_BYTES;

/// A file system with coarse times can hide a change, so the files are read this often anyway.
pub(super) const POLLS_BETWEEN_READS: u32 = 25;

/// A file's text or why it has none, and its time of writing: a `touch` asks for a reload too.
type Contents = (Result<String, String>, Option<SystemTime>);

/// Length, time of writing and, on Unix, inode and time of change.
type Stamp = (u64, Option<SystemTime>, [i128; 3]);

/// Files that are polled for changes.
#[derive(Default)]
pub struct WatchedFiles {
    paths: Vec<PathBuf>,
    stamps: Vec<Option<Stamp>>,
    polls_since_read: u32,
    /// What was last reported.
    settled: Vec<Contents>,
    /// A change that has been seen once.
    candidate: Option<Vec<Contents>>,
}

impl WatchedFiles {
    /// The time to leave between two polls.
    pub const INTERVAL: Duration = Duration::from_millis(200);

    /// Watches `paths` from now on. One that is watched already keeps any change not yet reported.
    pub fn watch(&mut self, paths: Vec<PathBuf>) {
        let known = |path| self.paths.iter().zip(&self.settled).find(|(it, _)| *it == path);
        let settled =
            paths.iter().map(|it| known(it).map_or_else(|| contents(it), |(_, it)| it.clone()));
        *self = Self { settled: settled.collect(), paths, ..Self::default() };
    }

    /// Has the files reported as they are, for a caller whose own copy may be older.
    pub fn forget(&mut self) {
        self.settled.clear();
    }

    /// Whether a change has just stood still since the last poll. A file that is still being
    /// written could lack a restriction.
    pub fn poll(&mut self) -> bool {
        let stamps = self.paths.iter().map(|path| Some(stamp(&fs::metadata(path).ok()?))).collect();
        self.polls_since_read += 1;
        let is_quiet = stamps == self.stamps && self.candidate.is_none();
        if is_quiet && self.polls_since_read < POLLS_BETWEEN_READS {
            return false;
        }
        (self.stamps, self.polls_since_read) = (stamps, 0);
        let (now, previous) = (self.read(), self.candidate.take());
        if now == self.settled {
            return false;
        }
        if previous.as_ref() != Some(&now) {
            self.candidate = Some(now);
            return false;
        }
        self.settled = now;
        true
    }

    /// Whether the files are still as they were last reported.
    pub fn is_current(&self) -> bool {
        self.read() == self.settled
    }

    /// Each file as it was last reported.
    pub(super) fn texts(&self) -> impl Iterator<Item = (&Path, &Result<String, String>)> {
        self.paths.iter().zip(&self.settled).map(|(path, (text, _))| (&**path, text))
    }

    fn read(&self) -> Vec<Contents> {
        self.paths.iter().map(|path| contents(path)).collect()
    }
}

fn contents(path: &Path) -> Contents {
    let written =
        fs::metadata(path).ok().filter(Metadata::is_file).and_then(|it| it.modified().ok());
    (read(path).map_err(|error| format!("cannot read {}: {error}", path.display())), written)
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

pub(super) fn without_bom(text: &str) -> String {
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
