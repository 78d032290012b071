//! `gavel wrap`: one client on our stdio, one server on a child's or at a URL.

mod hints;
mod observer;
mod opening;
mod passthrough;
mod remote;
mod session;

use std::sync::Arc;

use policy_guard::Caller;
use tokio::sync::watch;

use self::{passthrough::Ending, session::WrapSession};
use super::server::ProxiedServer;
use crate::{
    error::Error,
    protocol::message::Request,
    runtime,
    transport::{dispatch::Dispatcher, stdio::Stdio},
    upstream::{endpoint::ServerUrl, process::ServerCommand},
};

/// Carries word of a reload from the watcher's thread to the session.
#[derive(Default)]
pub struct Reloads(watch::Sender<()>);

impl Reloads {
    /// What to call after each reload.
    pub fn announcer(&self) -> impl Fn() + Send + use<> {
        let session = self.0.clone();
        move || session.send_replace(())
    }
}

/// Serves the client on standard input and output from `command`, until the input ends or a
/// signal arrives.
///
/// # Errors
/// When the server could not be started, or stopped before the client left.
pub fn wrap(
    command: &ServerCommand,
    server: &Arc<ProxiedServer>,
    caller: Caller,
    reloads: &Reloads,
) -> Result<(), Error> {
    let (caller, is_observing) = (Arc::new(caller), server.guarded.is_observing());
    runtime::run_session(async |children| {
        // Started at once, so that a bad command fails at once.
        let mut child = children.spawn(command)?;
        let mut stdio = Stdio::open(is_observing)?;
        let served = loop {
            let mut era = None;
            if is_observing {
                match passthrough::run(&mut stdio, child, server, &caller).await {
                    Ending::Done(outcome) => break outcome,
                    Ending::OtherEra(other, Some(running)) => (era, child) = (Some(other), running),
                    Ending::OtherEra(other, None) => {
                        (era, child) = (Some(other), children.spawn(command)?)
                    }
                }
            }
            let (endpoint, started) = (command.clone().into(), Some((child, era)));
            let session = WrapSession::new(server, endpoint, &children, &stdio.client, started);
            if !is_observing {
                tokio::spawn(Arc::clone(&session).announce(reloads.0.subscribe()));
            }
            // A client that has probed may settle on the server's era after all.
            let agrees = |request: &Request| {
                is_observing && request.method == "initialize" && session.was_probed()
            };
            let dispatcher =
                Dispatcher::new(Arc::clone(&stdio.client), session.clone(), is_observing);
            if !stdio.serve(dispatcher, &caller, agrees).await {
                break session.finish().await;
            }
            session.close().await;
            child = children.spawn(command)?;
        };
        served.and(stdio.close().await)
    })
}

/// [`wrap`] for a remote server, which is connected when the client first speaks.
///
/// # Errors
/// When the server was down as the client left.
pub fn wrap_url(
    url: ServerUrl,
    server: &Arc<ProxiedServer>,
    caller: Caller,
    reloads: &Reloads,
) -> Result<(), Error> {
    let (caller, is_observing) = (Arc::new(caller), server.guarded.is_observing());
    runtime::run_session(async |children| {
        let mut stdio = Stdio::open(is_observing)?;
        let session = WrapSession::new(server, url.into(), &children, &stdio.client, None);
        if !is_observing {
            tokio::spawn(Arc::clone(&session).announce(reloads.0.subscribe()));
        }
        let dispatcher = Dispatcher::new(Arc::clone(&stdio.client), session.clone(), is_observing);
        stdio.serve(dispatcher, &caller, |_| false).await;
        session.finish().await.and(stdio.close().await)
    })
}
