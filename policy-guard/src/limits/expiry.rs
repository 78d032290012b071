//! Drops the totals that have run out, without reading those that have not.
//!
//! Each total with a period has one reminder, whose key holds a time no later than its end.

use std::ops::ControlFlow;

use serde::{Deserialize, Serialize};

use super::total::{NEVER, Total};
use crate::{
    Store, StoreError,
    store::{Access, Table, Transaction},
};

/// Reminders sort after the totals, whose keys are hex.
pub(super) const REMINDERS: &str = "~";

/// For one transaction, so that calls do not wait long for the store.
const BATCH: usize = 256;

#[derive(Serialize, Deserialize)]
struct Reminder {
    at: u64,
    /// The key of its total.
    total: String,
}

pub(super) fn schedule(
    records: &mut dyn Transaction,
    key: &str,
    at: u64,
) -> Result<(), StoreError> {
    if at == NEVER {
        return Ok(());
    }
    let reminder = Reminder { at, total: key.to_owned() };
    records.put(Table::Totals, &format!("{REMINDERS}{at:016x}/{key}"), &reminder)
}

pub(crate) fn tend(store: &Store, now: u64) -> Result<(), StoreError> {
    loop {
        let mut batch = Vec::new();
        store.transact(Access::Read, |records| due(records, now).map(|due| batch = due))?;
        if batch.is_empty() {
            return Ok(());
        }
        let keys = || batch.iter().map(|(_, key)| (Table::Totals, key.clone())).collect();
        store.transact(store.scope(Access::Write, keys), |records| {
            batch.iter().try_for_each(|(reminder, key)| {
                records.delete(Table::Totals, reminder)?;
                match records.get::<Total>(Table::Totals, key)? {
                    Some(total) if now < total.ends() => schedule(records, key, total.ends()),
                    _ => records.delete(Table::Totals, key),
                }
            })
        })?;
    }
}

/// The keys of the reminders that are due, each with its total's.
fn due(records: &mut dyn Transaction, now: u64) -> Result<Vec<(String, String)>, StoreError> {
    let mut due = Vec::new();
    records.scan_from(Table::Totals, REMINDERS, |reminder, Reminder { at, total }| {
        if now < at || due.len() == BATCH {
            return ControlFlow::Break(());
        }
        due.push((reminder.to_owned(), total));
        ControlFlow::Continue(())
    })?;
    Ok(due)
}

#[cfg(test)]
mod tests {
    use policy_eval::{Policy, Request};
    use serde::de::IgnoredAny;

    use super::*;
    use crate::limits::Charges;

    #[test]
    fn only_totals_that_have_run_out_are_dropped() {
        let text = "limit a to 9 per second by user\nlimit b to 9";
        let policy = Policy::builder().host_enforces_limits().layer("a", text).build().unwrap();
        let store = Store::memory();
        let charge = |action, user: &str, now| {
            let charges = Charges::of(&policy, &Request::new(action).user(user), &store);
            store
                .transact(Access::Write, |records| {
                    charges.reserve(records, now, (None, None)).map(drop)
                })
                .unwrap();
        };
        let records_left_at = |now| {
            let mut left = 0;
            tend(&store, now).unwrap();
            let count =
                |it: &mut dyn Transaction| it.scan(Table::Totals, |_, _: IgnoredAny| left += 1);
            store.transact(Access::Read, count).unwrap();
            left
        };
        (0..300).for_each(|user| charge("a", &user.to_string(), 0));
        charge("a", "7", 500);
        charge("b", "7", 0);
        assert_eq!([999, 1000, 1499, 1500].map(records_left_at), [601, 3, 3, 1]);
    }
}
