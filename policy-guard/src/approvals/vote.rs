//! One person's yes, and whether it still counts.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::channel::{Person, Requester, Terms};
use crate::{Listing, store::Directory};

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Vote {
    #[serde(flatten)]
    pub(crate) person: Person,
    /// Roles that did not come from their source, which therefore cannot take them away.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    unlisted_roles: Vec<String>,
    /// How long they want it to stand. Zero means once.
    #[serde(default, skip_serializing_if = "Duration::is_zero")]
    pub(crate) lasting: Duration,
    /// Given in the caller's own client, where nobody has verified who they are.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    is_in_client: bool,
}

impl Vote {
    pub(crate) fn new(person: &Person, lasting: Duration, directory: Option<&Directory>) -> Self {
        let mut unlisted_roles = Vec::new();
        if let Listing::Listed { roles, .. } = listing(person, directory) {
            unlisted_roles.extend(person.roles.iter().filter(|it| !roles.contains(it)).cloned());
        }
        Self { person: person.clone(), unlisted_roles, lasting, is_in_client: false }
    }

    pub(crate) fn in_client(requester: &Requester, lasting: Duration) -> Self {
        let user = requester.user.clone().unwrap_or_else(|| "the caller".to_owned());
        let person = Person { user, tenant: None, roles: Vec::new(), source: None };
        Self { person, unlisted_roles: Vec::new(), lasting, is_in_client: true }
    }

    pub(crate) fn counts_on(&self, channel: &Terms, requester: &Requester) -> bool {
        if self.is_in_client {
            channel.is_the_users()
        } else {
            channel.admits(&self.person, requester)
        }
    }

    /// As it stands now that the directory has been read again. It never gains a role.
    fn rechecked(&self, directory: Option<&Directory>) -> Option<Self> {
        let mut vote = self.clone();
        match listing(&self.person, directory) {
            Listing::Unknown => {}
            Listing::Removed => return None,
            Listing::Listed { tenant, roles } => {
                vote.person.tenant = tenant.or(vote.person.tenant);
                vote.person
                    .roles
                    .retain(|it| roles.contains(it) || self.unlisted_roles.contains(it));
            }
        }
        Some(vote)
    }
}

fn listing(person: &Person, directory: Option<&Directory>) -> Listing {
    let asked = directory.zip(person.source.as_ref());
    asked.map_or(Listing::Unknown, |(find, source)| find(source, &person.user))
}

/// Takes from `votes` what their people have since lost, and returns who lost a say.
pub(super) fn recheck(
    votes: &mut Vec<Vote>,
    (channels, requester): (&[Terms], &Requester),
    directory: Option<&Directory>,
) -> Vec<String> {
    let says = |vote: &Vote| channels.iter().filter(|it| vote.counts_on(it, requester)).count();
    let mut withdrawn = Vec::new();
    votes.retain_mut(|vote| {
        let now = vote.rechecked(directory);
        if now.as_ref().is_some_and(|now| says(now) == says(vote)) {
            return true;
        }
        withdrawn.push(vote.person.user.clone());
        now.filter(|now| says(now) > 0).map(|now| *vote = now).is_some()
    });
    withdrawn
}
