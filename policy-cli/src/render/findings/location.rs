//! A file's name as a code host knows it.

use std::env;
use std::path::{Component, Path};

/// The path from the working directory with `/` between names, if the file lies below it.
pub(super) fn relative_path(file: &str) -> Option<String> {
    let mut path = Path::new(file);
    if path.is_absolute() {
        path = path.strip_prefix(env::current_dir().ok()?).ok()?;
    }
    let parts = path.components().filter(|part| *part != Component::CurDir);
    let names = parts.map(|part| match part {
        Component::Normal(name) => name.to_str(),
        _ => None,
    });
    Some(names.collect::<Option<Vec<_>>>()?.join("/"))
}
