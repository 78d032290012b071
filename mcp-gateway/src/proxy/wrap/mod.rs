//! `gavel wrap`: one client on our stdio, one server on a child's.

mod hints;
mod observer;
mod opening;
mod passthrough;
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
    upstream::process::ServerCommand,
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
            let session = WrapSession::new(server, command, &children, &stdio.client, child, era);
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
