//! The pages that only show: the inventory, the tools and the policy.

use std::ops::ControlFlow;

use askama::Template;
use axum::Extension;

use super::{
    ConsoleSnapshot, Listing, Standing,
    entries::scan,
    page::{Page, Visit},
    text::{shown, time},
};

#[derive(Template)]
#[template(path = "inventory.html")]
struct Inventory {
    /// It mixes all tenants' calls, so it is not for a user who has one.
    may_see: bool,
    /// `None` while there are no calls, of which the report would say that none was enforced.
    report: Option<String>,
}

#[derive(Template)]
#[template(path = "tools.html")]
struct Tools {
    servers: Vec<Listing>,
    snapshot: ConsoleSnapshot,
}

#[derive(Template)]
#[template(path = "policy.html")]
struct Policy<'a> {
    snapshot: &'a ConsoleSnapshot,
    hash: String,
    /// The hash in the latest audit entry that has one.
    logged: Option<String>,
    /// Each file's name and text.
    layers: Vec<(&'a str, &'a str)>,
}

pub(super) async fn inventory(Extension(visit): Extension<Visit>) -> Page {
    let content = |visit: &Visit| {
        let (may_see, mut report) = (visit.user().tenant.is_none(), None);
        if may_see {
            visit.snapshot().guard.flush()?;
            let recorded = Some(visit.store()?.inventory()?).filter(|it| it.calls() > 0);
            report = recorded.as_ref().map(visit.settings.wording.inventory).transpose()?;
        }
        Ok(Inventory { may_see, report }.render()?)
    };
    visit.page("Inventory", content).await
}

pub(super) async fn tools(Extension(visit): Extension<Visit>) -> Page {
    let content = |visit: &Visit| {
        let snapshot = visit.snapshot();
        Ok(Tools { servers: (snapshot.servers)(), snapshot }.render()?)
    };
    visit.page("Tools", content).await
}

pub(super) async fn policy(Extension(visit): Extension<Visit>) -> Page {
    let content = |visit: &Visit| {
        let (snapshot, mut logged) = (&visit.snapshot(), None);
        if !snapshot.is_live {
            scan(visit.store()?, u64::MAX, "", |entry| {
                logged = entry.policy;
                if logged.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
            })?;
        }
        let (hash, policy) = loop {
            // A reload between the two would pair one policy's text with another's hash.
            let (hash, policy) = (snapshot.guard.policy_hash(), snapshot.guard.policy());
            if hash == snapshot.guard.policy_hash() {
                break (hash, policy);
            }
        };
        let file = |layer| policy.rules().find(|it| it.layer() == layer).map(|it| it.file());
        let layers = policy.sources().enumerate();
        let layers = layers.map(|(at, text)| (file(at).unwrap_or("(no rules)"), text)).collect();
        Ok(Policy { snapshot, hash, logged, layers }.render()?)
    };
    visit.page("Policy", content).await
}
