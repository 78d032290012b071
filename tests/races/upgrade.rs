//! An upgrade from format 1 that is killed, again and again.

use std::process::Stdio;
use std::time::Duration;

use super::Database;
use super::database::psql;
use super::site::Site;

const FORMATS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../policy-guard/tests/formats");

/// Makes the upgrade long enough to be killed in. They are copies of the first entry, past the head.
const PADDING: &str =
    "WITH RECURSIVE n (i) AS (SELECT 100001 UNION ALL SELECT i + 1 FROM n WHERE i < 108000)
    INSERT INTO RECORDS SELECT 'audit', CAST('00000000000000' || i AS BYTES),
        (SELECT record FROM RECORDS WHERE kind = 'audit' ORDER BY name LIMIT 1) FROM n";

pub(super) fn a_killed_upgrade_loses_nothing(database: Database) {
    let (address, is_postgres) = (&database.address, database.address.contains("://"));
    let folder = format!("{FORMATS}/{}", if is_postgres { "v1-postgres" } else { "v1" });
    if is_postgres {
        psql(address, ["-f", &format!("{folder}/gavel.sql")]);
        psql(
            address,
            ["-c", &PADDING.replace("RECORDS", "gavel_records").replace("BYTES", "bytea")],
        );
    } else {
        std::fs::copy(format!("{folder}/gavel.db"), address).unwrap();
        let padding = PADDING.replace("RECORDS", "records").replace("BYTES", "BLOB");
        rusqlite::Connection::open(address).unwrap().execute_batch(&padding).unwrap();
    }
    let site = Site::new(database, "allow t.*");
    let mut kills = 0;
    for wait in (0..16).map(|round| Duration::from_millis(10 << round)) {
        let mut gavel = site.command("limits").stdout(Stdio::null()).spawn().unwrap();
        std::thread::sleep(wait);
        gavel.kill().unwrap();
        match gavel.wait().unwrap().code() {
            None => kills += 1,
            code => {
                assert_eq!(code, Some(0));
                break;
            }
        }
    }
    assert!(kills > 0);
    let written = std::fs::read_to_string(format!("{folder}/audit.jsonl")).unwrap();
    let export = site.gavel("audit export");
    assert_eq!(export.strip_prefix(&written).unwrap().lines().count(), 8000);
    assert!(site.gavel("audit list --status rejected").contains("refund"));
}
