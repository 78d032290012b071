//! An approval as a chat message.

use policy_eval::printable;
use serde_json::{Value, json};

use crate::{Approval, audit};

/// What the caller wrote goes only into plain text, where it can make no link, mention or markup.
pub(super) fn message(channel: &str, approval: &Approval, console: Option<&str>) -> Value {
    let shown = |text: &str| printable(&audit::name(text)).into_owned();
    let who = approval.user().or(approval.agent()).map_or("An agent".to_owned(), shown);
    let tenant = approval.tenant().map(|it| format!(" ({})", shown(it))).unwrap_or_default();
    let (action, channel, id) = (shown(approval.action()), shown(channel), approval.id());
    let mut ask = format!("{who}{tenant} asks to run {action}. It needs approval on {channel}.");
    ask.extend(approval.reason().map(|reason| format!("\nReason: {}", shown(reason))));

    let (seconds, utc) =
        (approval.record.expires / 1000, humantime::format_rfc3339_seconds(approval.expires_at()));
    let until = format!("<!date^{seconds}^{{date_short_pretty}} {{time}}|{utc}>");
    let answer = match console.map(|origin| escape(origin.trim_end_matches('/'))) {
        Some(origin) => format!("<{origin}/approvals/{id}|Review it in the console> by {until}."),
        None => format!("See `gavel approvals list`, and answer `{id}` by {until}."),
    };
    json!({
        "text": format!("A call needs approval. {answer}"),
        "unfurl_links": false,
        "blocks": [
            { "type": "section", "text": { "type": "plain_text", "text": escape(&ask), "emoji": false } },
            { "type": "section", "text": { "type": "mrkdwn", "text": answer, "verbatim": true } },
        ],
    })
}

fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}
