//! Reading the catalogs that `--tools` names.

use std::path::{Path, PathBuf};

use policy_eval::tooling::{CatalogError, Catalogs};
use serde_json::Value;

use super::policies::read_text;
use crate::error::Error;

#[derive(clap::Args)]
pub(crate) struct CatalogArgs {
    /// A server's catalog, as `gavel tools` prints it. Repeat it for each server
    #[arg(long, value_name = "SERVER=FILE", value_parser = CatalogFile::parse)]
    tools: Vec<CatalogFile>,
}

#[derive(Clone)]
struct CatalogFile {
    server: String,
    path: PathBuf,
}

impl CatalogArgs {
    /// Each server, with its file.
    pub(crate) fn files(&self) -> impl Iterator<Item = (&str, &Path)> {
        self.tools.iter().map(|it| (it.server.as_str(), it.path.as_path()))
    }

    pub(crate) fn load(&self) -> Result<Catalogs, Error> {
        let mut catalogs = Catalogs::default();
        for CatalogFile { server, path } in &self.tools {
            let bad = |cause: String| Error::Catalog { path: path.clone(), cause };
            catalogs.add(server, &read_catalog(path)?).map_err(|error| bad(error.to_string()))?;
        }
        Ok(catalogs)
    }
}

/// A whole `tools/list` result, from a file that holds one, its JSON-RPC response or just its tools.
pub(crate) fn read_catalog(path: &Path) -> Result<Value, Error> {
    let bad = |cause| Error::Catalog { path: path.to_owned(), cause };
    let text = read_text(path, Error::CatalogTooLarge)?;
    let mut file: Value = serde_json::from_str(text.strip_prefix('\u{FEFF}').unwrap_or(&text))
        .map_err(|error| bad(format!("it is not JSON: {error}")))?;
    let result = file.get_mut("result").map(Value::take).unwrap_or(file);
    if result.get("nextCursor").and_then(Value::as_str).is_some_and(|it| !it.is_empty()) {
        return Err(bad(CatalogError::Partial.to_string()));
    }
    Ok(if result.is_array() { Value::from_iter([("tools", result)]) } else { result })
}

impl CatalogFile {
    fn parse(argument: &str) -> Result<Self, &'static str> {
        let (server, path) = (argument.split_once('='))
            .filter(|(server, path)| !server.is_empty() && !path.is_empty())
            .ok_or("write the server's name and its catalog, as in git=git.json")?;
        if server.contains(['.', '*']) {
            return Err("a server's name holds no `.` or `*`");
        }
        Ok(Self { server: server.to_owned(), path: path.into() })
    }
}
