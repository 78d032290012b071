//! The calls that wait for a person, and that person's answer.

use std::time::SystemTime;

use askama::Template;
use axum::{
    Extension, Form,
    extract::{Path, Query},
    http::StatusCode,
    response::Redirect,
};
use policy_guard::{AnswerError, Approval};
use serde::Deserialize;

use super::{
    page::{Failure, Page, Visit},
    text::{arguments, shown},
};
use crate::sync::lock;

/// A page ends with the approval that reaches either bound. None is ever cut.
const MAX_SHOWN: usize = 50;
const MAX_PAGE_BYTES: usize = 2 << 20;

#[derive(Template)]
#[template(path = "approvals.html")]
struct List {
    notice: Option<String>,
    cards: Vec<String>,
    skipped: usize,
    total: usize,
    /// Differs whenever the list does.
    state: String,
}

#[derive(Template)]
#[template(path = "approval.html")]
struct Card<'a> {
    approval: &'a Approval,
    needed: String,
    /// Why this user cannot answer. Empty if they can.
    obstacles: Vec<(&'a str, &'static str)>,
    may_answer: bool,
    may_read: bool,
    has_approved: bool,
    csrf: &'a str,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Place {
    skip: usize,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Rejection {
    reason: String,
}

pub(super) async fn list(Extension(visit): Extension<Visit>, Query(place): Query<Place>) -> Page {
    let content = move |visit: &Visit| {
        let mut open = visit.store()?.approvals().list()?;
        open.retain(|approval| visit.user().sees(approval.tenant()));
        let skipped = if place.skip < open.len() { place.skip } else { 0 };
        let (mut cards, mut bytes) = (Vec::new(), 0);
        for approval in open.iter().skip(skipped).take(MAX_SHOWN) {
            let card = card(visit, approval).render()?;
            bytes += card.len();
            cards.push(card);
            if bytes >= MAX_PAGE_BYTES {
                break;
            }
        }
        let progress = |it: &Approval| format!("{}{:?}", it.id(), Vec::from_iter(it.channels()));
        let state = open.iter().map(progress).collect::<String>();
        let state = visit.console.0.sessions.derive("approvals", &state);
        let notice = lock(&visit.session.notice).take();
        Ok(List { notice, cards, skipped, total: open.len(), state }.render()?)
    };
    visit.page("Approvals", content).await
}

fn card<'a>(visit: &'a Visit, approval: &'a Approval) -> Card<'a> {
    let (user, approver) = (visit.user(), visit.user().approver());
    let may_answer = approval.may_answer(&approver);
    // The same name in another tenant is somebody else.
    let made_it =
        approval.user() == Some(&user.name) && approval.tenant() == user.tenant.as_deref();
    Card {
        approval,
        needed: (visit.settings.wording.still_needed)(approval),
        obstacles: approval.obstacles(&approver),
        may_answer,
        may_read: may_answer || made_it,
        has_approved: approval.approved_by().any(|name| name == user.name),
        csrf: &visit.csrf,
    }
}

pub(super) async fn approve(
    Extension(visit): Extension<Visit>,
    Path((_, id)): Path<(String, String)>,
) -> Result<Redirect, Failure> {
    let answer = move |visit: &Visit| {
        let answered = visit.store()?.approvals().approve(&id, &visit.user().approver());
        tell(visit, answered, visit.settings.wording.approved)
    };
    visit.apart(answer).await
}

pub(super) async fn reject(
    Extension(visit): Extension<Visit>,
    Path((_, id)): Path<(String, String)>,
    Form(Rejection { reason }): Form<Rejection>,
) -> Result<Redirect, Failure> {
    let answer = move |visit: &Visit| {
        let reason = Some(reason.trim()).filter(|it| !it.is_empty());
        let answered = visit.store()?.approvals().reject(&id, &visit.user().approver(), reason);
        tell(visit, answered, visit.settings.wording.rejected)
    };
    visit.apart(answer).await
}

fn tell(
    visit: &Visit,
    answered: Result<Approval, AnswerError>,
    word: fn(&Approval) -> String,
) -> Result<Redirect, Failure> {
    let refused = |status, why| Failure::new(status, format!("Your answer was not taken: {why}."));
    let approval = answered.map_err(|error| match error {
        AnswerError::Store(error) => error.into(),
        AnswerError::NotOpen => refused(StatusCode::CONFLICT, error),
        _ => refused(StatusCode::FORBIDDEN, error),
    })?;
    *lock(&visit.session.notice) = Some(word(&approval));
    Ok(Redirect::to(&visit.root))
}

fn utc(time: SystemTime) -> String {
    super::entries::utc(humantime::format_rfc3339_seconds(time).to_string()) + " UTC"
}
