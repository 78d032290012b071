//! Finds the era and the transport that a server speaks.

use std::time::Duration;

use super::{
    endpoint::Endpoint,
    inbox::Options,
    link::{Launcher, Link},
};
use crate::{
    error::Error,
    json::Json,
    protocol::{
        greeting::Greeting,
        message::{
            Era, HEADER_MISMATCH, INITIALIZED, MISSING_CAPABILITY, Request, UNSUPPORTED_VERSION,
        },
        server_info::ServerInfo,
    },
};

/// Long enough for `npx` or `uvx` to fetch the server first.
const PATIENCE: Duration = Duration::from_secs(120);

/// Some older servers ignore a method that they do not know.
pub(crate) const PROBE_PATIENCE: Duration = Duration::from_secs(10);

/// Tries the era `first`, then the other, and last the HTTP+SSE transport.
pub(super) async fn shake_hands(
    mut link: Link,
    launcher: &Launcher,
    greeting: &Greeting,
    first: Era,
) -> Result<(Link, ServerInfo), Error> {
    if first == Era::Stateless {
        match discover(&link, greeting).await {
            Ok(server) => return Ok((link, server)),
            Err(error @ Error::Unreachable(_)) => return Err(error),
            // Other older servers exit unless `initialize` comes first.
            Err(Error::Stopped) => {
                link.life.close().await;
                link = launcher.launch()?;
            }
            Err(_) => {}
        }
    }
    let server = match initialize(&link, greeting).await {
        Err(refused @ (Error::Refused(_) | Error::Status(400))) => {
            discover(&link, greeting).await.map_err(|error| match error {
                // Some servers want a token for everything but `initialize`.
                Error::LoginNeeded | Error::ScopeNeeded | Error::Status(401) => error,
                _ => refused,
            })
        }
        other => other,
    };
    match (server, &launcher.endpoint) {
        (Err(refusal), Endpoint::Http(url)) if may_be_sse(&refusal) => {
            let link = launcher.open_sse(url).await.map_err(|error| telling(refusal, error))?;
            let server = initialize(&link, greeting).await?;
            Ok((link, server))
        }
        (server, _) => Ok((link, server?)),
    }
}

/// Whether an address that refused `initialize` in this way may have a stream to open instead.
fn may_be_sse(refusal: &Error) -> bool {
    match refusal {
        Error::Status(status) => matches!(status, 400 | 404 | 405),
        // Such a status may come with an error, but only a newer server knows these.
        Error::Refused(error) => !matches!(
            error.get("code").parse::<i32>().unwrap_or_default(),
            HEADER_MISMATCH | MISSING_CAPABILITY | UNSUPPORTED_VERSION
        ),
        _ => false,
    }
}

/// The refusal of the POST stands, unless the GET found more than that there is no such stream.
fn telling(of_post: Error, of_get: Error) -> Error {
    match of_get {
        Error::Status(401 | 403) => of_get,
        Error::Status(_) | Error::Malformed | Error::Silent(_) => of_post,
        _ => of_get,
    }
}

async fn initialize(link: &Link, greeting: &Greeting) -> Result<ServerInfo, Error> {
    let server = ask(link, greeting.initialize(), Era::Session, PATIENCE).await?;
    link.connection.tell(Request::new(INITIALIZED, Json::ABSENT)).await?;
    Ok(server)
}

async fn discover(link: &Link, greeting: &Greeting) -> Result<ServerInfo, Error> {
    ask(link, discover_request(greeting), Era::Stateless, PROBE_PATIENCE).await
}

pub(crate) fn discover_request(greeting: &Greeting) -> Request {
    let mut request = Request::new("server/discover", Json::EMPTY);
    request.edit_meta(|meta| greeting.fit(meta, Era::Stateless));
    request
}

async fn ask(link: &Link, request: Request, era: Era, wait: Duration) -> Result<ServerInfo, Error> {
    let options = Options::default();
    let answer = tokio::time::timeout(wait, link.connection.request(request, &options)).await;
    let result = answer.map_err(|_| Error::Silent(wait.as_secs()))??.result;
    ServerInfo::read(era, &result.map_err(Error::Refused)?).ok_or(Error::Malformed)
}
