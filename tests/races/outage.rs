//! A database that goes away under a running guard.

use serde_json::json;

use super::Database;
use super::database::psql;
use super::site::{Site, approval, entries, send, status, stop};
use crate::wrap::client::eventually;

pub(super) fn calls_are_refused_until_the_database_is_back(database: Database) {
    let site = Site::new(database, "allow t.touch\nask t.echo");
    let [mut allowed, mut approved] = site.guards();
    assert_eq!(status(&allowed.call("touch", json!(1))), "ran");
    let id = approval(&approved.call("echo", json!(2)));
    site.gavel(&format!("approvals approve {id}"));

    site.database.while_down(|| {
        send(&mut allowed, "touch", 3);
        send(&mut approved, "echo", 2);
        for answer in [allowed.next(), approved.next()] {
            assert_eq!(status(&answer), "denied");
            let text = answer["result"]["content"][0]["text"].as_str().unwrap();
            assert!(text.contains("could not be recorded"), "{text}");
        }
        assert_eq!(site.runs(), [1]);
    });

    // The same processes recover, and the refusal did not use the approval up.
    eventually(|| status(&allowed.call("touch", json!(4))) == "ran");
    eventually(|| status(&approved.call("echo", json!(2))) == "ran");
    [allowed, approved].into_iter().for_each(stop);
    assert_eq!(site.runs(), [1, 2, 4]);
    let log = site.audit();
    assert_eq!(entries(&log, "decision", "cleared").len(), 3);
    assert_eq!(entries(&log, "outcome", "ok").len(), 3);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn doctor_fails_a_database_that_takes_no_writes() {
    let site = Site::new(Database::shared_postgres(), "allow t.*");
    site.guards::<1>().into_iter().for_each(stop);
    let (url, name) = (&site.database.address, site.database.address.rsplit('/').next().unwrap());
    psql(url, ["-c", &format!("ALTER DATABASE {name} SET default_transaction_read_only = on")]);
    let config = tempfile::NamedTempFile::new().unwrap();
    let output = site.command("doctor --config").arg(config.path()).output().unwrap();
    let report = String::from_utf8(output.stdout).unwrap();
    assert!(!output.status.success() && report.contains("the database is read-only"), "{report}");
}
