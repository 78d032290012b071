//! One open approval, as this user may see and answer it.

use askama::Template;
use policy_guard::Approval;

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
    /// What this user's approval has brought about, if they have given it.
    effect: Option<String>,
    root: &'a str,
    /// The hidden fields of each form.
    fields: Vec<(&'static str, String)>,
}

fn has_approved(user: &User, approval: &Approval) -> bool {
    approval.approved_by().any(|name| name == user.name)
}

/// Whether this user's approval would bring the call nearer to running.
pub(super) fn waits_for(user: &User, approval: &Approval) -> bool {
    approval.may_answer(&user.approver())
        && !approval.is_approved()
        && !has_approved(user, approval)
}

pub(super) fn render(visit: &Visit, approval: &Approval, origin: Origin) -> askama::Result<String> {
    let (user, approver, wording) = (visit.user(), visit.user().approver(), visit.settings.wording);
    let may_answer = approval.may_answer(&approver);
    // The same name in another tenant is somebody else.
    let made_it =
        approval.user() == Some(&user.name) && approval.tenant() == user.tenant.as_deref();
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
        obstacles: approval.obstacles(&approver),
        may_reject: may_answer,
        may_approve: waits_for(user, approval),
        effect: has_approved(user, approval).then(|| (wording.approved)(approval)),
        root: &visit.root,
        fields,
    };
    card.render()
}
