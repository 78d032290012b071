//! `gavel fmt`

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use policy_eval::{printable, tooling};
use tempfile::NamedTempFile;

use super::Status;
use crate::error::Error;
use crate::input::{find_policies, read_policy};
use crate::output::Output;

/// Rewrites policy files in the one canonical layout, keeping their comments
#[derive(clap::Args)]
pub(crate) struct Args {
    /// Write nothing; name the files that would change, and exit 1 if there is one
    #[arg(long)]
    check: bool,
    /// Policy files, or folders that hold them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
}

pub(super) fn run(args: &Args, out: &mut Output) -> Result<Status, Error> {
    let (mut failed, mut changed) = (false, false);
    let verb = if args.check { "would reformat" } else { "formatted" };
    for path in find_policies(&args.paths)? {
        match format_file(&path, args.check) {
            Ok(false) => {}
            Ok(true) => {
                changed = true;
                writeln!(out, "{verb} {}", printable(&path.to_string_lossy()))?;
            }
            Err(error) => {
                failed = true;
                error.report();
            }
        }
    }
    Ok(match (failed, changed && args.check) {
        (true, _) => Status::Failed,
        (false, true) => Status::Found,
        (false, false) => Status::Success,
    })
}

/// Whether the file was not in the layout.
fn format_file(path: &Path, check: bool) -> Result<bool, Error> {
    let text = read_policy(path)?;
    let formatted =
        tooling::format(&path.to_string_lossy(), &text).map_err(Error::Unformattable)?;
    let differs = formatted != text;
    if differs && !check {
        replace(path, &formatted)
            .map_err(|source| Error::Replace { path: path.to_owned(), source })?;
    }
    Ok(differs)
}

/// A reader sees the old text or the new, never a part: half a policy may allow more.
fn replace(path: &Path, text: &str) -> io::Result<()> {
    let target = fs::canonicalize(path)?;
    let old = fs::metadata(&target)?;
    if !old.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    if old.permissions().readonly() {
        return Err(io::Error::other("it is read-only"));
    }
    let mut new = NamedTempFile::new_in(target.parent().unwrap_or(&target))?;
    new.write_all(text.as_bytes())?;
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};
        // Only root can give a file away, and only a member can give it to a group.
        let _ = fchown(new.as_file(), Some(old.uid()), Some(old.gid()))
            .or_else(|_| fchown(new.as_file(), None, Some(old.gid())));
    }
    new.as_file().set_permissions(old.permissions())?;
    new.as_file().sync_all()?;
    new.persist(&target)?;
    Ok(())
}
