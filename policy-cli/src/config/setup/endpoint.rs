//! The keys that say how to reach an upstream or a manifest's tool.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::ops::Range;
use std::path::{self, Path, PathBuf};

use mcp_gateway::{Endpoint, ServerCommand, ServerUrl};
use toml::Spanned;

use crate::config::Config;
use crate::error::Error;

pub(super) struct EndpointKeys<'c> {
    /// The table's span.
    pub(super) at: Range<usize>,
    pub(super) command: Option<&'c Vec<String>>,
    pub(super) url: Option<&'c Spanned<String>>,
    pub(super) cwd: Option<&'c PathBuf>,
    /// Literal values.
    pub(super) env: &'c BTreeMap<String, String>,
    /// The child's variable, and ours that holds its value.
    pub(super) env_from: &'c BTreeMap<String, Spanned<String>>,
    /// Our variable that holds a bearer token.
    pub(super) token_env: Option<&'c Spanned<String>>,
    /// A header, and our variable that holds its value.
    pub(super) headers_env: &'c BTreeMap<String, Spanned<String>>,
}

/// Gives the value of the variable that a key names.
type Secrets<'s> = &'s dyn Fn(&str, &Spanned<String>) -> Result<String, Error>;

impl Config {
    pub(super) fn endpoint(&self, keys: &EndpointKeys) -> Result<Endpoint, Error> {
        let endpoint = self.endpoint_with(keys, &|key, name| self.source.secret(key, name))?;
        // The operating system would blame the program.
        if keys.cwd.is_some_and(|cwd| !self.source.resolve(cwd).is_dir()) {
            return Err(self.source.error(keys.at.clone(), "`cwd` is not a folder"));
        }
        Ok(endpoint)
    }

    /// Finds every mistake that does not depend on this machine, and looks up no secret.
    pub(super) fn check_endpoint(&self, keys: &EndpointKeys) -> Result<Endpoint, Error> {
        self.endpoint_with(keys, &|_, _| Ok(String::new()))
    }

    fn endpoint_with(&self, keys: &EndpointKeys, secrets: Secrets) -> Result<Endpoint, Error> {
        let of_command = [
            ("cwd", keys.cwd.is_some()),
            ("env", !keys.env.is_empty()),
            ("env_from", !keys.env_from.is_empty()),
        ];
        let of_url = [
            ("token_env", keys.token_env.is_some()),
            ("headers_env", !keys.headers_env.is_empty()),
        ];
        let refuse = |strays: &[(&str, bool)], kind: &str| match strays.iter().find(|it| it.1) {
            Some((key, _)) => {
                Err(self.source.error(keys.at.clone(), format!("`{key}` goes only with `{kind}`")))
            }
            None => Ok(()),
        };
        match (keys.command, keys.url) {
            (Some(words), None) => {
                refuse(&of_url, "url")?;
                self.server_command(words, keys, secrets).map(Endpoint::Command)
            }
            (None, Some(url)) => {
                refuse(&of_command, "command")?;
                self.server_url(url, keys, secrets).map(Endpoint::Http)
            }
            _ => Err(self.source.error(keys.at.clone(), "give exactly one of `command` and `url`")),
        }
    }

    fn server_command(
        &self,
        words: &[String],
        keys: &EndpointKeys,
        secrets: Secrets,
    ) -> Result<ServerCommand, Error> {
        let bad = |cause: &str| self.source.error(keys.at.clone(), cause);
        let (program, arguments) = (words.split_first())
            .filter(|(program, _)| !program.is_empty())
            .ok_or_else(|| bad("`command` starts with a program, as in [\"git\", \"status\"]"))?;
        let mut names = keys.env.keys().chain(keys.env_from.keys());
        if names.any(|name| name.is_empty() || name.contains(['=', '\0'])) {
            return Err(bad("a variable's name is not empty, and holds no `=`"));
        }
        if keys.env.keys().any(|name| keys.env_from.contains_key(name)) {
            return Err(bad("a variable is set by both `env` and `env_from`"));
        }

        // Absolute, since the child starts in another folder than ours.
        let beside_file = |path: &Path| {
            let path = Path::new(".").join(self.source.resolve(path));
            path::absolute(&path).map_err(Error::reading(&path))
        };
        let program = if program.contains(path::is_separator) {
            beside_file(Path::new(program))?.into()
        } else {
            OsString::from(program)
        };
        let words = [program].into_iter().chain(arguments.iter().map(Into::into));
        let folder = beside_file(keys.cwd.map_or(Path::new(""), PathBuf::as_path))?;
        let mut command = ServerCommand::new(words).isolated_in(folder);
        for (name, value) in keys.env {
            command = command.with_variable(name, value);
        }
        for (name, ours) in keys.env_from {
            command = command.with_variable(name, &secrets("env_from", ours)?);
        }
        Ok(command)
    }

    fn server_url(
        &self,
        url: &Spanned<String>,
        keys: &EndpointKeys,
        secrets: Secrets,
    ) -> Result<ServerUrl, Error> {
        let at = |key: &Spanned<String>, error| self.source.error(key.span(), error);
        let mut server = ServerUrl::new(url.get_ref()).map_err(|error| at(url, error))?;
        if let Some(ours) = keys.token_env {
            let token = secrets("token_env", ours)?;
            server = server.with_bearer(&token).map_err(|error| at(ours, error))?;
        }
        for (name, ours) in keys.headers_env {
            let value = secrets("headers_env", ours)?;
            server = server.with_header(name, &value).map_err(|error| at(ours, error))?;
        }
        Ok(server)
    }
}
