//! An issuer's key set, kept current.

use std::{
    error::Error as _,
    fs::File,
    io::{self, Read},
    path::{Path, PathBuf},
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

use serde::Deserialize;
use serde_json::Value;
use url::Url;

use super::{Rejection, key::Key};
use crate::{error::Error, sync::lock};

const MAX_BYTES: usize = 1 << 20;
/// A token with no `kid` is tried against each.
const MAX_KEYS: usize = 100;
const TIMEOUT: Duration = Duration::from_secs(5);
/// Anybody can send an unknown `kid`, so that causes a fetch only this often.
const UNKNOWN_KEY_PAUSE: Duration = Duration::from_secs(10);
const FAILURE_PAUSE: Duration = Duration::from_secs(1);

pub(super) enum Source {
    Url(Url, reqwest::Client),
    File(PathBuf),
}

pub(super) struct Jwks {
    pub(super) source: Source,
    max_age: Duration,
    fetched: Mutex<Option<(Instant, Arc<[Key]>)>>,
    /// Held during a fetch, which tokens with a current key do not wait for.
    attempts: Arc<tokio::sync::Mutex<Attempts>>,
}

#[derive(Default)]
struct Attempts {
    for_unknown_key: Option<Instant>,
    failed: Option<Instant>,
}

impl Jwks {
    pub(super) fn new(source: Source, max_age: Duration) -> Arc<Self> {
        Arc::new(Self { source, max_age, fetched: Mutex::default(), attempts: Arc::default() })
    }

    /// Keys past their age are never used, so one that the issuer has removed stops working.
    pub(super) async fn keys(self: &Arc<Self>, id: Option<&str>) -> Result<Arc<[Key]>, Rejection> {
        let knows_id = |keys: &Arc<[Key]>| keys.iter().any(|key| key.answers_to(id));
        if let Some(keys) = self.current().filter(knows_id) {
            return Ok(keys);
        }
        let mut attempts = Arc::clone(&self.attempts).lock_owned().await;
        let within = |pause, at: Option<Instant>| at.is_some_and(|at| at.elapsed() < pause);
        match self.current() {
            Some(keys) if knows_id(&keys) => return Ok(keys),
            Some(keys) if within(UNKNOWN_KEY_PAUSE, attempts.for_unknown_key) => return Ok(keys),
            Some(_) => attempts.for_unknown_key = Some(Instant::now()),
            None if within(FAILURE_PAUSE, attempts.failed) => return Err(Rejection::NoKeys),
            None => {}
        }
        // A task of its own, so that a client that hangs up cannot cut the fetch short.
        let this = Arc::clone(self);
        let fetch = tokio::spawn(async move { this.refresh(&mut attempts).await });
        fetch.await.ok().flatten().ok_or(Rejection::NoKeys)
    }

    fn current(&self) -> Option<Arc<[Key]>> {
        lock(&self.fetched).clone().filter(|(at, _)| at.elapsed() < self.max_age).map(|it| it.1)
    }

    async fn refresh(&self, attempts: &mut Attempts) -> Option<Arc<[Key]>> {
        let fetched = self.source.fetch().await;
        if let (Err(error), None) = (&fetched, attempts.failed) {
            tracing::warn!("{error}");
        }
        attempts.failed = fetched.is_err().then(Instant::now);
        let keys: Arc<[Key]> = fetched.ok()?.into();
        if keys.is_empty() {
            tracing::warn!("the JWKS has no usable signing key, so every JWT is refused");
        }
        *lock(&self.fetched) = Some((Instant::now(), Arc::clone(&keys)));
        Some(keys)
    }
}

impl Source {
    pub(super) async fn fetch(&self) -> Result<Vec<Key>, Error> {
        let bytes = match self {
            Self::Url(url, client) => download(url, client).await?,
            Self::File(path) => {
                let path = path.clone();
                tokio::task::spawn_blocking(move || read(&path))
                    .await
                    .map_err(io::Error::from)??
            }
        };
        parse(&bytes)
    }
}

/// Stops soon after the bound, for [`parse`] to refuse.
async fn download(url: &Url, client: &reqwest::Client) -> Result<Vec<u8>, Error> {
    let sent = client.get(url.clone()).timeout(TIMEOUT).send().await;
    let mut response = sent.and_then(reqwest::Response::error_for_status).map_err(unreachable)?;
    if !response.status().is_success() {
        return Err(Error::Keys("the JWKS's URL redirects, which is not followed".into()));
    }
    let mut bytes = Vec::new();
    while bytes.len() <= MAX_BYTES
        && let Some(chunk) = response.chunk().await.map_err(unreachable)?
    {
        bytes.extend_from_slice(&chunk);
    }
    Ok(bytes)
}

/// Without the URL, whose query may hold a secret.
fn unreachable(error: reqwest::Error) -> Error {
    let error = error.without_url();
    let root = std::iter::successors(error.source(), |cause| (*cause).source()).last();
    Error::Keys(format!("the JWKS cannot be fetched: {}", root.unwrap_or(&error)))
}

pub(super) fn read(path: &Path) -> Result<Vec<u8>, Error> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes))
        .map_err(|error| Error::Keys(format!("{} cannot be read: {error}", path.display())))?;
    Ok(bytes)
}

/// Keys of kinds that are not used here are passed over, as RFC 7517 asks.
pub(super) fn parse(bytes: &[u8]) -> Result<Vec<Key>, Error> {
    #[derive(Deserialize)]
    struct Set {
        keys: Vec<Value>,
    }
    let flaw = |flaw: &str| Error::Keys(format!("the JWKS {flaw}"));
    if bytes.len() > MAX_BYTES {
        return Err(flaw("is larger than 1 MiB"));
    }
    let json = bytes.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(bytes);
    // serde's own message can quote the file, which may be a secret named by mistake.
    let set: Set = serde_json::from_slice(json).map_err(|error| {
        let (line, column) = (error.line(), error.column());
        flaw(&format!("is not JSON with a list of `keys`: see its line {line}, column {column}"))
    })?;
    if set.keys.len() > MAX_KEYS {
        return Err(flaw("has more than 100 keys"));
    }
    let jwks = set.keys.into_iter().filter_map(|key| serde_json::from_value(key).ok());
    Ok(jwks.filter_map(|jwk| Key::from_jwk(&jwk)).collect())
}
