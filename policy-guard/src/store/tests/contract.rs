//! What every store does.

use std::{ops::ControlFlow, thread};

use super::{Open, get, put};
use crate::store::{Access, Store, StoreError, Table, Transaction};

pub(super) fn increment(records: &mut dyn Transaction) -> Result<(), StoreError> {
    let count: u32 = records.get(Table::Totals, "count")?.unwrap_or(0);
    records.put(Table::Totals, "count", &(count + 1))
}

fn keys(store: &Store, start: &str, most: usize) -> Vec<String> {
    let mut keys = Vec::new();
    let mut note = |key: &str, _: &str| {
        keys.push(key.to_owned());
        if keys.len() < most { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    };
    store
        .transact(Access::Read, |records| records.scan_text_from(Table::Totals, start, &mut note))
        .unwrap();
    keys
}

pub(super) async fn records_are_kept_by_table_and_exact_key(open: Open<'_>) {
    let (store, names) = (open(), ["", "a", "A", "a\0b", "a ", "é", "'; --"]);
    let written = store.submit(Access::Durable, move |records| {
        for name in names {
            records.put(Table::Audit, name, &"replaced")?;
            records.put(Table::Audit, name, &name)?;
        }
        records.put(Table::Totals, "a", &1)?;
        records.delete(Table::Totals, "a")?;
        records.delete(Table::Totals, "never there")?;
        records.get::<u32>(Table::Totals, "a")
    });
    assert_eq!(written.await.unwrap(), None);
    for name in names {
        let read = open()
            .submit(Access::Read, move |records| records.get::<String>(Table::Audit, name))
            .await;
        assert_eq!((read.unwrap().as_deref(), get(&store, name)), (Some(name), None));
    }
}

pub(super) async fn scans_go_in_byte_order_and_stop_when_told(open: Open<'_>) {
    let store = open();
    let mut all: Vec<_> = (0..400).flat_map(|n| [format!("{n}"), format!("{n}\0")]).collect();
    all.extend(["é", "a", "Z"].map(String::from));
    let fill = |records: &mut dyn Transaction| {
        records.put(Table::Running, "zz", &0)?;
        all.iter().try_for_each(|key| records.put(Table::Totals, key, &0))?;
        let mut seen = 0;
        records.scan(Table::Totals, |_, _: u32| seen += 1)?;
        assert_eq!(seen, all.len());
        Ok(())
    };
    store.transact(Access::Write, fill).unwrap();
    all.sort();
    assert_eq!(keys(&store, "", usize::MAX), all);
    assert_eq!(keys(&store, "A", 9), ["Z", "a", "é"]);
    assert_eq!(keys(&store, "10", 3), ["10", "10\0", "100"]);
}

pub(super) async fn failed_or_panicking_work_leaves_nothing(open: Open<'_>) {
    let store = open();
    ["changed", "deleted"].into_iter().for_each(|key| put(&store, key, 1).unwrap());
    for (access, panics) in
        [Access::Write, Access::Durable].into_iter().flat_map(|it| [(it, false), (it, true)])
    {
        let failed = store.submit(access, move |records| {
            for key in ["changed", "new", "changed", "new"] {
                records.put(Table::Totals, key, &2)?;
            }
            records.delete(Table::Totals, "deleted")?;
            assert!(!panics, "on purpose");
            Err::<(), _>(StoreError::failed("on purpose"))
        });
        let next = store.submit(access, increment);
        failed.await.unwrap_err();
        next.await.unwrap();
        assert_eq!(
            ["changed", "deleted", "new"].map(|key| get(&store, key)),
            [Some(1), Some(1), None]
        );
    }
    assert_eq!(get(&store, "count"), Some(4));
}

pub(super) async fn a_read_cannot_write(open: Open<'_>) {
    let store = open();
    put(&store, "count", 1).unwrap();
    store.submit(Access::Read, increment).await.unwrap_err();
    store.submit(Access::Read, |records| records.delete(Table::Totals, "count")).await.unwrap_err();
    assert_eq!(get(&store, "count"), Some(1));
}

pub(super) async fn concurrent_writers_lose_no_update(open: Open<'_>) {
    let write = || {
        let (store, runtime) =
            (open(), tokio::runtime::Builder::new_current_thread().build().unwrap());
        for _ in 0..20 {
            store.post(Access::Write, increment);
            store.transact(Access::Write, increment).unwrap();
            runtime.block_on(store.submit(Access::Write, increment)).unwrap();
        }
    };
    thread::scope(|scope| (0..4).for_each(|_| drop(scope.spawn(write))));
    assert_eq!(get(&open(), "count"), Some(240));
}

pub(super) async fn posts_follow_submits_and_outlive_a_bad_one(open: Open<'_>) {
    let store = open();
    drop(store.submit(Access::Durable, |records| records.put(Table::Totals, "count", &10)));
    store.post(Access::Write, increment);
    store.post(Access::Write, |records| {
        increment(records).and(Err(StoreError::failed("on purpose")))
    });
    store.post(Access::Write, |_| panic!("on purpose"));
    store.post(Access::Write, increment);
    assert!((0..30).any(|_| store.drain().is_ok()), "bad posts are never given up");
    assert_eq!(get(&store, "count"), Some(12));
}
