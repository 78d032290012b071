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
    /// The file that would be run, by the command's own `PATH` and folder.
    ///
    /// # Errors
    /// When there is no such file that can be run.
    pub fn locate(&self) -> Result<PathBuf, Error> {
        let program = Path::new(&self.program);
        let own = self.variables.iter().rfind(|(name, _)| name == "PATH");
        let search = own.map(|(_, path)| OsString::from(path)).or_else(|| env::var_os("PATH"));
        let places = match search {
            Some(search) if program.components().count() == 1 => {
                env::split_paths(&search).map(|folder| folder.join(program)).collect()
            }
            _ => vec![program.to_owned()],
        };
        let start = self.isolated_in.clone().unwrap_or_default();
        places.into_iter().find_map(|place| runnable(start.join(place))).ok_or_else(|| {
            let missing = io::Error::new(io::ErrorKind::NotFound, "there is no such executable");
            Error::Spawn { program: self.program(), source: Arc::new(missing) }
        })
    }
}

#[cfg(unix)]
fn runnable(file: PathBuf) -> Option<PathBuf> {
    use std::os::unix::fs::PermissionsExt;

    let found = file.metadata().ok()?;
    (found.is_file() && found.permissions().mode() & 0o111 != 0).then_some(file)
}

#[cfg(not(unix))]
fn runnable(file: PathBuf) -> Option<PathBuf> {
    let file = if file.extension().is_some() { file } else { file.with_extension("exe") };
    file.is_file().then_some(file)
}
