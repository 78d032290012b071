//! Who is logged in.

use std::{
    io,
    sync::{Arc, Mutex},
    time::{Duration, SystemTime},
};

use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use sha2::{Digest, Sha256};

use super::settings::{ConsoleUsers, User};
use crate::sync::lock;

/// From the login. Use does not extend it, since an open page keeps asking.
pub(super) const LIFETIME: Duration = Duration::from_secs(8 * 3600);

/// One more ends that user's oldest, and nobody else's.
const MAX_PER_USER: usize = 20;

/// 256 random bits, as text that fits in a cookie.
pub fn random_secret() -> io::Result<String> {
    let mut bytes = [0; 32];
    getrandom::fill(&mut bytes).map_err(|error| io::Error::other(error.to_string()))?;
    Ok(URL_SAFE_NO_PAD.encode(bytes))
}

pub(super) struct Logins {
    key: String,
    /// Oldest first.
    open: Mutex<Vec<Arc<Login>>>,
}

pub(super) struct Login {
    /// Derived from the cookie, so that the time a search takes tells nothing of it.
    id: String,
    pub(super) user: Arc<User>,
    /// By the wall clock, which goes on while a laptop sleeps.
    ends: SystemTime,
}

impl Logins {
    pub(super) fn new() -> io::Result<Self> {
        Ok(Self { key: random_secret()?, open: Mutex::default() })
    }

    /// A value that only this process can make from `text`. The outer hash bars extending it.
    pub(super) fn derive(&self, purpose: &str, text: &str) -> String {
        let inner = Sha256::digest([&self.key, purpose, ":", text].concat());
        URL_SAFE_NO_PAD.encode(Sha256::digest(inner))
    }

    /// The path under which a session's pages are, and outside which its cookie is not sent.
    ///
    /// Browsers send cookies to every port of a host, and an agent may be serving one. So a request
    /// needs this second secret too, which only the login tells and no other origin is told.
    pub(super) fn root(&self, cookie: &str) -> String {
        format!("/s/{}/", self.derive("root", cookie))
    }

    /// Returns the cookie's value.
    pub(super) fn begin(&self, user: Arc<User>, now: SystemTime) -> io::Result<String> {
        let cookie = random_secret()?;
        let mut open = lock(&self.open);
        open.retain(|session| now < session.ends);
        let own = || open.iter().enumerate().filter(|(_, session)| session.user == user);
        if let Some((oldest, _)) = own().next().filter(|_| own().count() >= MAX_PER_USER) {
            open.remove(oldest);
        }
        let id = self.derive("session", &cookie);
        open.push(Arc::new(Login { id, user, ends: now + LIFETIME }));
        Ok(cookie)
    }

    pub(super) fn find(&self, cookie: &str, now: SystemTime) -> Option<Arc<Login>> {
        let id = self.derive("session", cookie);
        lock(&self.open).iter().find(|session| session.id == id && now < session.ends).cloned()
    }

    pub(super) fn end(&self, ended: &Login) {
        lock(&self.open).retain(|session| session.id != ended.id);
    }

    pub(super) fn keep_only(&self, users: &ConsoleUsers) {
        lock(&self.open).retain(|session| users.contains(&session.user));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sessions_expire_and_a_user_can_push_out_only_their_own() {
        let (sessions, now) = (Logins::new().unwrap(), SystemTime::UNIX_EPOCH);
        let begin = |name: &str| {
            let (mut users, secret) = (ConsoleUsers::default(), name.repeat(16));
            users.add(&secret, name.into(), None, Vec::new()).unwrap();
            sessions.begin(users.find(name, &secret).unwrap().clone(), now).unwrap()
        };
        let other = begin("bo");
        let own: Vec<_> = (0..=MAX_PER_USER).map(|_| begin("ana")).collect();
        let is_open = |cookie: &str, at| sessions.find(cookie, at).is_some();
        assert!(!is_open(&own[0], now) && is_open(&own[1], now));
        assert!(is_open(&other, now + LIFETIME / 2) && !is_open(&other, now + LIFETIME));
    }
}
