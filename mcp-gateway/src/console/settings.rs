//! What `[console]` says, and what the command line lends to the pages.

use std::{io, net::SocketAddr, sync::Arc};

use policy_eval::{Policy, Request};
use policy_guard::{Approval, Approver, Inventory, Store};
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;
use url::Url;

const MIN_SECRET_CHARS: usize = 16;

/// Where a console listens, and for whom.
#[derive(Clone)]
pub struct ConsoleSettings {
    /// The address to bind.
    pub listen: SocketAddr,
    /// The https origin at which browsers reach it, behind a proxy.
    pub public_url: Option<Url>,
    /// Who may log in.
    pub users: ConsoleUsers,
    /// `None` when an observer could not open it.
    pub store: Option<Store>,
    /// What the policy is told of every caller.
    pub surroundings: crate::Surroundings,
    /// How things are put.
    pub wording: Wording,
}

/// The command line's own renderings, so that a page says what the terminal says.
#[derive(Clone, Copy)]
pub struct Wording {
    /// The report's style sheet, on which the console's builds.
    pub style: &'static str,
    /// The inventory, as HTML.
    pub inventory: fn(&Inventory) -> io::Result<String>,
    /// A decision and its explanation, as text with the verdict alone on the first line.
    pub decision: fn(&Policy, &Request<'_>) -> io::Result<String>,
    /// Who has yet to approve.
    pub still_needed: fn(&Approval) -> String,
    /// What an approval has brought about.
    pub approved: fn(&Approval) -> String,
}

/// The people who may log in.
#[derive(Clone, Default)]
pub struct ConsoleUsers(Vec<Arc<User>>, Option<String>);

#[derive(PartialEq)]
pub(super) struct User {
    pub(super) name: String,
    pub(super) tenant: Option<String>,
    pub(super) roles: Vec<String>,
    /// A digest, so that a comparison takes the same time whatever a secret's length.
    secret: [u8; 32],
    source: Option<String>,
}

impl ConsoleUsers {
    /// Nobody yet. Their answers will name `source` as the list that they are on.
    pub fn listed_in(source: Option<String>) -> Self {
        Self(Vec::new(), source)
    }

    /// Lets `name` log in with `secret`.
    ///
    /// # Errors
    /// With the reason why they cannot.
    pub fn add(
        &mut self,
        secret: &str,
        name: String,
        tenant: Option<String>,
        roles: Vec<String>,
    ) -> Result<(), &'static str> {
        if secret.chars().count() < MIN_SECRET_CHARS {
            return Err("a console secret needs at least 16 characters");
        }
        if secret.contains(char::is_control) {
            return Err("a console secret cannot hold a line break or another control character");
        }
        let secret = Sha256::digest(secret).into();
        if self.0.iter().any(|user| user.secret == secret) {
            return Err("this secret has the same value as an earlier user's");
        }
        if self.0.iter().any(|user| user.name == name) {
            return Err("an earlier user has the same name");
        }
        self.0.push(Arc::new(User { name, tenant, roles, secret, source: self.1.clone() }));
        Ok(())
    }

    /// Whether nobody can log in.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Compares with every secret, whatever the name.
    pub(super) fn find(&self, name: &str, secret: &str) -> Option<&Arc<User>> {
        let given: [u8; 32] = Sha256::digest(secret).into();
        let found = self.0.iter().fold(None, |found, user| {
            if user.secret.ct_eq(&given).into() { Some(user) } else { found }
        });
        found.filter(|user| user.name == name)
    }

    pub(super) fn contains(&self, user: &Arc<User>) -> bool {
        self.0.contains(user)
    }
}

impl User {
    pub(super) fn approver(&self) -> Approver {
        let approver =
            self.source.iter().fold(Approver::new(&self.name).roles(&self.roles), Approver::source);
        self.tenant.iter().fold(approver, Approver::tenant)
    }

    /// Whether a call of that tenant is any of their business.
    pub(super) fn sees(&self, tenant: Option<&str>) -> bool {
        self.tenant.is_none() || self.tenant.as_deref() == tenant
    }
}
