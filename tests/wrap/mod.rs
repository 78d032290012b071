//! `gavel wrap` and `gavel tools`, between a client that writes raw JSON and the fixture server.

mod approvals;
mod config;
mod connections;
mod forwarding;
mod guarding;
#[cfg(unix)]
mod processes;
#[cfg(unix)]
#[path = "../races/mod.rs"]
mod races;
mod reload;
mod safeguards;
mod shadow;
mod tools;
mod webhook;

use crate::desk::client::{self, Client, Era};
use crate::desk::{Desk, PAIRS, decision, fixture, refusal};

/// Runs `test` for each pair of eras, observing and then enforcing a policy that allows all.
fn in_every_setting(test: impl Fn(&mut Client, &str)) {
    for (era, kind) in PAIRS {
        for flags in ["--observe", "-p a.policy"] {
            let desk = Desk::new("allow t.*");
            let mut client = desk.connect(flags, era, kind);
            test(&mut client, kind);
            let (status, log) = client.finish();
            assert_eq!(status, Some(0), "{log}");
        }
    }
}
