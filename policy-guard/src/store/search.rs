//! Finds audit entries by the fields that a store indexes.

use std::{cmp::Reverse, ops::ControlFlow, time::UNIX_EPOCH};

use serde::Deserialize;

use super::{StoreError, Table, Transaction};

/// The user, tenant, action and status. The earlier ones single out fewer entries.
pub(crate) type Names = [Option<String>; 4];

/// Milliseconds since 1970, and then the entry's number.
pub(crate) type Place = (i64, i64);

pub(crate) type Found = (Place, String);

pub(crate) struct Search {
    pub(crate) names: Names,
    pub(crate) since: i64,
    pub(crate) before: Place,
    pub(crate) most: usize,
}

/// Padded, so that the order of the keys is that of the numbers.
pub(crate) fn entry_key(seq: u64) -> String {
    // `format!` pads a character at a time, which shows in the cost of a call.
    let digits = seq.to_string();
    ["00000000000000000000".get(digits.len()..).unwrap_or_default(), &digits].concat()
}

/// An entry's time and names. A line that was tampered with may have none.
pub(crate) fn fields(line: &str) -> (i64, Names) {
    #[derive(Default, Deserialize)]
    struct Fields<'a> {
        time: &'a str,
        user: Option<String>,
        tenant: Option<String>,
        action: Option<String>,
        status: Option<String>,
    }
    let Fields { time, user, tenant, action, status } =
        serde_json::from_str(line).unwrap_or_default();
    let time =
        humantime::parse_rfc3339(time).ok().and_then(|it| it.duration_since(UNIX_EPOCH).ok());
    (
        time.and_then(|it| it.as_millis().try_into().ok()).unwrap_or(0),
        [user, tenant, action, status],
    )
}

impl Search {
    /// Adds what matches after entry `last` to what an index has `found`.
    pub(super) fn scan(
        &self,
        records: &mut (impl Transaction + ?Sized),
        last: u64,
        mut found: Vec<Found>,
    ) -> Result<Vec<Found>, StoreError> {
        let keep_latest = |found: &mut Vec<Found>| {
            found.sort_by_key(|(place, _)| Reverse(*place));
            found.truncate(self.most);
        };
        records.visit(Table::Audit, &entry_key(last.saturating_add(1)), &mut |key, line| {
            let (time, names) = fields(line);
            if let Ok(seq) = key.parse()
                && self.since <= time
                && (time, seq) < self.before
                && self
                    .names
                    .iter()
                    .zip(&names)
                    .all(|(wanted, it)| wanted.is_none() || wanted == it)
            {
                found.push(((time, seq), line.to_owned()));
            }
            if found.len() > self.most.saturating_mul(2) {
                keep_latest(&mut found);
            }
            Ok(ControlFlow::Continue(()))
        })?;
        keep_latest(&mut found);
        Ok(found)
    }
}
