//! Who is calling on stdio, where a process serves one user.

use std::path::{Path, PathBuf};

use policy_eval::request_from_assignments;
use policy_guard::Caller;

use crate::config::Config;
use crate::error::Error;

#[derive(Clone, clap::Args)]
pub(crate) struct CallerArgs {
    /// `user` in the policy [default: the operating system's user]
    #[arg(long, value_name = "NAME")]
    user: Option<String>,
    /// One of `roles` in the policy; repeat it for more
    #[arg(long = "role", value_name = "NAME")]
    roles: Vec<String>,
    /// `cwd` in the policy: where the server resolves relative paths from [default: unknown]
    #[arg(long, value_name = "DIR")]
    cwd: Option<PathBuf>,
    /// `context.KEY` in the policy; VALUE is read as in `gavel eval`. Repeat it for more
    #[arg(long, value_name = "KEY=VALUE")]
    context: Vec<String>,
}

impl CallerArgs {
    pub(crate) fn is_given(&self) -> bool {
        self.user.is_some() || !self.roles.is_empty() || self.cwd.is_some()
    }

    /// Loads the configuration, with `--context` laid over its own.
    pub(crate) fn config(&self, path: Option<&Path>) -> Result<Config, Error> {
        let words: Vec<_> = self.context.iter().map(|word| format!("context.{word}")).collect();
        let (given, mut config) = (request_from_assignments("", &words)?, Config::load(path)?);
        given.get("context").inspect(|context| config.add_context(context));
        Ok(config)
    }

    /// What cannot be found out stays unknown, which never loosens a verdict.
    pub(crate) fn caller(&self, config: &Config) -> Result<Caller, Error> {
        let mut caller = Caller::new().roles(&self.roles).context(config.context().clone());
        if let Some(cwd) = config.cwd()? {
            caller = caller.cwd(cwd);
        }
        if let Some(user) = self.user.clone().or_else(|| whoami::username().ok()) {
            caller = caller.user(user);
        }
        if let Some(home) = std::env::home_dir().as_deref().and_then(Path::to_str) {
            caller = caller.home(home);
        }
        if let Some(given) = &self.cwd
            && let Some(cwd) = std::path::absolute(given).map_err(Error::reading(given))?.to_str()
        {
            caller = caller.cwd(cwd);
        }
        Ok(caller)
    }
}
