//! A server's process, and everything that it starts in turn.

mod locate;

use std::{
    ffi::OsString,
    io,
    path::PathBuf,
    process::{ExitStatus, Stdio},
    sync::Arc,
    time::Duration,
};

use tokio::{
    process::{Child, ChildStdin, ChildStdout, Command},
    time::timeout,
};

use self::group::Group;
use crate::error::Error;

/// How long a server has to exit after its input is closed, and again after SIGTERM.
const GRACE: Duration = Duration::from_secs(1);

/// What an isolated child still inherits, besides `LC_*`: where things are, and how to show text.
#[cfg(not(windows))]
const BASICS: &[&str] =
    &["HOME", "LANG", "LANGUAGE", "LOGNAME", "PATH", "SHELL", "TERM", "TMPDIR", "TZ", "USER"];
#[cfg(windows)]
const BASICS: &[&str] = &[
    "APPDATA",
    "COMSPEC",
    "HOMEDRIVE",
    "HOMEPATH",
    "LOCALAPPDATA",
    "PATH",
    "PATHEXT",
    "PROCESSOR_ARCHITECTURE",
    "PROGRAMFILES",
    "SYSTEMDRIVE",
    "SYSTEMROOT",
    "TEMP",
    "TMP",
    "USERNAME",
    "USERPROFILE",
    "WINDIR",
];

/// How to start a stdio server. No shell reads it.
#[derive(Clone, PartialEq)]
pub struct ServerCommand {
    program: OsString,
    arguments: Vec<OsString>,
    withheld: Vec<String>,
    isolated_in: Option<PathBuf>,
    variables: Vec<(String, String)>,
    log: Option<Log>,
}

/// Where standard error goes, in place of ours.
#[derive(Clone)]
struct Log(Arc<io::PipeWriter>);

impl PartialEq for Log {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl ServerCommand {
    /// A program and then its arguments.
    pub fn new(words: impl IntoIterator<Item = OsString>) -> Self {
        let mut words = words.into_iter();
        let program = words.next().unwrap_or_default();
        Self {
            program,
            arguments: words.collect(),
            withheld: Vec::new(),
            isolated_in: None,
            variables: Vec::new(),
            log: None,
        }
    }

    /// Keeps these environment variables from the server.
    #[must_use]
    pub fn withholding<'v>(mut self, variables: impl IntoIterator<Item = &'v str>) -> Self {
        self.withheld.extend(variables.into_iter().map(Into::into));
        self
    }

    /// Starts the server in `folder`, with only the basics of our environment.
    #[must_use]
    pub fn isolated_in(mut self, folder: PathBuf) -> Self {
        self.isolated_in = Some(folder);
        self
    }

    /// Sets an environment variable for the server.
    #[must_use]
    pub fn with_variable(mut self, name: &str, value: &str) -> Self {
        self.variables.push((name.into(), value.into()));
        self
    }

    /// Sends the server's standard error down `pipe`, and not to ours.
    #[must_use]
    pub fn logging_to(mut self, pipe: io::PipeWriter) -> Self {
        self.log = Some(Log(Arc::new(pipe)));
        self
    }

    /// For messages. The arguments may hold a secret.
    pub(crate) fn program(&self) -> String {
        self.program.to_string_lossy().into_owned()
    }
}

fn basic_variables() -> impl Iterator<Item = (OsString, OsString)> {
    let named = BASICS.iter().filter_map(|name| Some((name.into(), std::env::var_os(name)?)));
    named.chain(std::env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"LC_")))
}

pub(crate) struct Process {
    child: Child,
    group: Group,
}

impl Process {
    /// The server shares our standard error and, unless isolated, our environment and directory.
    pub(crate) fn spawn(server: &ServerCommand) -> Result<(Self, ChildStdout, ChildStdin), Error> {
        // Windows itself looks only for `.exe`, and `npx` is `npx.cmd`.
        let program = if cfg!(windows) { server.locate()?.into() } else { server.program.clone() };
        let mut command = Command::new(program);
        command.args(&server.arguments).kill_on_drop(true);
        if let Some(folder) = &server.isolated_in {
            command.current_dir(folder).env_clear().envs(basic_variables());
        }
        for variable in &server.withheld {
            command.env_remove(variable);
        }
        command.envs(server.variables.iter().cloned());
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::inherit());
        if let Some(Log(pipe)) = &server.log {
            command.stderr(pipe.try_clone()?);
        }
        let (mut child, group) = Group::spawn(&mut command).map_err(|source| Error::Spawn {
            program: server.program(),
            source: Arc::new(source),
        })?;
        let (output, input) = child.stdout.take().zip(child.stdin.take()).ok_or(Error::Stopped)?;
        Ok((Self { child, group }, output, input))
    }

    pub(crate) async fn exited(&mut self) -> io::Result<ExitStatus> {
        self.child.wait().await
    }

    /// Ends the server, whose input is closed by now. Returns its status if it went by itself.
    pub(super) async fn end(mut self) -> Option<ExitStatus> {
        let status = timeout(GRACE, self.exited()).await.ok().and_then(Result::ok);
        self.stop().await;
        status
    }

    /// Ends the whole group now, with SIGTERM first if its main process is still there.
    pub(crate) async fn stop(mut self) {
        if !matches!(self.child.try_wait(), Ok(Some(_))) {
            self.group.terminate();
            let _ = timeout(GRACE, self.exited()).await;
        }
        self.group.kill().await;
        let _ = self.child.kill().await;
    }
}

#[cfg(unix)]
mod group {
    use rustix::process::{Pid, Signal, kill_process_group};

    use super::{Child, Command, Stdio, io};

    /// Waits for its input to close, as it does even when we are killed, and then ends its group.
    const WATCHDOG: &str = "trap '' TERM; read -r _; kill -s TERM 0; sleep 1; kill -s KILL 0";

    /// A process group, so that the real server goes too when ours is only `npx`.
    pub(super) struct Group {
        id: Option<Pid>,
        /// Leads the group, which also keeps its id from being reused.
        watchdog: Option<Child>,
    }

    impl Group {
        pub(super) fn spawn(command: &mut Command) -> io::Result<(Child, Self)> {
            let watchdog = Command::new("/bin/sh")
                .args(["-c", WATCHDOG, "gavel-watchdog"])
                .stdin(Stdio::piped())
                .stdout(Stdio::null())
                .stderr(Stdio::null())
                .process_group(0)
                .spawn()
                .inspect_err(|error| {
                    tracing::warn!("the server may outlive a killed gavel: /bin/sh: {error}");
                })
                .ok();
            let id_of = |child: &Child| child.id().and_then(|id| i32::try_from(id).ok());
            let leader = watchdog.as_ref().and_then(id_of);
            let child = command.process_group(leader.unwrap_or(0)).spawn()?;
            let id = leader.or_else(|| id_of(&child)).and_then(Pid::from_raw);
            Ok((child, Self { id, watchdog }))
        }

        pub(super) fn terminate(&self) {
            self.signal(Signal::TERM);
        }

        pub(super) async fn kill(self) {
            self.signal(Signal::KILL);
            if let Some(mut watchdog) = self.watchdog {
                let _ = watchdog.wait().await;
            }
        }

        fn signal(&self, signal: Signal) {
            if let Some(id) = self.id {
                // It fails only when nobody is left.
                let _ = kill_process_group(id, signal);
            }
        }
    }
}

/// Without process groups, only the server's own process is ended.
#[cfg(not(unix))]
mod group {
    use super::{Child, Command, io};

    pub(super) struct Group;

    impl Group {
        pub(super) fn spawn(command: &mut Command) -> io::Result<(Child, Self)> {
            Ok((command.spawn()?, Self))
        }

        pub(super) fn terminate(&self) {}

        pub(super) async fn kill(self) {}
    }
}
