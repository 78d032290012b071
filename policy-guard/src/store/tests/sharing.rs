//! What every store that outlasts its process does.

use std::{
    collections::BTreeSet,
    sync::{Barrier, mpsc},
    thread,
};

use hmac::Mac;

use super::{Open, contract::increment, eventually, get};
use crate::store::{Access, Store, Table};

fn signature(store: &Store) -> Vec<u8> {
    store.mac().finalize().into_bytes().to_vec()
}

pub(super) async fn racing_creators_share_one_secret(open: Open<'_>) {
    let start = Barrier::new(4);
    let create = || {
        start.wait();
        signature(&open())
    };
    let found =
        thread::scope(|scope| [(); 4].map(|()| scope.spawn(create)).map(|it| it.join().unwrap()));
    assert_eq!(BTreeSet::from(found), [signature(&open())].into());
    assert_ne!(signature(&open()), signature(&Store::memory()));
}

pub(super) async fn a_store_without_a_secret_gains_one(open: Open<'_>) {
    let old = open();
    old.transact(Access::Write, |records| records.delete(Table::Meta, "secret")).unwrap();
    let new = open();
    assert_eq!(new.hasher().keys(), old.hasher().keys());
    assert_ne!(signature(&new), signature(&old));
    assert_eq!(signature(&new), signature(&open()));
}

pub(super) async fn dropping_the_last_clone_writes_what_was_posted(open: Open<'_>) {
    let store = open();
    (0..300).for_each(|_| store.post(Access::Write, increment));
    drop(store);
    assert_eq!(get(&open(), "count"), Some(300));
}

pub(super) async fn work_may_hold_the_last_clone(open: Open<'_>) {
    let (store, (release, released)) = (open(), mpsc::channel());
    let held = store.clone();
    let done = store.submit(Access::Durable, move |records| {
        released.recv().unwrap();
        drop(held);
        increment(records)
    });
    drop(store);
    release.send(()).unwrap();
    done.await.unwrap();
    assert_eq!(get(&open(), "count"), Some(1));
}

pub(super) async fn a_handle_is_alive_until_dropped(open: Open<'_>) {
    let (store, other) = (open(), open());
    let instance = other.instance().to_owned();
    assert!(store.is_durable() && store.is_alive(store.instance()).unwrap());
    assert!(store.is_alive(&instance).unwrap());
    assert!(!store.is_alive("../db").unwrap());
    drop(other);
    eventually(|| !store.is_alive(&instance).unwrap());
}

pub(super) async fn a_submit_waits_for_another_writer_without_blocking(open: Open<'_>) {
    let (store, other, mut waiting) = (open(), open(), None);
    let hold = other.transact(Access::Write, |records| {
        waiting = Some(store.submit(Access::Write, increment));
        records.put(Table::Totals, "count", &10)
    });
    hold.unwrap();
    waiting.unwrap().await.unwrap();
    assert_eq!(get(&store, "count"), Some(11));
}
