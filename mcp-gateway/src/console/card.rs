//! One open approval, as this user may see and answer it.

use std::time::Duration;

use askama::Template;
use policy_guard::{Approval, GrantOffer};

use super::{
    approvals::position,
    page::Visit,
    settings::User,
    text::{Markup, arguments, shown, time},
};

/// The page that a card is on, to which an answer leads back.
#[derive(Clone, Copy)]
pub(super) enum Origin<'a> {
    List { from: &'a str },
    OwnPage,
}

#[derive(Template)]
#[template(path = "approval.html")]
struct Card<'a> {
    approval: &'a Approval,
    needed: String,
    /// `None` for somebody who may not read them.
    arguments: Option<Markup>,
    /// Why this user cannot answer. Empty if they can.
    obstacles: Vec<(&'a str, &'static str)>,
    may_reject: bool,
    may_approve: bool,
    offer: Option<GrantOffer>,
    /// What this user's approval has brought about, if they have given it.
    effect: Option<String>,
    granted_until: Option<Markup>,
    root: &'a str,
    /// The hidden fields of each form.
    fields: Vec<(&'static str, String)>,
}

/// A length of time for which to grant, such as "8 hours".
fn in_words(length: &Duration) -> String {
    let seconds = length.as_secs();
    let units = [(86_400, "day"), (3_600, "hour"), (60, "minute")];
    let whole = units.into_iter().find(|(size, _)| seconds.is_multiple_of(*size));
    let (size, unit) = whole.unwrap_or((1, "second"));
    format!("{} {unit}{}", seconds / size, if seconds == size { "" } else { "s" })
}

/// Whether the rules in force decide the call without anybody's answer.
fn is_moot(approval: &Approval) -> bool {
    approval.denied_by().is_some() || approval.is_unneeded()
}

fn has_approved(user: &User, approval: &Approval) -> bool {
    approval.approved_by().any(|name| name == user.name)
}

/// Whether this user's approval would bring the call nearer to running.
pub(super) fn waits_for(user: &User, approval: &Approval) -> bool {
    approval.may_answer(&user.approver())
        && !is_moot(approval)
        && !approval.is_approved()
        && !has_approved(user, approval)
}

pub(super) fn render(visit: &Visit, approval: &Approval, origin: Origin) -> askama::Result<String> {
    let (user, approver, wording) = (visit.user(), visit.user().approver(), visit.settings.wording);
    let may_answer = approval.may_answer(&approver);
    // The same name in another tenant is somebody else.
    let made_it =
        approval.user() == Some(&user.name) && approval.tenant() == user.tenant.as_deref();
    let is_asked = !is_moot(approval);
    let mut fields = vec![("csrf", visit.csrf.clone())];
    match origin {
        Origin::List { from } => {
            fields.extend([("from", from.into()), ("answered", position(approval))]);
        }
        Origin::OwnPage => fields.push(("own_page", true.to_string())),
    }
    let card = Card {
        approval,
        needed: (wording.still_needed)(approval),
        arguments: (may_answer || made_it).then(|| arguments(approval.args(), approval.digits())),
        obstacles: if is_asked { approval.obstacles(&approver) } else { Vec::new() },
        // A rejection would not stop a call that the rules allow.
        may_reject: may_answer && !approval.is_unneeded(),
        may_approve: waits_for(user, approval),
        offer: approval.grant_offer(),
        effect: (is_asked && has_approved(user, approval)).then(|| (wording.approved)(approval)),
        granted_until: approval.granted_until().filter(|_| is_asked).map(time),
        root: &visit.root,
        fields,
    };
    card.render()
}
