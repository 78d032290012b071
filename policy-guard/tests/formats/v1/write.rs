//! Wrote `gavel.db`, `audit.jsonl` and `recorded.json`, as gavel 0.1.0. No test runs it.
//!
//! `cargo run -p policy-guard --features sqlite --example write-store-fixture -- NEW_FOLDER`

#![expect(clippy::unwrap_used, reason = "the fixture's settings are fixed")]

mod shop;

use std::{error::Error, fs, path::Path};

use policy_guard::{Cleared, Clock, Guard, Invocation, Mode, RunError, Store};
use serde_json::{Value, json};

use self::shop::{ana, call, credit, finance, lookup, mail, minute, refund, report, trial};

type Outcome<T = ()> = Result<T, Box<dyn Error>>;

#[tokio::main(flavor = "current_thread")]
async fn main() -> Outcome {
    let folder = std::env::args().nth(1).ok_or("name a new folder to write to")?;
    fs::create_dir(&folder).map_err(|error| format!("cannot make a new {folder}: {error}"))?;
    let scratch = tempfile::tempdir()?;
    let live = scratch.path().join("gavel.db");
    let (store, clock) = (Store::sqlite(&live)?, Clock::manual(minute(0)));

    let observer = shop::builder(&store, &clock).mode(Mode::Observe).build()?;
    observer.note_listed(&Invocation::new("orders.archive"));
    run(&observer, lookup(10)).await?;
    drop(observer);

    let guard = shop::builder(&store, &clock).build()?;
    run(&guard, lookup(20)).await?;
    guard.flush()?;
    clock.set(minute(1));
    store.audit_log().prune(minute(1))?;
    guard.note_list_request(&call("tools/list", json!({}))).await?;
    guard.run(lookup(30), async |_| Err::<(), _>("not found")).await.unwrap_err();
    run(&guard, call("orders.delete", json!({}))).await.unwrap_err();

    let [rejected, used] = leave_approvals(&guard, &clock).await?;

    clock.set(minute(10));
    for call in [mail(), mail(), credit(0.1), credit(0.2), trial()] {
        run(&guard, call).await?;
    }
    shop::rate(&store, &clock).admit(&ana()).await?.unwrap();
    let stop_for_input = async |mut cleared: Cleared| {
        cleared.take_continuation().unwrap().ticket(Some("page 2")).await
    };
    let ticket = guard.run(report(), stop_for_input).await?;

    // Copied while a call runs, the store is as a killed process leaves it.
    let ids = json!({"rejected": rejected, "used": used, "ticket": ticket});
    let save = async |_| save(&guard, &store, &live, folder.as_ref(), ids);
    guard.run(call("orders.export", json!({})), save).await.map_err(|it| it.to_string().into())
}

async fn run(guard: &Guard, call: Invocation) -> Result<(), RunError<std::io::Error>> {
    guard.run(call, async |_| Ok(())).await
}

/// Orders 1 to 5 end up pending, partly approved, approved, rejected and used. Gives the ids of
/// the last two.
async fn leave_approvals(guard: &Guard, clock: &Clock) -> Outcome<[String; 2]> {
    let ask = async |order, approvers: &[&str]| -> Outcome<String> {
        clock.set(minute(1 + order));
        let Err(RunError::Refused(refusal)) = run(guard, refund(order)).await else {
            return Err("a refund did not wait".into());
        };
        let id = refusal.approval_id().unwrap();
        for user in approvers {
            guard.approvals().approve(id, &finance(user))?;
        }
        Ok(id.to_owned())
    };
    ask(1, &[]).await?;
    ask(2, &["bo"]).await?;
    ask(3, &["bo", "cy"]).await?;
    let rejected = ask(4, &[]).await?;
    guard.approvals().reject(&rejected, &finance("bo"), Some("already refunded"))?;
    let used = ask(5, &["bo", "cy"]).await?;
    run(guard, refund(5)).await?;
    Ok([rejected, used])
}

fn save(guard: &Guard, store: &Store, live: &Path, folder: &Path, ids: Value) -> Outcome {
    guard.flush()?;
    let recorded = json!({
        "ids": ids,
        "head": store.audit_log().verify(None)?.head(),
        "approvals": guard.approvals().list()?,
        "inventory": store.inventory()?,
    });
    fs::write(folder.join("recorded.json"), format!("{recorded:#}\n"))?;
    store.audit_log().export(fs::File::create_new(folder.join("audit.jsonl"))?)?;
    let copy = folder.join("gavel.db");
    rusqlite::Connection::open(live)?.execute("VACUUM INTO ?", [copy.to_str()])?;
    Ok(())
}
