//! Where the browser brings the issuer's answer: a listener on loopback.

use std::{
    collections::HashMap,
    future::IntoFuture,
    net::{Ipv4Addr, SocketAddr},
    sync::Arc,
    time::Duration,
};

use axum::{Router, extract::RawQuery, http::StatusCode, routing::get};
use subtle::ConstantTimeEq;
use tokio::{net::TcpListener, sync::mpsc, time::timeout};
use tokio_util::sync::CancellationToken;
use url::form_urlencoded;

use super::{
    discovery::Issuer,
    fetch::{code, fault},
};
use crate::error::Error;

const PATH: &str = "/callback";
const PATIENCE_MINUTES: u64 = 10;
/// How long the browser has to take its page.
const FAREWELL: Duration = Duration::from_secs(1);

pub(super) struct Redirect {
    listener: TcpListener,
    address: SocketAddr,
}

impl Redirect {
    pub(super) async fn listen(port: u16) -> Result<Self, Error> {
        let address = SocketAddr::from((Ipv4Addr::LOCALHOST, port));
        let listener = TcpListener::bind(address).await;
        let listener = listener.map_err(|it| Error::Listen { address, source: Arc::new(it) })?;
        Ok(Self { address: listener.local_addr()?, listener })
    }

    pub(super) fn uri(&self) -> String {
        format!("http://{}{PATH}", self.address)
    }

    /// Any page or program on this machine can call, so a request without `state` ends nothing.
    pub(super) async fn code(self, state: String, issuer: &Issuer) -> Result<String, Error> {
        let (sender, mut answers) = mpsc::channel(1);
        let receive = move |RawQuery(query): RawQuery| {
            let answer: HashMap<String, String> =
                form_urlencoded::parse(query.unwrap_or_default().as_bytes()).into_owned().collect();
            let given = answer.get("state").map(String::as_bytes).unwrap_or_default();
            let is_ours = bool::from(given.ct_eq(state.as_bytes()));
            std::future::ready(if is_ours && sender.try_send(answer).is_ok() {
                (StatusCode::OK, "gavel has the answer. Your terminal says how the login went.")
            } else {
                (StatusCode::BAD_REQUEST, "This is not the login that gavel is waiting for.")
            })
        };
        let stop = CancellationToken::new();
        let server = axum::serve(self.listener, Router::new().route(PATH, get(receive)));
        let server = server.with_graceful_shutdown(stop.clone().cancelled_owned());
        let server = tokio::spawn(server.into_future());
        let answer = timeout(Duration::from_secs(PATIENCE_MINUTES * 60), answers.recv()).await;
        stop.cancel();
        let _ = timeout(FAREWELL, server).await;
        let late = || fault(format!("nobody signed in within {PATIENCE_MINUTES} minutes"));
        read(answer.ok().flatten().ok_or_else(late)?, issuer)
    }
}

/// RFC 9207: nothing of an answer counts, not even its error, unless it is from this issuer.
fn read(mut answer: HashMap<String, String>, issuer: &Issuer) -> Result<String, Error> {
    if answer.get("iss").map_or(issuer.names_itself, |name| *name != issuer.name) {
        return Err(fault("the answer's `iss` is not the authorization server that was asked"));
    }
    if let Some(error) = answer.get("error") {
        return Err(fault(format!("the login was refused{}", code(Some(error)))));
    }
    answer.remove("code").ok_or_else(|| fault("the authorization server sent no `code`"))
}
