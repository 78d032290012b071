//! One server's login on disk, which all of a user's processes share.

use std::{
    fs::{self, DirBuilder, File, OpenOptions, TryLockError},
    io::{self, ErrorKind, Read, Write},
    path::{Path, PathBuf},
    sync::{Arc, Mutex},
    time::Duration,
};

use etcetera::{BaseStrategy, choose_base_strategy};
use policy_guard::Token;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use tokio::time::{Instant, sleep};
use url::Url;

use super::{
    client::{Client, Refusal, Tokens},
    fetch::fault,
};
use crate::{error::Error, http_client::secure_url, sync::lock};

/// Longer than the refresh that another process may be making.
const LOCK_PATIENCE: Duration = Duration::from_secs(20);
const LOCK_POLL: Duration = Duration::from_millis(20);
/// How long a failed refresh stands for the requests behind it.
const RETRY_PAUSE: Duration = Duration::from_secs(2);
/// Keeps a server that invents scopes from filling the disk.
const MAX_SCOPE_BYTES: usize = 8192;

/// The folder of the user's logins. `None` if they have no home.
pub fn folder() -> Option<PathBuf> {
    let folders = choose_base_strategy().ok()?;
    Some(folders.state_dir().unwrap_or_else(|| folders.data_dir()).join("gavel").join("logins"))
}

#[derive(Serialize, Deserialize)]
pub(super) struct Login {
    pub(super) issuer: String,
    pub(super) resource: String,
    /// What the next login asks for.
    pub(super) scopes: Vec<String>,
    pub(super) client: Client,
    pub(super) tokens: Tokens,
}

/// Held while a login is changed. The system lets go of it if the process dies.
pub(super) struct Lock(#[expect(dead_code, reason = "closing it unlocks it")] File);

pub(crate) struct StoredLogin {
    server: Url,
    /// Named by the digest of the whole URL, so that no other URL is given its tokens.
    path: PathBuf,
    failed_refresh: Mutex<Option<(Instant, Error)>>,
}

impl StoredLogin {
    /// Touches no file.
    pub(crate) fn of(url: &str) -> Result<Self, Error> {
        let mut server = secure_url(url).ok_or_else(|| {
            fault(
                "a login needs a URL that is https, or http on loopback, with no user or password",
            )
        })?;
        server.set_fragment(None);
        let folder = folder().ok_or_else(|| fault("cannot find your home directory"))?;
        let path = folder.join(format!("{:x}.json", Sha256::digest(server.as_str())));
        Ok(Self { server, path, failed_refresh: Mutex::default() })
    }

    pub(super) fn server(&self) -> &Url {
        &self.server
    }

    /// The file is read each time, so that a login or a logout counts at once.
    pub(crate) async fn token(
        self: &Arc<Self>,
        rejected: Option<&Token>,
    ) -> Result<Option<Token>, Error> {
        let Some(Login { tokens, .. }) = self.read()? else { return Ok(None) };
        let is_rejected = rejected.is_some_and(|it| it.expose() == tokens.access);
        if tokens.refresh.is_none() || !(is_rejected || tokens.is_due()) {
            return Ok(Some(Token::new(tokens.access)));
        }
        // A refresh token may work only once, so its successor is saved even if the caller gives up.
        let (this, stale) = (Arc::clone(self), tokens.access.clone());
        let refreshed = tokio::spawn(async move { this.refresh(&stale).await }).await;
        match refreshed.map_err(|_| Error::Interrupted)? {
            Err(_) if !is_rejected && !tokens.has_expired() => Ok(Some(Token::new(tokens.access))),
            access => Ok(access?.map(Token::new)),
        }
    }

    async fn refresh(&self, stale: &str) -> Result<Option<String>, Error> {
        let held = self.lock().await?;
        // Whoever had the lock before may have done it.
        let Some(mut login) = self.read()? else { return Ok(None) };
        let Some(refresh) = login.tokens.refresh.take().filter(|_| login.tokens.access == stale)
        else {
            return Ok(Some(login.tokens.access));
        };
        let failed = lock(&self.failed_refresh).clone();
        if let Some((_, error)) = failed.filter(|(at, _)| at.elapsed() < RETRY_PAUSE) {
            return Err(error);
        }
        let grant = [
            ("grant_type", "refresh_token"),
            ("refresh_token", refresh.as_str()),
            ("resource", login.resource.as_str()),
        ];
        let issued = login.client.tokens(&grant).await;
        match issued {
            Ok(mut tokens) => {
                tokens.refresh.get_or_insert(refresh);
                login.tokens = tokens;
            }
            // It is saved without its refresh token, and the server's 401 then says what to do.
            Err(Refusal { error, is_final: true }) => {
                tracing::warn!("a login has ended, so run `gavel login` again: {error}");
            }
            Err(Refusal { error, .. }) => {
                let error = fault(format!("the login could not be refreshed: {error}"));
                tracing::warn!("{error}");
                *lock(&self.failed_refresh) = Some((Instant::now(), error.clone()));
                return Err(error);
            }
        }
        self.write(&login, &held)?;
        Ok(Some(login.tokens.access))
    }

    /// Has the next login ask for these scopes too.
    pub(crate) async fn want(&self, mut scopes: Vec<String>) -> Result<(), Error> {
        let held = self.lock().await?;
        let Some(mut login) = self.read()? else { return Ok(()) };
        scopes.retain(|scope| !login.scopes.contains(scope));
        let size: usize = login.scopes.iter().chain(&scopes).map(String::len).sum();
        if scopes.is_empty() || size > MAX_SCOPE_BYTES {
            return Ok(());
        }
        login.scopes.extend(scopes);
        self.write(&login, &held)
    }

    /// Removes it, even if it cannot be read.
    pub(super) async fn take(&self) -> Result<Option<Result<Login, Error>>, Error> {
        if !self.path.try_exists().map_err(unwritable)? {
            return Ok(None);
        }
        let _held = self.lock().await?;
        let login = self.read().transpose();
        for path in [self.path.with_extension("new"), self.path.clone()] {
            remove(&path).map_err(unwritable)?;
        }
        Ok(login)
    }

    pub(super) fn read(&self) -> Result<Option<Login>, Error> {
        use ErrorKind::{NotADirectory, NotFound, PermissionDenied};
        let unusable =
            |why: &str| fault(format!("the stored login {why}: run `gavel login` to replace it"));
        let unreadable = |error: io::Error| unusable(&format!("cannot be read ({error})"));
        let mut file = match File::open(&self.path) {
            Ok(file) => file,
            // A service's home is often out of its reach, and its servers may need no login.
            Err(error) if matches!(error.kind(), NotFound | NotADirectory | PermissionDenied) => {
                return Ok(None);
            }
            Err(error) => return Err(unreadable(error)),
        };
        #[cfg(unix)]
        {
            use std::os::unix::fs::MetadataExt;
            let about = file.metadata().map_err(unreadable)?;
            if about.mode() & 0o077 != 0 || about.uid() != rustix::process::geteuid().as_raw() {
                return Err(unusable("is open to other users"));
            }
        }
        let mut text = Vec::new();
        file.read_to_end(&mut text).map_err(unreadable)?;
        serde_json::from_slice(&text).map(Some).map_err(|_| unusable("is damaged"))
    }

    /// A reader sees the old login or the new one, and never part of either.
    pub(super) fn write(&self, login: &Login, _held: &Lock) -> Result<(), Error> {
        let draft = self.path.with_extension("new");
        let write = || -> io::Result<()> {
            remove(&draft)?;
            let mut file = private_file().create_new(true).open(&draft)?;
            file.write_all(&serde_json::to_vec(login)?)?;
            file.sync_all()?;
            fs::rename(&draft, &self.path)
        };
        write().map_err(unwritable)
    }

    pub(super) async fn lock(&self) -> Result<Lock, Error> {
        self.path.parent().map(make_private_folder).transpose().map_err(unwritable)?;
        let file = private_file().create(true).open(self.path.with_extension("lock"));
        let (file, since) = (file.map_err(unwritable)?, Instant::now());
        loop {
            match file.try_lock() {
                Ok(()) => return Ok(Lock(file)),
                Err(TryLockError::Error(error)) => return Err(unwritable(error)),
                Err(TryLockError::WouldBlock) if since.elapsed() > LOCK_PATIENCE => {
                    return Err(fault("another gavel process has kept the login locked"));
                }
                Err(TryLockError::WouldBlock) => {}
            }
            sleep(LOCK_POLL).await;
        }
    }
}

fn unwritable(error: io::Error) -> Error {
    fault(format!("cannot change gavel/logins in your state directory: {error}"))
}

fn remove(path: &Path) -> io::Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        other => other,
    }
}

fn private_file() -> OpenOptions {
    let mut options = OpenOptions::new();
    options.write(true);
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options
}

fn make_private_folder(folder: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder)
}
