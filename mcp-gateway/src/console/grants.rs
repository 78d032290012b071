//! Standing grants: those that are live, and ending one.

use askama::Template;
use axum::{
    Extension,
    extract::{Path, Query},
    http::StatusCode,
    response::Redirect,
};
use policy_guard::{AnswerError, Approver, Grant};
use serde::Deserialize;

use super::{
    answers::refusal,
    approvals::is_id,
    page::{Failure, Page, Visit},
    text::{shown, time},
};

#[derive(Template)]
#[template(path = "grants.html")]
struct List<'a> {
    grants: Vec<Grant>,
    approver: Approver,
    has_ended_one: bool,
    csrf: &'a str,
}

#[derive(Deserialize)]
pub(super) struct Notice {
    ended: Option<String>,
}

pub(super) async fn list(Extension(visit): Extension<Visit>, Query(notice): Query<Notice>) -> Page {
    let content = move |visit: &Visit| {
        let (user, approver) = (visit.user(), visit.user().approver());
        let mut grants = visit.store()?.approvals().grants()?;
        grants.retain(|grant| user.sees(grant.tenant()));
        let has_ended_one = notice.ended.is_some_and(|id| grants.iter().all(|it| it.id() != id));
        Ok(List { grants, approver, has_ended_one, csrf: &visit.csrf }.render()?)
    };
    visit.page("Grants", content).await
}

pub(super) async fn revoke(
    Extension(visit): Extension<Visit>,
    Path((_, id)): Path<(String, String)>,
) -> Result<Redirect, Failure> {
    if !is_id(&id) {
        return Err(Failure::NOT_FOUND);
    }
    let work = move |visit: &Visit| {
        match visit.store()?.approvals().revoke(&id, &visit.user().approver()) {
            // It has ended either way, and a double click sends this twice.
            Ok(_) | Err(AnswerError::NoSuchGrant) => {
                Ok(Redirect::to(&format!("{}grants?ended={id}", visit.root)))
            }
            Err(AnswerError::NotAllowed) => {
                let why = "Only its user, or somebody who could have given it, can revoke a grant.";
                Err(Failure::new(StatusCode::FORBIDDEN, why.into()))
            }
            Err(error) => Err(refusal(error)),
        }
    };
    visit.apart(work).await
}
