//! Wrote the files here and, given an empty database, those in `../v2-postgres`. No test runs it.
//!
//! `cargo run -p policy-guard --all-features --example write-format-2 -- NEW_FOLDER [URL]`

#![expect(clippy::unwrap_used, clippy::panic, reason = "the fixture's story is fixed")]

#[path = "../../calling/mod.rs"]
#[expect(dead_code, reason = "the tests use the rest")]
mod calling;
#[path = "../v1/shop.rs"]
#[expect(dead_code, reason = "format 1 uses the rest")]
mod shop;
mod story;

use std::{error::Error, fs, path::Path, process::Command};

use policy_guard::{Cleared, Clock, Invocation, Store};
use serde_json::json;

use self::calling::{block_on, outcome, pending};
use self::shop::{HOUR, ana, call, credit, finance, minute, refund, report};

fn main() -> Result<(), Box<dyn Error>> {
    let mut arguments = std::env::args().skip(1);
    let (folder, url) = (arguments.next().ok_or("name a new folder")?, arguments.next());
    let (folder, scratch) = (Path::new(&folder), tempfile::tempdir()?);
    fs::create_dir(folder)?;
    let live = scratch.path().join("gavel.db");
    let store = url.as_deref().map_or_else(|| Store::sqlite(&live), Store::postgres)?;
    let clock = Clock::manual(minute(0));
    let guard = story::guard(&store, &clock);
    let approvals = guard.approvals();

    let read = |path| call("fs.read", json!({"path": path, "url": "http://10.0.0.1/"}));
    outcome(&guard, read("/srv/shop/notes"));
    guard.flush()?;
    clock.set(minute(1));
    store.audit_log().prune(minute(1))?;
    guard.note_listed(&Invocation::new("orders.archive"));
    let line = call("bash", json!({"line": "git status && cat .env"})).command_argument("line");
    for call in [read("/srv/.ssh/id_rsa"), line, call("orders.delete", json!({})), credit(0.3)] {
        outcome(&guard, call);
    }
    block_on(shop::rate(&store, &clock).admit(&ana()))?.unwrap();
    store.note_contact("codex")?;

    clock.set(minute(2));
    approvals.approve(&pending(&guard, refund(1)), &finance("bo"))?;
    approvals.reject(&pending(&guard, refund(2)), &finance("bo"), Some("already refunded"))?;
    clock.set(minute(3));
    let exact = pending(&guard, story::exact_refund("10.50"));
    for user in ["bo", "cy"] {
        approvals.approve(&exact, &finance(user))?;
    }
    let bo = finance("bo").source("staff");
    approvals.approve_for(&pending(&guard, story::mail("a@example.com")), &bo, HOUR)?;
    outcome(&guard, story::mail("a@example.com"));

    let stop_for_input = async |mut cleared: Cleared| {
        cleared.take_continuation().unwrap().ticket(Some("page 2")).await
    };
    let ticket = block_on(guard.run(report(), stop_for_input))?;
    guard.flush()?;
    // These read the real clock, by which the next call would be long overdue.
    store.audit_log().export(fs::File::create_new(folder.join("audit.jsonl"))?)?;
    let head = store.audit_log().verify(None)?;
    block_on(guard.admit("call-17", call("build", json!({}))))?;

    guard.flush()?;
    let recorded =
        json!({"ticket": ticket, "head": head.head(), "view": story::view(&guard, &store)});
    fs::write(folder.join("recorded.json"), format!("{recorded:#}\n"))?;
    if let Some(url) = url {
        let mut dump = Command::new("pg_dump");
        dump.args(["--inserts", "--no-owner", &url, "--file"]).arg(folder.join("gavel.sql"));
        return dump.status()?.success().then_some(()).ok_or("pg_dump failed".into());
    }
    let copy = folder.join("gavel.db");
    rusqlite::Connection::open(live)?.execute("VACUUM INTO ?", [copy.to_str()])?;
    Ok(())
}
