//! Approvals, for the person who answers them. Nothing is cut: what is not seen is not approved.

use std::io::{self, Write};

use humantime::format_rfc3339_seconds;
use policy_eval::printable;
use policy_guard::Approval;

use crate::output::{Output, Tone};

pub(crate) fn write_list(out: &mut Output, approvals: &[Approval]) -> io::Result<()> {
    if approvals.is_empty() {
        return writeln!(out, "No approval is open.");
    }
    for (at, approval) in approvals.iter().enumerate() {
        if at > 0 {
            writeln!(out)?;
        }
        write_one(out, approval)?;
    }
    Ok(())
}

/// One line of JSON. It is written as text, since a serializer would round the numbers.
pub(crate) fn write_json(out: &mut Output, approvals: &[Approval]) -> io::Result<()> {
    let exact = |it: &Approval| serde_json::to_string(it).map(|json| it.restore_digits(&json));
    let list = approvals.iter().map(exact).collect::<Result<Vec<_>, _>>()?.join(",");
    super::write_json_text(out, &format!(r#"{{"approvals":[{list}]}}"#))
}

fn write_one(out: &mut Output, approval: &Approval) -> io::Result<()> {
    let id = out.paint(Tone::Heading, printable(approval.id()));
    writeln!(out, "{id}  {}", printable(approval.action()))?;
    let status = if approval.is_approved() {
        "approved, and runs when it is repeated".to_owned()
    } else {
        format!("needs {}", still_needed(approval))
    };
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
        ("resource", approval.resource()),
    ];
    for (label, value) in facts {
        if let Some(value) = value {
            writeln!(out, "  {label:<9} {}", printable(value))?;
        }
    }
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
    if approval.is_approved() {
        return format!("Approved. {action} runs once, when the call is repeated.");
    }
    let needed = still_needed(approval);
    format!("Your approval is recorded. {action} still needs {}.", printable(&needed))
}

pub(crate) fn rejected(approval: &Approval) -> String {
    format!("Rejected. {} will not run.", printable(approval.action()))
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
