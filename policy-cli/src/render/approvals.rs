//! Approvals, for the person who answers them. Nothing is cut: what is not seen is not approved.

use std::io::{self, Write};

use humantime::{format_duration, format_rfc3339_seconds};
use policy_eval::printable;
use policy_guard::{Approval, Grant};

use crate::output::{Output, Tone};

pub(crate) fn write_list(out: &mut Output, approvals: &[Approval], store: &str) -> io::Result<()> {
    write_each(out, approvals, &format!("No approval is open in {store}."), write_one)
}

pub(crate) fn write_grants(out: &mut Output, grants: &[Grant], store: &str) -> io::Result<()> {
    write_each(out, grants, &format!("No grant stands in {store}."), |out, grant| {
        let givers = grant.granted_by().collect::<Vec<_>>().join(", ");
        let expires = format_rfc3339_seconds(grant.expires_at()).to_string();
        let facts = [
            ("covers", Some(grant.covers())),
            ("user", grant.user()),
            ("tenant", grant.tenant()),
            ("agent", grant.agent()),
            ("given by", Some(&*givers)),
            ("expires", Some(&*expires)),
        ];
        write_facts(out, grant.id(), grant.action(), &facts)
    })
}

pub(crate) fn write_grants_json(out: &mut Output, grants: &[Grant]) -> io::Result<()> {
    super::write_json_text(out, &serde_json::json!({ "grants": grants }).to_string())
}

fn write_each<T>(
    out: &mut Output,
    all: &[T],
    if_none: &str,
    write: impl Fn(&mut Output, &T) -> io::Result<()>,
) -> io::Result<()> {
    let Some((first, rest)) = all.split_first() else {
        return writeln!(out, "{}", printable(if_none));
    };
    write(out, first)?;
    rest.iter().try_for_each(|item| writeln!(out).and_then(|()| write(out, item)))
}

fn write_facts(
    out: &mut Output,
    id: &str,
    action: &str,
    facts: &[(&str, Option<&str>)],
) -> io::Result<()> {
    let id = out.paint(Tone::Heading, printable(id));
    writeln!(out, "{id}  {}", printable(action))?;
    let mut given = facts.iter().filter_map(|(label, value)| Some((label, (*value)?)));
    given.try_for_each(|(label, value)| writeln!(out, "  {label:<9} {}", printable(value)))
}

/// One line of JSON. It is written as text, since a serializer would round the numbers.
pub(crate) fn write_json(out: &mut Output, approvals: &[Approval]) -> io::Result<()> {
    let exact = |it: &Approval| serde_json::to_string(it).map(|json| it.restore_digits(&json));
    let list = approvals.iter().map(exact).collect::<Result<Vec<_>, _>>()?.join(",");
    super::write_json_text(out, &format!(r#"{{"approvals":[{list}]}}"#))
}

fn write_one(out: &mut Output, approval: &Approval) -> io::Result<()> {
    let status = match approval.denied_by() {
        Some(rule) => format!("will not run, since the policy now says: {rule}"),
        None if approval.is_unneeded() => {
            "needs no approval any more, and runs when it is repeated".to_owned()
        }
        None if approval.granted_until().is_some() => {
            "covered by a grant, and runs when it is repeated unless a limit asks".to_owned()
        }
        None if approval.is_approved() => "approved, and runs when it is repeated".to_owned(),
        None => format!("needs {}", still_needed(approval)),
    };
    let offer = approval.grant_offer().filter(|_| approval.denied_by().is_none());
    let offer =
        offer.map(|it| format!("up to {}, covers {}", format_duration(it.max()), it.covers()));
    let approvers = approval.approved_by().collect::<Vec<_>>().join(", ");
    let expires = format_rfc3339_seconds(approval.expires_at()).to_string();
    let facts = [
        ("tool", approval.tool()),
        ("status", Some(&*status)),
        ("approved", Some(&*approvers).filter(|names| !names.is_empty())),
        ("user", approval.user()),
        ("tenant", approval.tenant()),
        ("rule", approval.rule()),
        ("expires", Some(&*expires)),
        ("--for", offer.as_deref()),
        ("resource", approval.resource()),
    ];
    write_facts(out, approval.id(), approval.action(), &facts)?;
    for step in approval.steps() {
        writeln!(out, "  {:<9} {}", "step", printable(step))?;
    }
    // As JSON, so that no key or value can pass for another, or for one of the lines above.
    let mut label = "args";
    for line in approval.restore_digits(&serde_json::to_string_pretty(approval.args())?).lines() {
        writeln!(out, "  {:<9} {}", std::mem::take(&mut label), printable(line))?;
    }
    Ok(())
}

pub(crate) fn approved(approval: &Approval) -> String {
    let action = printable(approval.action());
    if let Some(rule) = approval.denied_by() {
        return format!("{action} will not run, since the policy now says: {}", printable(rule));
    }
    if let Some((until, offer)) = approval.granted_until().zip(approval.grant_offer()) {
        let (until, covers) = (format_rfc3339_seconds(until), printable(offer.covers()));
        return format!("Approved until {until}. The grant covers {covers}.");
    }
    if approval.is_unneeded() {
        return format!("{action} needs no approval any more, and runs when the call is repeated.");
    }
    if approval.is_approved() {
        return format!(
            "Approved. {action} runs once, when the call is repeated, or now if it is waiting."
        );
    }
    let needed = still_needed(approval);
    format!("Your approval is recorded. {action} still needs {}.", printable(&needed))
}

pub(crate) fn rejected(approval: &Approval) -> String {
    format!("Rejected. {} will not run.", printable(approval.action()))
}

pub(crate) fn revoked(grant: &Grant) -> String {
    format!("Revoked. {} is asked about again.", printable(grant.action()))
}

pub(super) fn still_needed(approval: &Approval) -> String {
    let short = approval.channels().filter(|it| it.approvals() < it.needed());
    let each = short.map(|channel| {
        let (name, has, needs) = (channel.name(), channel.approvals(), channel.needed());
        let more = if has == 0 { "" } else { " more" };
        let plural = if needs - has == 1 { "" } else { "s" };
        format!("{}{more} approver{plural} on {name}", needs - has)
    });
    each.collect::<Vec<_>>().join(" and ")
}
