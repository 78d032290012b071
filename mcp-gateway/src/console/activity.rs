//! The audit log, by call.

use std::ops::ControlFlow::{Break, Continue};

use askama::Template;
use axum::{
    Extension,
    extract::{Path, Query},
};
use serde::Deserialize;

use super::{
    entries::{Entry, MAX_SCANNED, scan, utc},
    page::{Page, Visit},
    text::shown,
};

const CALLS_PER_PAGE: usize = 50;

/// An agent can repeat a pending call without end.
const STEPS_PER_PAGE: usize = 200;

/// How far past a full page the decisions of its calls are looked for.
const OVERLAP: u64 = 500;

#[derive(Deserialize)]
pub(super) struct Place {
    before: Option<u64>,
}

#[derive(Template)]
#[template(path = "activity.html")]
struct List {
    rows: Vec<Row>,
    is_newest: bool,
    older: Option<u64>,
}

struct Row {
    latest: Entry,
    verdict: Option<String>,
}

impl Row {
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

pub(super) async fn list(Extension(visit): Extension<Visit>, Query(place): Query<Place>) -> Page {
    let content = move |visit: &Visit| {
        let (mut rows, mut next_page) = (Vec::<Row>::new(), None);
        let unread = scan(visit.store()?, place.before.unwrap_or(u64::MAX), "", |entry| {
            if next_page.is_some_and(|start| entry.seq.saturating_add(OVERLAP) < start) {
                return Break(());
            }
            if !entry.is_of_a_call() || !visit.user().sees(entry.tenant.as_deref()) {
                return Continue(());
            }
            if let Some(row) = rows.iter_mut().find(|row| row.latest.call == entry.call) {
                row.verdict = row.verdict.take().or(entry.verdict);
            } else if rows.len() < CALLS_PER_PAGE {
                rows.push(Row { verdict: entry.verdict.clone(), latest: entry });
            } else {
                next_page.get_or_insert(entry.seq.saturating_add(1));
            }
            Continue(())
        })?;
        Ok(List { rows, is_newest: place.before.is_none(), older: next_page.or(unread) }
            .render()?)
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
