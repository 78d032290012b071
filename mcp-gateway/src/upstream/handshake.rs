//! Finds the era that a server speaks, trying the client's first.
//!
//! rmcp's own start-up falls back in one direction only, and not from a server that exits.

use std::time::Duration;

use rmcp::model::{
    ClientRequest, DiscoverRequest, DiscoverRequestParams, DiscoverResult, GetMeta,
    InitializeRequest, InitializeResult, InitializedNotification, ProtocolVersion, ServerPeerInfo,
    ServerResult,
};

use super::{Era, Greeting, Launcher, Link, read_as};
use crate::Error;

/// Long enough for `npx` or `uvx` to fetch the server first.
const PATIENCE: Duration = Duration::from_secs(120);

/// Some older servers ignore a method that they do not know.
const PROBE_PATIENCE: Duration = Duration::from_secs(10);

pub(super) async fn shake_hands(
    mut link: Link,
    launcher: &Launcher,
    greeting: &Greeting,
) -> Result<(Link, ServerPeerInfo), Error> {
    let server = match greeting.era() {
        Era::Session => initialize_or_discover(&link, greeting).await?,
        Era::Stateless => match discover(&link, greeting).await {
            Ok(server) => server,
            Err(error @ Error::Unreachable(_)) => return Err(error),
            Err(error) => {
                // Other older servers exit unless `initialize` comes first.
                if matches!(error, Error::Stopped) {
                    link.close().await;
                    link = launcher.launch()?;
                }
                initialize_or_discover(&link, greeting).await?
            }
        },
    };
    link.peer.set_peer_info(server.clone());
    Ok((link, server))
}

async fn initialize_or_discover(link: &Link, greeting: &Greeting) -> Result<ServerPeerInfo, Error> {
    match initialize(link, greeting).await {
        Err(refused @ (Error::Refused(_) | Error::Status(400))) => {
            discover(link, greeting).await.map_err(|_| refused)
        }
        other => other,
    }
}

async fn initialize(link: &Link, greeting: &Greeting) -> Result<ServerPeerInfo, Error> {
    let request = InitializeRequest::new(greeting.initialize_params());
    let result: InitializeResult = read_as(ask(link, request.into(), PATIENCE).await?)?;
    link.peer.send_notification(InitializedNotification::default().into()).await?;
    Ok(result.into())
}

async fn discover(link: &Link, greeting: &Greeting) -> Result<ServerPeerInfo, Error> {
    let version = ProtocolVersion::LATEST;
    let mut request = ClientRequest::from(DiscoverRequest::new(DiscoverRequestParams::default()));
    greeting.fit(request.get_meta_mut(), &version);
    let result: DiscoverResult = read_as(ask(link, request, PROBE_PATIENCE).await?)?;
    if !result.supported_versions.contains(&version) {
        return Err(Error::Malformed);
    }
    Ok(ServerPeerInfo::from_discover_result(version, result))
}

/// Sends no cancellation on giving up, since a server may take nothing else before `initialize`.
async fn ask(link: &Link, request: ClientRequest, wait: Duration) -> Result<ServerResult, Error> {
    let answer = tokio::time::timeout(wait, link.peer.send_request(request)).await;
    Ok(answer.map_err(|_| Error::Silent(wait.as_secs()))??)
}
