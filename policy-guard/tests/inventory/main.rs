//! The inventory and its store, through a guard.

#![expect(clippy::unwrap_used, reason = "test helpers fail by panicking")]

mod bounds;
mod counts;
mod keys;
mod shadow;
#[cfg(feature = "sqlite")]
mod sqlite;

use policy_guard::{Guard, GuardBuilder, Inventory, Invocation, Mode, Policy, Store};

fn observer(store: &Store, policy: &str) -> GuardBuilder {
    let policy = Policy::compile("test.policy", policy).unwrap();
    Guard::builder(policy).mode(Mode::Observe).store(store.clone())
}

/// Runs the calls through a guard of their own, and reads the store once it is dropped.
async fn observe(
    store: &Store,
    policy: &str,
    calls: impl IntoIterator<Item = Invocation>,
) -> Inventory {
    let guard = observer(store, policy).build().unwrap();
    for call in calls {
        guard.run(call, async |_| Ok::<_, ()>(())).await.unwrap();
    }
    drop(guard);
    store.inventory().unwrap()
}

fn paths(inventory: &Inventory) -> Vec<&str> {
    inventory.actions().iter().flat_map(|it| it.arguments()).map(|it| it.path()).collect()
}
