//! Tells which handles are open: each holds a lock on an empty file beside the store.

use std::{
    ffi::OsString,
    fs::{self, File, TryLockError},
    io,
    path::{Path, PathBuf},
};

pub(super) struct Presence {
    /// The store's path and `-live-`.
    prefix: OsString,
    path: PathBuf,
    _locked: File,
}

impl Presence {
    pub(super) fn announce(store: &Path, instance: &str) -> io::Result<Self> {
        let mut prefix = store.as_os_str().to_owned();
        prefix.push("-live-");
        let path = path_of(&prefix, instance);
        let mut options = File::options();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        loop {
            let file = options.write(true).create(true).open(&path)?;
            file.lock()?;
            // Whoever shares the store must be able to test the lock.
            file.set_permissions(fs::metadata(store)?.permissions())?;
            // Until it was locked, another process could take it for a leftover.
            if fs::exists(&path)? {
                let presence = Self { prefix, path, _locked: file };
                presence.sweep();
                return Ok(presence);
            }
        }
    }

    /// Also removes the file of a handle that is gone.
    pub(super) fn is_alive(&self, instance: &str) -> io::Result<bool> {
        // It comes from a record, and must not lead to another file.
        if instance.is_empty() || !instance.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            return Ok(false);
        }
        let path = path_of(&self.prefix, instance);
        let file = match File::open(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(false),
            opened => opened?,
        };
        match file.try_lock_shared() {
            Ok(()) => {
                if file.metadata()?.len() == 0 {
                    drop(fs::remove_file(path));
                }
                Ok(false)
            }
            Err(TryLockError::WouldBlock) => Ok(true),
            Err(TryLockError::Error(error)) => Err(error),
        }
    }

    /// Removes what killed processes left. One that stays does no harm.
    fn sweep(&self) {
        let prefix = self.prefix.to_string_lossy();
        for entry in
            self.path.parent().and_then(|it| it.read_dir().ok()).into_iter().flatten().flatten()
        {
            if let Some(instance) = entry.path().to_string_lossy().strip_prefix(&*prefix) {
                drop(self.is_alive(instance));
            }
        }
    }
}

fn path_of(prefix: &OsString, instance: &str) -> PathBuf {
    let mut path = prefix.clone();
    path.push(instance);
    path.into()
}

impl Drop for Presence {
    fn drop(&mut self) {
        drop(fs::remove_file(&self.path));
    }
}
