//! Stores that released versions wrote, which every later version must open whole.
//!
//! Their files are never regenerated. If a test here fails, so would a user's upgrade.

#![cfg(feature = "sqlite")]
#![expect(clippy::unwrap_used, clippy::panic, reason = "test helpers fail by panicking")]

#[path = "../calling/mod.rs"]
#[expect(dead_code, reason = "other tests use the rest")]
mod calling;
mod v1;
mod v2;

use self::v1::shop;
