//! Guards behind PgBouncer in transaction mode, and the password that reaches the database.

use std::net::{TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};

use tempfile::TempDir;
use url::Url;

use super::database::psql;
use super::site::Site;
use super::{Database, contention, crashes};
use crate::wrap::client::eventually;

struct Pooler {
    process: Child,
    url: String,
    _folder: TempDir,
}

impl Pooler {
    fn before(address: &str) -> Self {
        let (mut url, folder) = (Url::parse(address).unwrap(), TempDir::new().unwrap());
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let (to, password) = (url.port().unwrap(), url.password().unwrap());
        // It refuses to run as root.
        let user = if uzers::get_effective_uid() == 0 { "user = nobody" } else { "" };
        let settings = format!(
            "[databases]\n* = host=127.0.0.1 port={to} user=gavel password={password}\n\
             [pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n\
             auth_type = any\npool_mode = transaction\n{user}"
        );
        std::fs::write(folder.path().join("pooler.ini"), settings).unwrap();
        let mut pooler = Command::new(std::env::var("GAVEL_TEST_PGBOUNCER").unwrap());
        let pooler = pooler.arg(folder.path().join("pooler.ini")).stderr(Stdio::null());
        url.set_port(Some(port)).unwrap();
        let pooler = Self { process: pooler.spawn().unwrap(), url: url.into(), _folder: folder };
        eventually(|| TcpStream::connect(("127.0.0.1", port)).is_ok());
        pooler
    }
}

impl Drop for Pooler {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

#[test]
#[ignore = "needs PostgreSQL and PgBouncer"]
fn the_races_hold_in_transaction_mode() {
    let scenarios: [fn(Database); 2] = [
        contention::a_limit_of_100_lets_100_through,
        crashes::a_call_cut_off_has_an_unknown_outcome,
    ];
    for scenario in scenarios {
        let database = Database::shared_postgres();
        let pooler = Pooler::before(&database.address);
        scenario(database.at(pooler.url.clone()));
    }
}

#[test]
#[ignore = "needs PostgreSQL and PgBouncer"]
fn no_setting_or_lock_reaches_another_client() {
    let database = Database::shared_postgres();
    let pooler = Pooler::before(&database.address);
    let site = Site::new(database.at(pooler.url.clone()), "allow t.*");
    site.guards::<2>().into_iter().for_each(super::site::stop);
    assert_eq!(psql(&pooler.url, ["-c", "SHOW statement_timeout"]), "0\n");
    let locks = "SELECT count(*) FROM pg_locks JOIN pg_database ON database = pg_database.oid
        WHERE locktype = 'advisory' AND datname = current_database()";
    eventually(|| psql(&pooler.url, ["-c", locks]) == "0\n");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn the_password_may_come_from_the_environment_or_a_file() {
    let site = Site::new(Database::shared_postgres(), "allow t.*");
    site.guards::<1>().into_iter().for_each(super::site::stop);
    let mut url = Url::parse(&site.database.address).unwrap();
    let (password, file) =
        (url.password().unwrap().to_owned(), tempfile::NamedTempFile::new().unwrap());
    std::fs::write(&file, format!("{password}\n")).unwrap();
    url.set_password(None).unwrap();
    let path = file.path().to_str().unwrap();
    for (name, value, works) in [
        ("PGPASSWORD", &*password, true),
        ("PGPASSWORD_FILE", path, true),
        ("PGPASSWORD", "wrong", false),
    ] {
        let mut gavel = site.command("limits");
        let output = gavel.env("GAVEL_STORE", url.as_str()).env(name, value).output().unwrap();
        assert_eq!(output.status.success(), works, "{output:?}");
    }
}
