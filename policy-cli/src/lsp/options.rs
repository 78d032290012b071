//! The catalogs that a client names in `initializationOptions`.

use std::collections::BTreeMap;
use std::error::Error;
use std::path::PathBuf;

use clap::{Args, Command, FromArgMatches};
use policy_eval::tooling::Catalogs;
use serde::Deserialize;
use serde_json::Value;
use url::Url;

use crate::input::CatalogArgs;

/// None if the parameters of `initialize` name no catalogs.
pub(super) fn catalogs(params: &Value) -> Result<Option<Catalogs>, Box<dyn Error>> {
    let Some(tools) = params.pointer("/initializationOptions/tools") else {
        return Ok(None);
    };
    let tools = BTreeMap::<String, PathBuf>::deserialize(tools)
        .map_err(|_| r#"write `tools` as in {"git": "git.json"}"#)?;
    let root = ["/workspaceFolders/0/uri", "/rootUri"]
        .iter()
        .find_map(|place| Url::parse(params.pointer(place)?.as_str()?).ok()?.to_file_path().ok())
        .unwrap_or_default();
    // Read as flags, so that both ways of naming a catalog obey the same rules.
    let flags = (tools.iter())
        .map(|(server, path)| format!("--tools={server}={}", root.join(path).display()));
    let command = CatalogArgs::augment_args(Command::new("lsp").no_binary_name(true));
    let matches = command.try_get_matches_from(flags).map_err(|error| {
        error.source().map_or_else(|| error.to_string(), |cause| cause.to_string())
    })?;
    Ok(Some(CatalogArgs::from_arg_matches(&matches)?.load()?))
}
