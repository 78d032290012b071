//! What an enforcing guard adds to a call on each store, with its audit entries and inventory;
//! then the cost of 10,000 rules on one action against 10.
//!
//! `cargo bench -p policy-cli --bench guarding`
//!
//! Set `GAVEL_TEST_POSTGRES` to a server's URL to include PostgreSQL. Calls follow each other with
//! no pause, so each also competes with the outcome of the one before, written in the background.

#![expect(clippy::expect_used, reason = "timing a workload that fails would mislead")]

mod fresh_database;
mod road;

use std::convert::Infallible;
use std::hint::black_box;
use std::sync::{Arc, Barrier};
use std::thread;
use std::time::{Duration, Instant};

use policy_guard::{Caller, Guard, Invocation, Policy, Store};
use serde_json::json;

use self::fresh_database::FreshDatabase;

const WARM_UP: Duration = Duration::from_millis(100);
const SPAN: Duration = Duration::from_secs(1);
const RULES: &str = "
    allow app.* where scope = write
    ask app.* where args.amount > 5000
    deny app.* where args.path under \"/etc\"
";
const LIMIT: &str = "limit app.* to 1000000000 per day by user";

fn main() {
    println!("store       policy  writers  adds, median µs  adds, p99 µs  calls/s");
    let server = std::env::var("GAVEL_TEST_POSTGRES");
    for (label, policy) in [("plain", RULES.to_owned()), ("limit", format!("{RULES}{LIMIT}"))] {
        measure("memory", label, &policy, 1, Store::memory);
        for writers in [1, 2] {
            let folder = tempfile::tempdir().expect("a folder");
            let open = || Store::sqlite(folder.path().join("gavel.db")).expect("a store");
            measure("SQLite", label, &policy, writers, open);
        }
        let Ok(server) = &server else { continue };
        for writers in [1, 2] {
            let database = FreshDatabase::on(server).expect("a database");
            let open = || Store::postgres(&database.url).expect("a store");
            measure("PostgreSQL", label, &policy, writers, open);
        }
    }
    if server.is_err() {
        println!("PostgreSQL is left out: GAVEL_TEST_POSTGRES is not set");
    }
    road::print_ratios();
}

/// Each writer has a thread, a guard and a store handle of its own, as a process would.
fn measure(store: &str, label: &str, policy: &str, writers: usize, open: impl Fn() -> Store) {
    let guard = |_| {
        let policy = Policy::builder().layer("app.policy", policy).host_enforces_limits().build();
        Guard::builder(policy.expect("a policy")).store(open()).build().expect("a guard")
    };
    let (guards, start): (Vec<_>, _) = ((0..writers).map(guard).collect(), Barrier::new(writers));
    let write = |guard| {
        let runtime = tokio::runtime::Builder::new_current_thread().build().expect("a runtime");
        runtime.block_on(added_times(guard, WARM_UP));
        start.wait();
        runtime.block_on(added_times(guard, SPAN))
    };
    let mut added: Vec<_> = thread::scope(|scope| {
        let threads: Vec<_> = guards.iter().map(|it| scope.spawn(move || write(it))).collect();
        threads.into_iter().flat_map(|thread| thread.join().expect("a writer")).collect()
    });
    guards.iter().for_each(|guard| guard.flush().expect("a flush"));

    added.sort_unstable();
    let at = |percent: usize| added.get(added.len() * percent / 100).expect("a call");
    let [median, p99] = [50, 99].map(|percent| at(percent).as_secs_f64() * 1e6);
    let rate = added.len() as f64 / SPAN.as_secs_f64();
    println!("{store:<11} {label:<7} {writers:>7} {median:>16.1} {p99:>13.1} {rate:>8.0}");
}

/// For each call, its time through the guard less that of the bare handler.
async fn added_times(guard: &Guard, span: Duration) -> Vec<Duration> {
    let caller = Arc::new(Caller::new().user("ana").tenant("acme"));
    let (mut added, end) = (Vec::new(), Instant::now() + span);
    while Instant::now() < end {
        let number = added.len();
        let args = json!({"path": format!("/srv/{number}.txt"), "amount": number % 5000});
        let call = Invocation::new("app.write").scope("write").args(args.clone());
        let call = call.caller(Arc::clone(&caller));

        let start = Instant::now();
        handler(args).await.expect("a result");
        let between = Instant::now();
        guard.run(black_box(call), handler).await.expect("a cleared call");
        added.push(between.elapsed().saturating_sub(between - start));
    }
    added
}

async fn handler<T>(input: T) -> Result<(), Infallible> {
    drop(black_box(input));
    Ok(())
}
