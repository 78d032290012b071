//! Asks every upstream for its tools, all at once.

use std::io::{self, PipeReader, Read};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::Duration;

use mcp_gateway::{Endpoint, Error as ServerError, Pins, Tool, ToolList};
use policy_eval::quote;

use super::checklist::{Checklist, sentence};
use crate::config::{Config, Upstream};
use crate::error::Error;
use crate::flaws::TELL_AUTHORS;
use crate::servers::Servers;
use crate::words::count;

const PATIENCE: Duration = Duration::from_secs(30);
/// For the end of a server's standard error, should a stray process hold the pipe.
const LAST_WORDS: Duration = Duration::from_secs(1);
const MAX_QUOTED_BYTES: usize = 300;
/// Keeps a server that invents names from filling the screen.
const MAX_FAULTS: usize = 20;

struct Answer {
    catalog: Result<Arc<ToolList>, Error>,
    /// The end of what it wrote to standard error.
    said: String,
}

pub(super) fn check(
    list: &mut Checklist,
    config: &Config,
    servers: &mut Servers,
) -> Result<(), Error> {
    thread::scope(|scope| {
        let start = |upstream: Upstream| {
            let (name, endpoint) = (upstream.name().to_owned(), upstream.plan()?.endpoint);
            let asking = thread::Builder::new().spawn_scoped(scope, move || ask(&name, endpoint));
            Ok(asking.map_err(ServerError::from)?)
        };
        let started: Vec<Result<_, Error>> = config.upstreams().map(start).collect();
        for (upstream, asking) in config.upstreams().zip(started) {
            let answer = match asking {
                Ok(asking) => asking.join().map_err(|_| ServerError::Interrupted)??,
                Err(error) => Answer { catalog: Err(error), said: String::new() },
            };
            report(list, &upstream, answer, servers)?;
        }
        Ok(())
    })
}

/// Its error is gavel's own, and no fault of the server.
fn ask(name: &str, mut endpoint: Endpoint) -> Result<Answer, ServerError> {
    let mut said = None;
    if let Endpoint::Command(command) = endpoint {
        // Shared with ours, it could redraw the terminal.
        let (reader, writer) = io::pipe()?;
        said = Some(listen(reader)?);
        endpoint = command.logging_to(writer).into();
    }
    let catalog = match mcp_gateway::catalog(name, endpoint, Some(PATIENCE)) {
        Err(error @ ServerError::Interrupted) => return Err(error),
        catalog => catalog.map_err(Error::from),
    };
    let said = said.filter(|_| catalog.is_err()).and_then(|it| it.recv_timeout(LAST_WORDS).ok());
    Ok(Answer { catalog, said: said.unwrap_or_default() })
}

fn listen(mut log: PipeReader) -> io::Result<Receiver<String>> {
    let (sender, said) = mpsc::channel();
    thread::Builder::new().spawn(move || {
        let (mut tail, mut chunk) = (Vec::new(), [0; 8192]);
        while let Ok(read @ 1..) = log.read(&mut chunk) {
            tail.extend(chunk.iter().take(read));
            tail.drain(..tail.len().saturating_sub(MAX_QUOTED_BYTES));
        }
        let words = String::from_utf8_lossy(&tail);
        drop(sender.send(words.split_whitespace().collect::<Vec<_>>().join(" ")));
    })?;
    Ok(said)
}

fn report(
    list: &mut Checklist,
    upstream: &Upstream,
    Answer { catalog, said }: Answer,
    servers: &mut Servers,
) -> io::Result<()> {
    let (name, subject) = (upstream.name(), format!("upstream {}", upstream.name()));
    let login = format!("run `gavel login {name}`, with the same --config");
    let fix = match &catalog {
        Err(Error::Gateway(ServerError::LoginNeeded | ServerError::ScopeNeeded)) => login.as_str(),
        _ if upstream.is_stdio() => "check `command`",
        _ => "check `url` and its credentials",
    };
    let tools = catalog.as_ref().ok().map(|it| it.tools());
    match &catalog {
        Ok(catalog) => {
            match servers.add(name, &serde_json::from_slice(catalog.catalog().bytes())?, None) {
                Ok(()) if catalog.flaws().is_empty() => {
                    list.pass(&subject, count(catalog.tools().len() as u64, "tool"))
                }
                Ok(()) => fail_each(list, &subject, catalog.flaws(), TELL_AUTHORS),
                Err(error) => list.fail(&subject, error, fix),
            }
        }
        Err(error) if said.is_empty() => list.error(&subject, error, fix),
        Err(error) => list.fail(&subject, format!("{} It last said: {said}", sentence(error)), fix),
    }?;
    let subject = format!("pins {name}");
    match (upstream.pins(true), tools) {
        (Ok(None), _) => Ok(()),
        (Ok(Some(pins)), Some(tools)) => compare(list, &subject, &pins, tools),
        (Ok(Some(_)), None) => {
            // The lints then go by the pins.
            match upstream.catalog().map(|path| servers.add_file(name, &path)) {
                Some(Err(error)) => list.error(&subject, &error, "write it with `gavel tools`"),
                _ => list.skip(&subject, "there is no tool list to compare"),
            }
        }
        (Err(error), _) => list.error(&subject, &error, "write it with `gavel tools`"),
    }
}

fn compare(
    list: &mut Checklist,
    subject: &str,
    pins: &Pins,
    tools: &[Arc<Tool>],
) -> io::Result<()> {
    let fix = "review the change, then replace the catalog with what `gavel tools` prints";
    let difference = |tool: &Arc<Tool>| {
        Some(format!("{} differs from its pin: {}", quote(&tool.name), pins.difference(tool)?))
    };
    let differences: Vec<_> = tools.iter().filter_map(difference).collect();
    if differences.is_empty() {
        return list.pass(subject, "every tool is as it was pinned");
    }
    fail_each(list, subject, &differences, fix)
}

fn fail_each(list: &mut Checklist, subject: &str, faults: &[String], fix: &str) -> io::Result<()> {
    for fault in faults.iter().take(MAX_FAULTS) {
        list.fail(subject, fault, fix)?;
    }
    match faults.len().saturating_sub(MAX_FAULTS) {
        0 => Ok(()),
        more => list.fail(subject, format!("so it is with {}", count(more as u64, "other")), fix),
    }
}
