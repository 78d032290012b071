//! A new store for each test, and a way to take it down.

use std::process::Command;

use tempfile::TempDir;

use super::fresh_database::FreshDatabase;

const CLUSTER_SCRIPT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/interop/postgres");

pub(super) struct Database {
    /// What `--store` takes.
    pub(super) address: String,
    host: Host,
}

enum Host {
    Sqlite { _folder: TempDir },
    SharedServer { _database: FreshDatabase },
    OwnServer(Cluster),
}

pub(super) fn psql(url: &str, arguments: [&str; 2]) -> String {
    let mut psql = Command::new("psql");
    let output =
        psql.args(["-XAtq", "-v", "ON_ERROR_STOP=1", url]).args(arguments).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

impl Database {
    pub(super) fn sqlite() -> Self {
        let folder = TempDir::new().unwrap();
        let address = folder.path().join("gavel.db").to_str().unwrap().to_owned();
        Self { address, host: Host::Sqlite { _folder: folder } }
    }

    pub(super) fn shared_postgres() -> Self {
        let server = std::env::var("GAVEL_TEST_POSTGRES");
        let server = server.expect("set GAVEL_TEST_POSTGRES, or use tests/interop/run");
        let database = FreshDatabase::on(&server).unwrap();
        Self { address: database.url.clone(), host: Host::SharedServer { _database: database } }
    }

    /// The same database, reached at another address.
    #[cfg(unix)]
    pub(super) fn at(self, address: String) -> Self {
        Self { address, ..self }
    }

    pub(super) fn own_postgres() -> Self {
        let cluster = Cluster(TempDir::new().unwrap());
        Self { address: cluster.start(), host: Host::OwnServer(cluster) }
    }

    /// Holds SQLite's write lock, or stops PostgreSQL.
    pub(super) fn while_down(&self, during: impl FnOnce()) {
        match &self.host {
            Host::Sqlite { .. } => {
                let lock = rusqlite::Connection::open(&self.address).unwrap();
                lock.execute_batch("BEGIN IMMEDIATE").unwrap();
                during();
            }
            Host::OwnServer(cluster) => {
                assert!(cluster.script("stop").status().unwrap().success());
                during();
                cluster.start();
            }
            Host::SharedServer { .. } => panic!("other tests use this server"),
        }
    }
}

struct Cluster(TempDir);

impl Cluster {
    fn script(&self, verb: &str) -> Command {
        let mut command = Command::new(CLUSTER_SCRIPT);
        command.arg(verb).arg(self.0.path());
        command
    }

    /// Returns its URL.
    fn start(&self) -> String {
        let output = self.script("start").output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap().trim().to_owned()
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        let _ = self.script("stop").status();
    }
}
