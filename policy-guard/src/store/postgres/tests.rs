//! What only PostgreSQL does. `tests/interop/run` provides the database.

use std::{
    env, io,
    net::{Shutdown, TcpListener, TcpStream},
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst},
    },
    thread,
    time::Duration,
};

use super::{ClientThread, Target};
use crate::store::{
    Access, Store, StoreError, Table,
    tests::{eventually, get, put},
};
use crate::{
    AuditFinding, AuditQuery,
    audit::{self, Entry},
};

/// The URL of a new, empty schema.
pub(in crate::store) fn fresh_url() -> String {
    let (url, schema) =
        (env::var("GAVEL_TEST_POSTGRES").expect("GAVEL_TEST_POSTGRES"), crate::ids::fresh());
    session(&url).run(&format!("CREATE SCHEMA s{schema}")).unwrap();
    format!("{url}?application_name=s{schema}&options=-csearch_path%3Ds{schema}")
}

/// The same over TLS, trusting one of the test cluster's authorities.
pub(in crate::store) fn with_tls(url: &str, mode: &str, authority: &str) -> String {
    let folder = env::var("GAVEL_TEST_POSTGRES_DIR").expect("GAVEL_TEST_POSTGRES_DIR");
    format!(
        "{}&sslmode={mode}&sslrootcert={folder}/{authority}.crt",
        url.replace("127.0.0.1", "localhost")
    )
}

fn session(url: &str) -> ClientThread {
    ClientThread::connect(&Target::parse(url).unwrap()).unwrap()
}

#[test]
#[ignore = "needs PostgreSQL"]
fn tls_checks_the_authority_and_the_name() {
    let url = fresh_url();
    for mode in ["prefer", "require", "verify-ca", "verify-full"] {
        let good = with_tls(&url, mode, "ca");
        let encrypted =
            session(&good).run("SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()");
        assert_eq!(encrypted.unwrap(), ["t"]);
        for bad in [with_tls(&url, mode, "other-ca"), good.replace("localhost", "127.0.0.1")] {
            let error = Store::postgres(&bad).unwrap_err().to_string();
            assert!(error.contains("certificate"), "{error}");
        }
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_wrong_password_is_not_shown() {
    let error = Store::postgres(&fresh_url().replace("gavel:", "gavel:MARK")).unwrap_err();
    let shown = format!("{error} {error:?}");
    assert!(shown.contains("password authentication failed") && !shown.contains("MARK"), "{shown}");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_missing_foreign_or_newer_store_is_refused_untouched() {
    let url = fresh_url();
    let mut admin = session(&url);
    assert!(matches!(Store::postgres_existing(&url), Err(StoreError::Missing(_))));
    admin.run("CREATE TABLE gavel_records (note text)").unwrap();
    assert!(matches!(Store::postgres(&url), Err(StoreError::Foreign(_))));
    admin.run("DROP TABLE gavel_records").unwrap();

    let store = Store::postgres(&url).unwrap();
    admin.run("UPDATE gavel_schema SET version = 99").unwrap();
    assert!(matches!(put(&store, "a", 1), Err(StoreError::Newer(_))));
    assert!(matches!(Store::postgres(&url), Err(StoreError::Newer(_))));
    assert_eq!(admin.run("SELECT count(*) FROM gavel_totals").unwrap(), ["0"]);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_write_that_the_server_rejects_is_never_acknowledged() {
    let url = fresh_url();
    let store = Store::postgres(&url).unwrap();
    session(&url).run("ALTER TABLE gavel_totals ADD CHECK (record <> '13')").unwrap();
    put(&store, "a", 13).unwrap_err();
    session(&url).run("DROP TABLE gavel_rules").unwrap();
    let ignoring = store.transact(Access::Write, |records| {
        records.get_text(Table::Rules, "a").unwrap_err();
        records.put(Table::Totals, "a", &2)
    });
    ignoring.unwrap_err();
    put(&store, "a", 1).unwrap();
}

#[test]
#[ignore = "needs PostgreSQL"]
fn it_reconnects_and_is_alive_again() {
    let url = fresh_url();
    let store = Store::postgres(&url).unwrap();
    let end = "SELECT pg_terminate_backend(pid) FROM pg_stat_activity
        WHERE application_name = current_setting('application_name') AND pid <> pg_backend_pid()";
    assert_eq!(session(&url).run(end).unwrap(), ["t", "t"]);
    let other = Store::postgres(&url).unwrap();
    eventually(|| !other.is_alive(store.instance()).unwrap());
    eventually(|| put(&store, "a", 1).is_ok());
    assert!(other.is_alive(store.instance()).unwrap());
}

#[test]
#[ignore = "needs PostgreSQL"]
fn sessions_that_a_failover_left_read_only_are_retired() {
    let own = database("");
    let (mut admin, name) = (session(&own), own.rsplit('/').next().unwrap());
    drop(Store::postgres(&own).unwrap());
    admin.run(&format!("ALTER DATABASE {name} SET default_transaction_read_only = on")).unwrap();
    let store = Store::postgres(&own).unwrap();
    assert!(put(&store, "a", 1).unwrap_err().to_string().contains("read-only"));
    admin.run(&format!("ALTER DATABASE {name} RESET ALL")).unwrap();
    put(&store, "a", 1).unwrap();
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_write_waits_only_for_its_own_keys_and_a_failed_job_spoils_no_group() {
    let url = fresh_url();
    let [store, other] = [(); 2].map(|()| Store::postgres(&url).unwrap());
    let scope = |key: &str| store.scope(Access::Write, || vec![(Table::Totals, key.to_owned())]);
    let add = |fails: bool| {
        store.submit(scope("a"), move |records| {
            let count = records.get(Table::Totals, "a")?.unwrap_or(0);
            records.put(Table::Totals, "a", &(count + 1))?;
            if fails { Err(StoreError::failed("on purpose")) } else { Ok(()) }
        })
    };
    let mut waiting = Vec::new();
    let holding = other.transact(scope("a"), |records| {
        waiting.extend((0..10).map(|at| add(at % 2 == 1)));
        store.transact(scope("b"), |records| records.put(Table::Totals, "b", &1))?;
        records.put(Table::Totals, "a", &100)
    });
    holding.unwrap();
    for (at, result) in waiting.into_iter().enumerate() {
        assert_eq!(result.await.is_err(), at % 2 == 1);
    }
    assert_eq!((get(&store, "a"), get(&store, "b")), (Some(105), Some(1)));
}

fn database(options: &str) -> String {
    let (url, name) =
        (env::var("GAVEL_TEST_POSTGRES").unwrap(), format!("d{}", crate::ids::fresh()));
    session(&url).run(&format!("CREATE DATABASE {name} {options}")).unwrap();
    format!("{}/{name}", url.rsplit_once('/').unwrap().0)
}

fn log_call(store: &Store, user: &str) {
    let entry = Entry { user: Some(user.to_owned()), ..Entry::default() };
    let written = store.transact(Access::Write, |records| {
        records.put(Table::Meta, "user", &user)?;
        audit::append(records, &entry)
    });
    written.unwrap();
}

#[test]
#[ignore = "needs PostgreSQL"]
fn any_name_is_logged_in_any_encoding() {
    let store = Store::postgres(&database("ENCODING LATIN1 TEMPLATE template0")).unwrap();
    log_call(&store, "日本\0");
    assert_eq!(store.audit_log().list(&AuditQuery::new().user("日本\0")).unwrap().len(), 1);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn sealing_overwrites_no_entry_and_its_failure_is_a_finding() {
    let url = fresh_url();
    let store = Store::postgres(&url).unwrap();
    let log_and_verify = || {
        log_call(&store, "ana");
        store.audit_log().verify(None).unwrap()
    };
    let [first, _] = [(); 2].map(|()| log_and_verify().head().to_string());
    let set_back =
        format!("UPDATE gavel_meta SET record = '\"{first}\"' WHERE name = 'audit_head'");
    session(&url).run(&set_back).unwrap();
    assert_eq!(
        log_and_verify().findings(),
        [AuditFinding::PastHead { seq: 1 }, AuditFinding::Unsealed]
    );
}

#[test]
#[ignore = "needs PostgreSQL"]
fn it_recovers_within_its_allowance_of_connections() {
    let (url, role) = (database(""), format!("r{}", crate::ids::fresh()));
    let grant = format!(
        "CREATE ROLE {role} LOGIN PASSWORD 'p' CONNECTION LIMIT 2; GRANT ALL ON SCHEMA public TO {role}"
    );
    session(&url).run(&grant).unwrap();
    let own = format!("postgres://{role}:p@{}?pool_size=1", url.split_once('@').unwrap().1);
    let store = Store::postgres(&own).unwrap();
    session(&url).run("ALTER TABLE gavel_totals ADD CHECK (record <> '13')").unwrap();
    put(&store, "a", 13).unwrap_err();
    eventually(|| put(&store, "a", 1).is_ok());
}

/// Passes bytes on to the database, unless it is frozen.
#[derive(Default)]
struct Relay {
    is_frozen: AtomicBool,
    connections: AtomicUsize,
}

impl Relay {
    fn start(self: Arc<Self>, url: &str) -> String {
        let address = url.split(['@', '/']).nth(3).unwrap().to_owned();
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = url.replace(&address, &listener.local_addr().unwrap().to_string());
        thread::spawn(move || {
            for client in listener.incoming().flatten() {
                self.connections.fetch_add(1, SeqCst);
                let server = TcpStream::connect(&address).unwrap();
                for (from, to) in [(&client, &server), (&server, &client)] {
                    let (relay, from, to) =
                        (Arc::clone(&self), from.try_clone().unwrap(), to.try_clone().unwrap());
                    thread::spawn(move || relay.pass(from, to));
                }
            }
        });
        url
    }

    fn pass(&self, mut from: TcpStream, mut to: TcpStream) -> io::Result<()> {
        let mut buffer = [0; 4096];
        while let Ok(count @ 1..) = io::Read::read(&mut from, &mut buffer) {
            while self.is_frozen.load(SeqCst) {
                thread::sleep(Duration::from_millis(10));
            }
            io::Write::write_all(&mut to, &buffer[..count])?;
        }
        to.shutdown(Shutdown::Both)
    }
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_frozen_database_refuses_all_waiting_calls_together_and_keeps_posts() {
    let relay = Arc::<Relay>::default();
    let store = Store::postgres(&Arc::clone(&relay).start(&fresh_url())).unwrap();
    relay.is_frozen.store(true, SeqCst);
    let write =
        |_| store.submit(Access::Write, |records| records.put(Table::Totals, "refused", &1));
    let calls: Vec<_> = (0..50).map(write).collect();
    store.post(Access::Write, |records| records.put(Table::Totals, "posted", &1));
    for call in calls {
        assert!(call.await.unwrap_err().to_string().contains("did not answer"));
    }
    assert!(relay.connections.load(SeqCst) <= 12, "the calls each tried in turn");
    relay.is_frozen.store(false, SeqCst);
    eventually(|| store.drain().is_ok());
    assert_eq!((get(&store, "posted"), get(&store, "refused")), (Some(1), None));
}
