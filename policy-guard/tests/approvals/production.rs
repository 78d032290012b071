//! What production mode refuses.

use policy_guard::{BuildError, Guard, GuardBuilder, Mode, Store};

use crate::calling::*;

fn production(layers: &[&str]) -> GuardBuilder {
    Guard::builder(policy(layers)).mode(Mode::Production)
}

#[test]
fn it_needs_a_durable_store() {
    for builder in [production(&["allow a"]), production(&["allow a"]).store(Store::memory())] {
        assert!(matches!(builder.build(), Err(BuildError::VolatileStore)));
    }
}

#[cfg(feature = "sqlite")]
#[test]
fn it_needs_a_layer_that_denies_by_default_at_start_and_on_reload() {
    let disk = Disk::new();
    let start = |layers: &[&str]| production(layers).store(disk.store()).build();
    let guard = start(&["default deny\ndefault ask for pay", "default allow"]).unwrap();
    for layers in [&["default allow"][..], &["default ask"], &["default ask", "default allow"]] {
        for error in [start(layers).unwrap_err(), guard.reload(policy(layers)).unwrap_err()] {
            assert_eq!(error.to_string(), "a.policy:1: production mode needs `default deny`");
        }
    }
    assert_eq!(outcome(&guard, crate::call()), "pending");
    guard.reload(policy(&["allow other"])).unwrap();
    assert_eq!(outcome(&guard, crate::call()), "denied");
}
