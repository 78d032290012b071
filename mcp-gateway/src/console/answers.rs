//! Approving and rejecting.

use std::time::Duration;

use axum::{Extension, Form, extract::Path, http::StatusCode, response::Redirect};
use policy_guard::AnswerError;
use serde::Deserialize;

use super::{
    ending::Ending,
    page::{Failure, Visit},
};

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Answer {
    reason: String,
    /// How long a grant is to last, with 0 for none.
    seconds: u64,
    /// These say where the card was.
    own_page: bool,
    from: String,
    answered: String,
}

pub(super) async fn approve(
    Extension(visit): Extension<Visit>,
    Path((_, id)): Path<(String, String)>,
    Form(answer): Form<Answer>,
) -> Result<Redirect, Failure> {
    let work = move |visit: &Visit| {
        let (approvals, approver) = (visit.store()?.approvals(), visit.user().approver());
        let taken = approvals.approve_for(&id, &approver, Duration::from_secs(answer.seconds));
        conclude(visit, &id, &answer, taken.map(drop), Ending::was_approved_by)
    };
    visit.apart(work).await
}

pub(super) async fn reject(
    Extension(visit): Extension<Visit>,
    Path((_, id)): Path<(String, String)>,
    Form(answer): Form<Answer>,
) -> Result<Redirect, Failure> {
    let work = move |visit: &Visit| {
        let reason = Some(answer.reason.trim()).filter(|it| !it.is_empty());
        let taken = visit.store()?.approvals().reject(&id, &visit.user().approver(), reason);
        conclude(visit, &id, &answer, taken.map(drop), Ending::was_rejected_by)
    };
    visit.apart(work).await
}

/// Leads back to the card. An answer that was sent twice, as by a double click, was still taken.
fn conclude<'a>(
    visit: &'a Visit,
    id: &'a str,
    answer: &Answer,
    taken: Result<(), AnswerError>,
    was_given_by: fn(&Ending<'a>, &str) -> bool,
) -> Result<Redirect, Failure> {
    if let Err(error) = taken {
        let is_repeat = matches!(error, AnswerError::NotOpen)
            && Ending::find(visit, id)?.is_some_and(|it| was_given_by(&it, &visit.user().name));
        if !is_repeat {
            return Err(refusal(error));
        }
    }
    let root = &visit.root;
    if answer.own_page {
        return Ok(Redirect::to(&format!("{root}approvals/{id}#{id}")));
    }
    let place = url::form_urlencoded::Serializer::new(String::new())
        .extend_pairs([("from", &answer.from), ("answered", &answer.answered)])
        .finish();
    Ok(Redirect::to(&format!("{root}?{place}#{id}")))
}

pub(super) fn refusal(error: AnswerError) -> Failure {
    let status = match error {
        AnswerError::Store(error) => return error.into(),
        AnswerError::NotOpen | AnswerError::Denied(_) => StatusCode::CONFLICT,
        AnswerError::NoGrant | AnswerError::GrantTooLong(_) => StatusCode::CONFLICT,
        _ => StatusCode::FORBIDDEN,
    };
    Failure::new(status, format!("Your answer was not taken: {error}."))
}
