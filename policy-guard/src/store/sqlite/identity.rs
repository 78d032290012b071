//! Notices that the files which a handle has open are no longer the store.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use crate::store::StoreError;

/// The database and its write-ahead log, each with its device and inode.
pub(super) struct Identity([(PathBuf, (u64, u64)); 2]);

impl Identity {
    pub(super) fn of(file: &Path, log: &Path) -> io::Result<Self> {
        Ok(Self([(file.into(), inode(file)?), (log.into(), inode(log)?)]))
    }

    pub(super) fn log_bytes(&self) -> Option<u64> {
        let Self([_, (log, _)]) = self;
        Some(fs::metadata(log).ok()?.len())
    }

    /// SQLite would go on writing to a file that no other process can see.
    pub(super) fn check(&self) -> Result<(), StoreError> {
        self.0.iter().try_for_each(|(path, opened)| {
            let what = match inode(path) {
                Ok(now) if now == *opened => return Ok(()),
                Ok(_) => "was replaced while it was open; restart gavel".to_owned(),
                Err(error) if error.kind() == io::ErrorKind::NotFound => {
                    "was deleted or moved while it was open; restart gavel".to_owned()
                }
                Err(error) => format!("cannot be found: {error}"),
            };
            Err(StoreError::Failed(format!("{} {what}", path.display())))
        })
    }
}

#[cfg(unix)]
fn inode(path: &Path) -> io::Result<(u64, u64)> {
    use std::os::unix::fs::MetadataExt;
    fs::metadata(path).map(|it| (it.dev(), it.ino()))
}

/// Windows lets nobody delete or replace a file that SQLite has open.
#[cfg(not(unix))]
fn inode(path: &Path) -> io::Result<(u64, u64)> {
    fs::metadata(path).map(|_| (0, 0))
}
