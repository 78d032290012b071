//! Finding, reading and compiling policy files.

use std::collections::HashSet;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use policy_eval::{MAX_POLICY_BYTES, Policy};
use walkdir::WalkDir;

use super::text::decode;
use crate::error::Error;

/// Compiles the files as layers. Limits are accepted: the caller lists those that apply.
pub(crate) fn load_layers(paths: &[PathBuf]) -> Result<Policy, Error> {
    load_layers_and(paths, None)
}

/// The same, with one more layer, by name and text, that is in no file.
pub(crate) fn load_layers_and(
    paths: &[PathBuf],
    last: Option<(&str, &str)>,
) -> Result<Policy, Error> {
    let layers = paths
        .iter()
        .map(|path| Ok((path.display().to_string(), read_policy(path)?)))
        .collect::<Result<Vec<_>, Error>>()?;
    let mut builder = Policy::builder().host_enforces_limits();
    for (file, text) in layers.iter().map(|(file, text)| (&**file, &**text)).chain(last) {
        builder = builder.layer(file, text);
    }
    Ok(builder.build()?)
}

/// Replaces each folder by the `.policy` files below it, in name order, and drops repeats.
pub(crate) fn find_policies(paths: &[PathBuf]) -> Result<Vec<PathBuf>, Error> {
    let mut files = Vec::new();
    for path in paths {
        if path.is_dir() {
            files.extend(policies_below(path)?);
        } else {
            files.push(path.clone());
        }
    }
    let mut seen = HashSet::new();
    files.retain(|file| seen.insert(file.clone()));
    Ok(files)
}

/// A link named `*.policy` is read; a link to a folder is not entered.
fn policies_below(folder: &Path) -> Result<Vec<PathBuf>, Error> {
    let mut files = Vec::new();
    for entry in WalkDir::new(folder).sort_by_file_name() {
        let entry = entry.map_err(|error| Error::reading(folder)(error.into()))?;
        let path = entry.into_path();
        let extension = path.extension().unwrap_or_default();
        if extension.eq_ignore_ascii_case("policy") && !path.is_dir() {
            files.push(path);
        }
    }
    if files.is_empty() {
        return Err(Error::NoPolicies(folder.to_owned()));
    }
    Ok(files)
}

pub(crate) fn read_policy(path: &Path) -> Result<String, Error> {
    read_text(path, Error::PolicyTooLarge)
}

/// A text file no larger than a policy may be.
pub(crate) fn read_text(path: &Path, too_large: fn(PathBuf) -> Error) -> Result<String, Error> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(MAX_POLICY_BYTES as u64 + 1).read_to_end(&mut bytes))
        .map_err(Error::reading(path))?;
    if bytes.len() > MAX_POLICY_BYTES {
        return Err(too_large(path.to_owned()));
    }
    decode(&bytes).map(str::to_owned).map_err(|source| {
        let before = bytes.iter().take(source.offset);
        Error::NotText {
            path: path.to_owned(),
            line: 1 + before.filter(|byte| **byte == b'\n').count(),
            source,
        }
    })
}
