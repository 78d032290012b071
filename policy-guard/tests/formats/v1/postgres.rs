//! The same story on PostgreSQL. Version 0.1.0 wrote `../v1-postgres` by running `write.rs` on a
//! database, with `pg_dump --inserts` in the place of the copy.

use std::process::Command;

use policy_guard::{Store, StoreError};

use super::{Opened, check_approvals, check_inventory, check_limits, check_ticket};

const FORMATS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/formats");

fn psql(url: &str, arguments: [&str; 2]) -> String {
    let mut psql = Command::new("psql");
    let output =
        psql.args(["-XAtq", "-v", "ON_ERROR_STOP=1", url]).args(arguments).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

pub(crate) fn restore(fixture: &str, test: &str) -> String {
    let server = std::env::var("GAVEL_TEST_POSTGRES").unwrap();
    let name = format!("{test}_{}", std::process::id());
    psql(&server, ["-c", &format!("CREATE DATABASE {name}")]);
    let url = format!("{}/{name}", server.rsplit_once('/').unwrap().0);
    psql(&url, ["-f", &format!("{FORMATS}/{fixture}/gavel.sql")]);
    url
}

fn open(url: &str) -> Opened {
    let written =
        [include_str!("../v1-postgres/recorded.json"), include_str!("../v1-postgres/audit.jsonl")];
    Opened::new(Store::postgres_existing(url).unwrap(), written, tempfile::tempdir().unwrap())
}

#[test]
#[ignore = "needs PostgreSQL"]
fn every_record_goes_on_after_the_upgrade() {
    let checks: [fn(&Opened); 4] = [check_inventory, check_approvals, check_limits, check_ticket];
    for (at, check) in checks.into_iter().enumerate() {
        check(&open(&restore("v1-postgres", &format!("upgraded_{at}"))));
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_check_does_not_upgrade() {
    let url = restore("v1-postgres", "checked");
    assert!(matches!(Store::postgres_current(&url), Err(StoreError::Older(_))));
    assert_eq!(psql(&url, ["-c", "SELECT version FROM gavel_schema"]), "1\n");
}
