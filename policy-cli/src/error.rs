//! Why a command could not do its job.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use policy_eval::{CompileError, MAX_POLICY_BYTES, RequestError, printable};

use crate::input::NotText;
use crate::output::{Output, Tone};

/// How a user of the small build gets what it lacks.
pub(crate) const GET_FULL: &str = "install gavel again without --no-default-features";

#[derive(Debug, thiserror::Error)]
pub(crate) enum Error {
    #[error("cannot read {path}: {source}")]
    Read { path: PathBuf, source: io::Error },
    #[error("{0} is larger than {mib} MiB, the bound on a policy file", mib = MAX_POLICY_BYTES >> 20)]
    PolicyTooLarge(PathBuf),
    #[error("{0} is larger than {mib} MiB, the bound on a catalog", mib = MAX_POLICY_BYTES >> 20)]
    CatalogTooLarge(PathBuf),
    #[error("{0} is larger than {mib} MiB, the bound on a configuration", mib = MAX_POLICY_BYTES >> 20)]
    ConfigTooLarge(PathBuf),
    #[error("{path}:{line}: {cause}")]
    Config { path: PathBuf, line: usize, cause: String },
    #[error(
        "there is no policy to enforce: give --policy, or `policies` in --config, or --observe"
    )]
    NoPolicy,
    #[error("{0} is empty: it has no rule. To refuse everything, write `default deny`")]
    EmptyPolicy(PathBuf),
    #[error("{0} names no server: add an [upstreams.NAME] or a [manifest.SERVER.TOOL]")]
    NoServers(PathBuf),
    #[error(
        "--user, --role and --cwd are for stdio: over HTTP, a caller is who its token says, and `cwd` is set in the configuration"
    )]
    CallerOverHttp,
    #[error(
        "there is no {0} to find the server in: give its address with --url, as for `gavel wrap`"
    )]
    NoConfigToLogIn(PathBuf),
    #[error("a change of `{0}` needs a restart")]
    NeedsRestart(&'static str),
    #[error("--observe cannot be used: the configuration says mode = \"production\"")]
    ObserveInProduction,
    #[error("the operating system has no name for your user, and an answer needs one")]
    NoUser,
    #[error("cannot use {path} as a catalog: {cause}")]
    Catalog { path: PathBuf, cause: String },
    #[error("{path}:{line}: {source}")]
    NotText { path: PathBuf, line: usize, source: NotText },
    #[error("cannot replace {path}: {source}")]
    Replace { path: PathBuf, source: io::Error },
    #[error("cannot make {path}: {source}")]
    Create { path: PathBuf, source: io::Error },
    #[error("a policy with errors cannot be formatted")]
    Unformattable(Vec<policy_eval::Diagnostic>),
    #[error("there is no policy to check: give a PATH, or `policies` in --config")]
    NothingToCheck,
    #[error("no .policy file below {0}")]
    NoPolicies(PathBuf),
    #[error(transparent)]
    Compile(#[from] CompileError),
    #[error(transparent)]
    Request(#[from] RequestError),
    #[cfg(feature = "full")]
    #[error("{path} has no [upstreams.{name}]")]
    NoUpstream { path: PathBuf, name: String },
    #[cfg(feature = "full")]
    #[error("the environment variable that --client-secret-env names is unset or empty")]
    NoClientSecret,
    #[error("the environment variable that --token-env names is unset or empty")]
    NoToken,
    #[error(
        "there is no store at {0}: record calls with `gavel wrap --observe` or `gavel observe`, \
         or name the store that they used with --store"
    )]
    NoStore(PathBuf),
    #[error("{0} holds no call yet: record some with `gavel wrap --observe` or `gavel observe`")]
    NoCalls(PathBuf),
    #[cfg(feature = "full")]
    #[error(transparent)]
    Location(#[from] policy_guard::local::LocationError),
    /// A bare `?` on I/O means output; input goes through [`Error::reading`].
    #[error("cannot write the output: {0}")]
    Write(#[from] io::Error),
    #[error("this build of gavel has no `{0}` command: {GET_FULL}")]
    NotBuilt(&'static str),
    #[cfg(feature = "full")]
    #[error("cannot read what {0} sent: {1}")]
    Payload(&'static str, agent_hooks::PayloadError),
    #[cfg(feature = "full")]
    #[error("the store {0} is locked, full or out of reach, so the call could not be recorded")]
    Unrecorded(String),
    #[cfg(feature = "full")]
    #[error("{0}")]
    Answer(String),
    #[cfg(feature = "full")]
    #[error("{0}")]
    Install(String),
    #[cfg(feature = "full")]
    #[error(transparent)]
    Guard(#[from] policy_guard::BuildError),
    #[cfg(feature = "full")]
    #[error(transparent)]
    Settings(#[from] mcp_calls::SettingsError),
    #[cfg(feature = "full")]
    #[error("a query has at most {} characters", mcp_gateway::search::MAX_QUERY_CHARS)]
    QueryTooLong,
    #[cfg(feature = "full")]
    #[error(transparent)]
    Url(#[from] mcp_gateway::UrlError),
    #[cfg(feature = "full")]
    #[error(transparent)]
    Gateway(#[from] mcp_gateway::Error),
    #[cfg(feature = "full")]
    #[error(transparent)]
    Audit(#[from] policy_guard::AuditError),
    #[cfg(feature = "full")]
    #[error(transparent)]
    Store(#[from] policy_guard::StoreError),
}

impl Error {
    /// For `map_err`: names the file that could not be read.
    pub(crate) fn reading(path: &Path) -> impl Fn(io::Error) -> Self {
        move |source| Self::Read { path: path.to_owned(), source }
    }

    /// Prints the error on standard error.
    pub(crate) fn report(&self) {
        let mut err = Output::stderr();
        // If standard error fails too, the exit status is all that is left.
        let _ = self.write(&mut err).and_then(|()| err.flush());
    }

    fn write(&self, err: &mut Output) -> io::Result<()> {
        let diagnostics = match self {
            Self::Compile(error) => error.diagnostics(),
            Self::Unformattable(diagnostics) => diagnostics,
            _ => &[],
        };
        if !diagnostics.is_empty() {
            return diagnostics.iter().try_for_each(|diagnostic| {
                let rendered = diagnostic.render(err.has_colour());
                writeln!(err, "{}\n", rendered.trim_end())
            });
        }
        let label = err.paint(Tone::Bad, "error");
        writeln!(err, "{label}: {}", printable(&self.to_string()))
    }
}
