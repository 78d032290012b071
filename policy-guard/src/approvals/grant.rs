//! An answer that stands for later calls too.

use std::{
    fmt,
    time::{Duration, SystemTime},
};

use serde::{Deserialize, Serialize, Serializer};
use serde_json::json;

use super::{
    Approver,
    channel::{Requester, Terms},
    record::{HeldCall, Record},
    vote::{self, Vote},
};
use crate::{
    StoreError,
    audit::{self, Entry, Kind},
    clock::{self, rfc3339, system_time},
    store::{Directory, Table, Transaction},
};

const MAX_EARLIER_IDS: usize = 100;
const USUAL_MINUTES: [u64; 5] = [15, 60, 8 * 60, 24 * 60, 7 * 24 * 60];

/// What a grant for one call would cover.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Coverage {
    pub(crate) words: String,
    /// The text of each statement that asked, and a digest of it with the definitions it uses.
    pub(crate) rules: Vec<(String, String)>,
}

/// The grant that an approver may give instead of approving once.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct GrantOffer {
    covers: String,
    max: Duration,
}

impl GrantOffer {
    pub(crate) fn new<'t>(
        coverage: &Coverage,
        channels: impl Iterator<Item = &'t Terms>,
    ) -> Option<Self> {
        let max = channels.map(|it| it.max_grant).min().filter(|it| !it.is_zero())?;
        Some(Self { covers: coverage.words.clone(), max })
    }

    /// The calls that it would cover, as a phrase. It can quote a shell line.
    pub fn covers(&self) -> &str {
        &self.covers
    }

    /// The longest that its channels allow.
    pub fn max(&self) -> Duration {
        self.max
    }

    /// A few durations to choose from, shortest first.
    pub fn choices(&self) -> Vec<Duration> {
        let usual = USUAL_MINUTES.into_iter().map(Duration::from_mins);
        usual.filter(|it| *it < self.max).chain([self.max]).collect()
    }
}

/// A standing approval of one caller's calls that are asked about for the same reasons. It never
/// beats a deny or a limit, and covers nothing that the policy is unsure of.
#[derive(Clone)]
pub struct Grant(pub(crate) GrantRecord);

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct GrantRecord {
    /// That of the approval which it came from.
    pub(crate) id: String,
    /// The caller's digest, a slash, and that of the action and the reasons for asking.
    pub(crate) key: String,
    /// Those of the grants that it replaced, which still name it.
    earlier_ids: Vec<String>,
    call: String,
    action: String,
    requester: Requester,
    pub(crate) channels: Vec<Terms>,
    votes: Vec<Vote>,
    created: u64,
    pub(crate) coverage: Coverage,
    pub(crate) origin: Option<String>,
}

impl GrantRecord {
    /// Makes a grant if `votes` are enough for one, and says whether they were.
    pub(crate) fn create(
        records: &mut dyn Transaction,
        (record, held): (&Record, &HeldCall),
        votes: &[Vote],
        now: u64,
    ) -> Result<bool, StoreError> {
        let Some((key, coverage)) = record.grant_key.clone().zip(held.coverage.clone()) else {
            return Ok(false);
        };
        let Record { id, call, action, requester, channels, .. } = record.clone();
        let votes = votes.iter().filter(|vote| !vote.lasting.is_zero()).cloned().collect();
        let (created, origin) = (now, held.origin.clone());
        let earlier_ids = Vec::new();
        let mut grant = Self {
            id,
            key,
            earlier_ids,
            call,
            action,
            requester,
            channels,
            votes,
            created,
            coverage,
            origin,
        };
        if grant.expires() <= now {
            return Ok(false);
        }
        if let Some(earlier) = records.get::<Self>(Table::Grants, &grant.key)? {
            earlier.end(records, "ended", None, now)?;
            let ids = earlier.ids().filter(|id| *id != grant.id && now < earlier.expires());
            grant.earlier_ids = ids.take(MAX_EARLIER_IDS).map(str::to_owned).collect();
        }
        grant.save(records)?;
        grant.log(records, "granted", grant.votes.last().map(|it| &*it.person.user), now)?;
        Ok(true)
    }

    pub(crate) fn ids(&self) -> impl Iterator<Item = &str> {
        [&self.id].into_iter().chain(&self.earlier_ids).map(String::as_str)
    }

    pub(crate) fn all(records: &mut dyn Transaction) -> Result<Vec<Self>, StoreError> {
        let mut all = Vec::new();
        records.scan(Table::Grants, |_, grant| all.push(grant)).map(|()| all)
    }

    /// When the grant under `key` ends, if one stands.
    pub(crate) fn until(
        records: &mut dyn Transaction,
        key: Option<&str>,
        now: u64,
    ) -> Result<Option<u64>, StoreError> {
        let grant = key.map(|key| records.get::<Self>(Table::Grants, key)).transpose()?;
        Ok(grant.flatten().map(|it| it.expires()).filter(|until| now < *until))
    }

    /// When the first channel would lack its quorum.
    pub(crate) fn expires(&self) -> u64 {
        let on = |channel: &Terms| {
            let votes = self.votes.iter().filter(|it| it.counts_on(channel, &self.requester));
            let mut lasting: Vec<_> = votes.map(|it| it.lasting.min(channel.max_grant)).collect();
            lasting.sort_unstable();
            lasting.into_iter().nth_back(channel.approvers.saturating_sub(1)).unwrap_or_default()
        };
        let lasting = self.channels.iter().map(on).min().filter(|it| !it.is_zero());
        lasting.map_or(0, |lasting| clock::later(self.created, lasting))
    }

    pub(crate) fn is_stale(&self, directory: Option<&Directory>, now: u64) -> bool {
        self.expires() <= now || !self.clone().recheck(directory).is_empty()
    }

    fn recheck(&mut self, directory: Option<&Directory>) -> Vec<String> {
        vote::recheck(&mut self.votes, (&self.channels, &self.requester), directory)
    }

    /// Holds it to these channels and to who its approvers are now. Ends it if it no longer stands.
    pub(crate) fn renew(
        mut self,
        records: &mut dyn Transaction,
        channels: Vec<Terms>,
        directory: Option<&Directory>,
        now: u64,
    ) -> Result<Option<Self>, StoreError> {
        let status = if self.expires() <= now { "expired" } else { "ended" };
        let has_changed = std::mem::replace(&mut self.channels, channels) != self.channels;
        let withdrawn = self.recheck(directory);
        if status == "expired" || self.expires() <= now {
            return self
                .end(records, status, withdrawn.first().map(|it| &**it), now)
                .map(|()| None);
        }
        if has_changed || !withdrawn.is_empty() {
            self.save(records)?;
        }
        Ok(Some(self))
    }

    fn save(&self, records: &mut dyn Transaction) -> Result<(), StoreError> {
        records.put(Table::Grants, &self.key, self)
    }

    pub(crate) fn end(
        &self,
        records: &mut dyn Transaction,
        status: &'static str,
        approver: Option<&str>,
        now: u64,
    ) -> Result<(), StoreError> {
        records.delete(Table::Grants, &self.key)?;
        self.log(records, status, approver, now)
    }

    fn log(
        &self,
        records: &mut dyn Transaction,
        status: &'static str,
        approver: Option<&str>,
        now: u64,
    ) -> Result<(), StoreError> {
        let entry = Entry {
            event: Kind::Grant,
            status,
            grant: Some(self.id.clone()),
            approver: approver.map(str::to_owned),
            latency_us: now.saturating_sub(self.created).saturating_mul(1000),
            ..self.requester.entry(&self.call, &self.action, now)
        };
        audit::append(records, &entry)
    }
}

impl Grant {
    /// Its id, which is that of the approval that it came from.
    pub fn id(&self) -> &str {
        &self.0.id
    }

    /// That, and the id of each grant for the same calls that it replaced. Any of them revokes it.
    pub fn ids(&self) -> impl Iterator<Item = &str> {
        self.0.ids()
    }

    /// The action.
    pub fn action(&self) -> &str {
        &self.0.action
    }

    /// The user whose calls it covers.
    pub fn user(&self) -> Option<&str> {
        self.0.requester.user.as_deref()
    }

    /// That user's tenant.
    pub fn tenant(&self) -> Option<&str> {
        self.0.requester.tenant.as_deref()
    }

    /// The agent that makes the calls.
    pub fn agent(&self) -> Option<&str> {
        self.0.requester.agent.as_deref()
    }

    /// The calls that it covers, as a phrase. It can quote a shell line.
    pub fn covers(&self) -> &str {
        &self.0.coverage.words
    }

    /// The users who gave it.
    pub fn granted_by(&self) -> impl Iterator<Item = &str> {
        self.0.votes.iter().map(|vote| &*vote.person.user)
    }

    /// When it was given.
    pub fn created_at(&self) -> SystemTime {
        system_time(self.0.created)
    }

    /// When it ends.
    pub fn expires_at(&self) -> SystemTime {
        system_time(self.0.expires())
    }

    /// Whether this person could have answered on one of its channels, or is the user it covers.
    pub fn may_revoke(&self, Approver(person): &Approver) -> bool {
        let GrantRecord { channels, requester, .. } = &self.0;
        let is_own = requester.user.as_ref() == Some(&person.user)
            && (person.tenant.is_none() || person.tenant == requester.tenant);
        is_own || channels.iter().any(|it| it.admits(person, requester))
    }
}

impl Serialize for Grant {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let grant = json!({
            "id": self.id(),
            "action": self.action(),
            "user": self.user(),
            "tenant": self.tenant(),
            "agent": self.agent(),
            "covers": self.covers(),
            "grantedBy": self.granted_by().collect::<Vec<_>>(),
            "createdAt": rfc3339(self.0.created),
            "expiresAt": rfc3339(self.0.expires()),
        });
        grant.serialize(serializer)
    }
}

/// Shows no value, so that shell lines stay out of logs.
impl fmt::Debug for Grant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut grant = f.debug_struct("Grant");
        grant.field("id", &self.id()).field("action", &self.action()).finish_non_exhaustive()
    }
}
