//! Finds a command's program without running it.

use std::{
    env,
    ffi::OsString,
    io,
    path::{Path, PathBuf},
    sync::Arc,
};

use super::ServerCommand;
use crate::error::Error;

impl ServerCommand {
    /// The file that would be run, by the command's own `PATH` and folder, and by `PATHEXT` on
    /// Windows.
    ///
    /// # Errors
    /// When there is no such file that can be run.
    pub fn locate(&self) -> Result<PathBuf, Error> {
        let own = self.variables.iter().rfind(|(name, _)| name == "PATH");
        let search = own.map(|(_, path)| OsString::from(path)).or_else(|| env::var_os("PATH"));
        let start = self.isolated_in.as_deref().unwrap_or(Path::new("."));
        which::which_in(&self.program, search, start).map_err(|_| {
            let missing = io::Error::new(io::ErrorKind::NotFound, "there is no such executable");
            Error::Spawn { program: self.program(), source: Arc::new(missing) }
        })
    }
}
