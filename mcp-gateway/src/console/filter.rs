//! Which calls Activity shows: those with an entry that `gavel audit list` would print.

use std::time::SystemTime;

use policy_guard::AuditQuery;
use serde::Deserialize;

use super::{entries::Entry, settings::User};

/// Each status that a call can be in.
pub(super) const STATUSES: [&str; 17] = [
    "denied",
    "rejected",
    "limited",
    "invalid",
    "pending",
    "requested",
    "answered",
    "approved",
    "expired",
    "cleared",
    "continued",
    "prompted",
    "ok",
    "error",
    "input_required",
    "not_run",
    "unknown",
];

/// The form as it was filled in. An empty field matches everything.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Fields {
    pub(super) user: String,
    pub(super) tenant: String,
    pub(super) action: String,
    pub(super) status: String,
    pub(super) since: String,
    pub(super) until: String,
}

pub(super) struct Filter {
    /// The user, tenant, action and status.
    names: [Option<String>; 4],
    since: Option<SystemTime>,
    until: Option<SystemTime>,
}

impl Fields {
    /// The fields that are filled in, as a URL's query.
    pub(super) fn to_query(&self) -> String {
        let Self { user, tenant, action, status, since, until } = self;
        let keys = ["user", "tenant", "action", "status", "since", "until"];
        let pairs = keys.into_iter().zip([user, tenant, action, status, since, until]);
        let pairs = pairs.filter(|(_, value)| !value.trim().is_empty());
        url::form_urlencoded::Serializer::new(String::new()).extend_pairs(pairs).finish()
    }

    /// A viewer who has a tenant is held to it.
    pub(super) fn read(&self, viewer: &User) -> Result<Filter, String> {
        let given = |text: &str| Some(text.trim().to_owned()).filter(|it| !it.is_empty());
        let time = |label: &str, text: &str| {
            let time = given(text).map(|it| AuditQuery::parse_time(&it)).transpose();
            time.map_err(|help| format!("{label}: {help}."))
        };
        let [user, tenant, action, status] =
            [&self.user, &self.tenant, &self.action, &self.status].map(|it| given(it));
        if tenant.is_some() && !viewer.sees(tenant.as_deref()) {
            return Err("Tenant: you see only your own tenant's calls.".to_owned());
        }
        if action.as_ref().is_some_and(|it| it.ends_with('*')) {
            return Err("Action: it is matched exactly, with no *.".to_owned());
        }
        if status.as_deref().is_some_and(|it| !STATUSES.contains(&it)) {
            return Err("Status: choose one from the list.".to_owned());
        }
        Ok(Filter {
            names: [user, viewer.tenant.clone().or(tenant), action, status],
            since: time("Since", &self.since)?,
            until: time("Until", &self.until)?,
        })
    }
}

impl Filter {
    pub(super) fn query(&self) -> AuditQuery {
        let query = self.since.into_iter().fold(by_names(&self.names), AuditQuery::since);
        self.until.into_iter().fold(query, AuditQuery::until)
    }

    /// Whether it can match one entry of a call and not a later one.
    pub(super) fn parts_calls(&self) -> bool {
        let [.., status] = &self.names;
        status.is_some() || self.until.is_some()
    }

    /// For an entry of a call whose user and action are known to match.
    pub(super) fn matches(&self, entry: &Entry) -> bool {
        let [_, tenant, _, status] = &self.names;
        // The log cuts long names, so the query alone could take two tenants for one.
        (tenant.is_none() || *tenant == entry.tenant)
            && status.iter().all(|it| *it == entry.status)
            && self.until.is_none_or(|until| entry.time < until)
    }
}

pub(super) fn by_names([user, tenant, action, status]: &[Option<String>; 4]) -> AuditQuery {
    let query = user.iter().fold(AuditQuery::new(), AuditQuery::user);
    let query = tenant.iter().fold(query, AuditQuery::tenant);
    let query = action.iter().fold(query, AuditQuery::action);
    status.iter().fold(query, AuditQuery::status)
}
