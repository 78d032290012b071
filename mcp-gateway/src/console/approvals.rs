//! The calls that wait for a person: their list, and the page of each.

use std::time::UNIX_EPOCH;

use askama::Template;
use axum::{
    Extension,
    extract::{Path, Query},
};
use policy_guard::Approval;
use serde::Deserialize;

use super::{
    card::{self, Origin},
    ending::Ending,
    page::{Failure, Page, Visit},
};

/// A page ends with the approval that reaches either bound. None is ever cut.
const MAX_SHOWN: usize = 50;
const MAX_PAGE_BYTES: usize = 2 << 20;

#[derive(Template)]
#[template(path = "approvals.html")]
struct List {
    cards: Vec<String>,
    /// How many open approvals are on earlier pages, on this one, and on all.
    skipped: usize,
    shown: usize,
    total: usize,
    waiting: usize,
    /// The positions of the next page's first approval, and of the last page's last.
    next: Option<String>,
    newest: String,
}

#[derive(Template)]
#[template(path = "approval-page.html")]
struct Alone<'a> {
    card: String,
    has_ended: bool,
    waiting: usize,
    root: &'a str,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Place {
    /// The position at which the page starts, which holds while earlier approvals end.
    from: String,
    skip: usize,
    /// The position of one that was just answered. It keeps its place even if it has ended.
    answered: String,
}

/// Text that sorts as the list does, and ends in the id.
pub(super) fn position(approval: &Approval) -> String {
    let created = approval.created_at().duration_since(UNIX_EPOCH).unwrap_or_default();
    format!("{:015}-{}", created.as_millis(), approval.id())
}

/// Whether it has an id's form, and so can be put in an address as it is.
pub(super) fn is_id(text: &str) -> bool {
    (1..=64).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_alphanumeric())
}

/// Those that this user may see, by position.
fn open(visit: &Visit) -> Result<Vec<Approval>, Failure> {
    let mut open = visit.store()?.approvals().list()?;
    open.retain(|approval| visit.user().sees(approval.tenant()));
    open.sort_by_cached_key(position);
    Ok(open)
}

fn count_waiting(visit: &Visit, open: &[Approval]) -> usize {
    open.iter().filter(|approval| card::waits_for(visit.user(), approval)).count()
}

/// The number in every tab's title.
pub(super) async fn waiting(Extension(visit): Extension<Visit>) -> Result<String, Failure> {
    visit.apart(|visit| Ok(count_waiting(visit, &open(visit)?).to_string())).await
}

pub(super) async fn list(Extension(visit): Extension<Visit>, Query(place): Query<Place>) -> Page {
    let content = move |visit: &Visit| {
        let open = open(visit)?;
        let before = |at: &str| open.partition_point(|it| *position(it) < *at);
        let (skipped, from) = match open.get(place.skip).filter(|_| place.skip > 0) {
            Some(first) => (place.skip, position(first)),
            None => (before(&place.from), place.from),
        };
        let (mut cards, mut bytes) = (Vec::new(), 0);
        for approval in open.iter().skip(skipped).take(MAX_SHOWN) {
            let card = card::render(visit, approval, Origin::List { from: &from })?;
            bytes += card.len();
            cards.push(card);
            if bytes >= MAX_PAGE_BYTES {
                break;
            }
        }
        let shown = cards.len();
        if let Some((_, id)) = place.answered.split_once('-')
            && open.iter().all(|approval| approval.id() != id)
            && let Some(ending) = Ending::find(visit, id)?
        {
            let index = before(&place.answered).saturating_sub(skipped).min(shown);
            cards.insert(index, ending.render()?);
        }
        let list = List {
            cards,
            skipped,
            shown,
            total: open.len(),
            waiting: count_waiting(visit, &open),
            next: open.get(skipped + shown).map(position),
            newest: open.last().map(position).unwrap_or_default(),
        };
        Ok(list.render()?)
    };
    visit.page("Approvals", content).await
}

pub(super) async fn one(
    Extension(visit): Extension<Visit>,
    Path((_, id)): Path<(String, String)>,
) -> Page {
    let content = move |visit: &Visit| {
        let open = open(visit)?;
        let found = open.iter().find(|approval| approval.id() == id);
        let card = match found {
            Some(approval) => card::render(visit, approval, Origin::OwnPage)?,
            None => Ending::find(visit, &id)?.ok_or(Failure::NO_APPROVAL)?.render()?,
        };
        let waiting = count_waiting(visit, &open);
        Ok(Alone { card, has_ended: found.is_none(), waiting, root: &visit.root }.render()?)
    };
    visit.page("Approvals", content).await
}
