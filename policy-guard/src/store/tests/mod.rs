//! Runs one contract on every backend.

mod contract;
#[cfg(any(feature = "sqlite", feature = "postgres"))]
mod sharing;
#[cfg(feature = "sqlite")]
mod sqlite_files;

use super::{Access, Store, StoreError, Table};

/// Opens one store, as often as it is called.
type Open<'a> = &'a (dyn Fn() -> Store + Sync);

pub(super) fn put(store: &Store, key: &str, value: u32) -> Result<(), StoreError> {
    store.transact(Access::Write, |records| records.put(Table::Totals, key, &value))
}

pub(super) fn get(store: &Store, key: &str) -> Option<u32> {
    let mut value = None;
    store
        .transact(Access::Read, |records| records.get(Table::Totals, key).map(|it| value = it))
        .unwrap();
    value
}

#[cfg(any(feature = "sqlite", feature = "postgres"))]
pub(super) fn eventually(mut holds: impl FnMut() -> bool) {
    let mut tries = (0..3000).inspect(|_| std::thread::sleep(std::time::Duration::from_millis(10)));
    assert!(tries.any(|_| holds()), "it never came true");
}

/// Each case runs inside a runtime, as an embedder's code does.
macro_rules! cases {
    ($mark:meta, $opener:ident, $suite:ident: $($case:ident),*) => {$(
        #[tokio::test]
        #[$mark]
        async fn $case() {
            super::$suite::$case(&$opener()).await;
        }
    )*};
}

macro_rules! contract {
    ($mark:meta, $opener:ident) => {
        cases!($mark, $opener, contract:
            records_are_kept_by_table_and_exact_key,
            scans_go_in_byte_order_and_stop_when_told,
            failed_or_panicking_work_leaves_nothing,
            a_read_cannot_write,
            concurrent_writers_lose_no_update,
            posts_follow_submits_and_outlive_a_bad_one
        );
    };
}

#[cfg(any(feature = "sqlite", feature = "postgres"))]
macro_rules! durable_contract {
    ($mark:meta, $opener:ident) => {
        contract!($mark, $opener);
        cases!($mark, $opener, sharing:
            racing_creators_share_one_secret,
            a_store_without_a_secret_gains_one,
            dropping_the_last_clone_writes_what_was_posted,
            work_may_hold_the_last_clone,
            a_handle_is_alive_until_dropped,
            a_submit_waits_for_another_writer_without_blocking
        );
    };
}

mod memory {
    use super::Store;

    fn opener() -> impl Fn() -> Store {
        let store = Store::memory();
        move || store.clone()
    }
    contract!(cfg(test), opener);
}

#[cfg(feature = "sqlite")]
mod sqlite {
    use super::Store;

    fn opener() -> impl Fn() -> Store {
        let folder = tempfile::tempdir().unwrap();
        move || Store::sqlite(folder.path().join("db")).unwrap()
    }
    durable_contract!(cfg(test), opener);
}

#[cfg(feature = "postgres")]
mod postgres {
    use crate::store::{Store, postgres::tests::fresh_url};

    fn opener() -> impl Fn() -> Store {
        let url = fresh_url();
        move || Store::postgres(&url).unwrap()
    }
    durable_contract!(ignore = "needs PostgreSQL", opener);
}

#[cfg(feature = "postgres")]
mod postgres_tls {
    use crate::store::{
        Store,
        postgres::tests::{fresh_url, with_tls},
    };

    fn opener() -> impl Fn() -> Store {
        let url = with_tls(&fresh_url(), "verify-full", "ca");
        move || Store::postgres(&url).unwrap()
    }
    durable_contract!(ignore = "needs PostgreSQL", opener);
}
