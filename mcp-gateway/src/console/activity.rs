//! The audit log, by call.

use std::ops::ControlFlow::{Break, Continue};

use askama::Template;
use axum::{
    Extension,
    extract::{Path, Query},
};
use serde::Deserialize;

use super::{
    entries::{Entry, MAX_SCANNED, scan},
    filter::{Fields, STATUSES},
    history::{self, Cursor},
    page::{Page, Visit},
    text::{shown, time},
};

/// An agent can repeat a pending call without end.
const STEPS_PER_PAGE: usize = 200;

#[derive(Deserialize)]
pub(super) struct Place {
    before: Option<u64>,
    top: Option<u64>,
}

#[derive(Template)]
#[template(path = "activity.html")]
struct List<'a> {
    fields: &'a Fields,
    /// The filter, as a URL's query.
    query: String,
    has_tenant: bool,
    mistake: Option<String>,
    rows: Vec<history::Call>,
    is_newest: bool,
    older: Option<Cursor>,
}

impl history::Call {
    /// Its page reads as far after this entry as before it.
    fn link(&self) -> String {
        let id: String =
            url::form_urlencoded::byte_serialize(self.latest.call.as_bytes()).collect();
        format!("activity/{id}?before={}", self.latest.seq.saturating_add(MAX_SCANNED / 2))
    }

    fn short_id(&self) -> String {
        self.latest.call.chars().take(8).collect()
    }
}

#[derive(Template)]
#[template(path = "call.html")]
struct Call {
    id: String,
    /// Oldest first.
    steps: Vec<Entry>,
    has_newer: bool,
    older: Option<u64>,
}

pub(super) async fn list(
    Extension(visit): Extension<Visit>,
    Query(fields): Query<Fields>,
    Query(Place { before, top }): Query<Place>,
) -> Page {
    let content = move |visit: &Visit| {
        let cursor = before.map(|before| Cursor { before, top: top.unwrap_or(u64::MAX) });
        let filter = fields.read(visit.user());
        let (rows, older) = match &filter {
            Ok(filter) => history::page(&visit.store()?.audit_log(), filter, cursor)?,
            Err(_) => Default::default(),
        };
        let list = List {
            fields: &fields,
            query: fields.to_query(),
            has_tenant: visit.user().tenant.is_some(),
            mistake: filter.err(),
            rows,
            is_newest: before.is_none(),
            older,
        };
        Ok(list.render()?)
    };
    visit.page("Activity", content).await
}

pub(super) async fn call(
    Extension(visit): Extension<Visit>,
    Path((_, id)): Path<(String, String)>,
    Query(place): Query<Place>,
) -> Page {
    let content = move |visit: &Visit| {
        let (store, before) = (visit.store()?, place.before.unwrap_or(u64::MAX));
        store.audit_log().catch_up();
        let mut steps = Vec::new();
        let older = scan(store, before, &id, |entry| {
            if steps.len() == STEPS_PER_PAGE {
                return Break(());
            }
            if entry.call == id && visit.user().sees(entry.tenant.as_deref()) {
                steps.push(entry);
            }
            Continue(())
        })?;
        steps.reverse();
        let mut has_newer = false;
        scan(store, u64::MAX, "", |newest| {
            has_newer = newest.seq >= before;
            Break(())
        })?;
        Ok(Call { id, steps, has_newer, older }.render()?)
    };
    visit.page("Activity", content).await
}
