//! Brings a store from an earlier format to this one.

use std::path::Path;

use super::{Opening, StoreError};

/// Of the tables, keys and records, in every backend. `docs/store.md` says when it must go up.
pub(super) const FORMAT_VERSION: i32 = 2;

/// One for each format after the first, in order.
pub(super) type Steps<T> = [fn(&mut T) -> Result<(), StoreError>; FORMAT_VERSION as usize - 1];

/// Whether a store in the format `found` must be upgraded before it is used.
pub(super) fn is_needed(found: i32, opening: Opening, place: &Path) -> Result<bool, StoreError> {
    match found {
        FORMAT_VERSION => Ok(false),
        ..1 => Err(StoreError::Foreign(place.into())),
        1..FORMAT_VERSION if opening == Opening::Current => Err(StoreError::Older(place.into())),
        1..FORMAT_VERSION => Ok(true),
        _ => Err(StoreError::Newer(place.into())),
    }
}

/// For after the commit.
pub(super) fn announce(place: &Path) {
    let place = place.display();
    tracing::warn!(
        "upgraded {place} to format {FORMAT_VERSION}: earlier versions of gavel now refuse it"
    );
}

/// Runs the steps that follow the format `found`. The caller runs this, and sets the version, in
/// one transaction that excludes every writer. So a process that is killed changes nothing.
pub(super) fn run<T>(steps: &Steps<T>, found: i32, store: &mut T) -> Result<(), StoreError> {
    steps.iter().zip(1..).filter(|(_, from)| *from >= found).try_for_each(|(step, _)| step(store))
}
