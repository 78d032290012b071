//! What recording adds to a call, and the memory and disk that it takes.
//!
//! `cargo bench -p policy-cli --bench recording`

#![expect(clippy::expect_used, reason = "timing a workload that fails would mislead")]

use std::convert::Infallible;
use std::hint::black_box;
use std::path::Path;
use std::pin::pin;
use std::sync::Arc;
use std::task::{Context, Waker};
use std::time::{Duration, Instant};

use fastrand::Rng;
use policy_guard::{Caller, Guard, Invocation, Mode, Policy, Store};
use serde_json::{Map, Value, json};

/// Calls are made up a batch at a time, off the clock.
const BATCH: u32 = 500;
/// The last rule never fires, so the search for rules that do never stops.
const POLICY: &str = "
    allow app.* where scope = read
    ask app.* where args.amount > 5000
    deny app.* where args.path under \"/etc\"
";

fn main() {
    println!("entry       calls  mean ns  median ns  median ns, no store  peak MiB  disk MiB");
    let schema = json!({"properties": {
        "path": {}, "amount": {}, "note": {}, "force": {}, "labels": {},
        "edits": {"items": {"properties": {"line": {}, "text": {}}}},
    }});
    let schema: Arc<Map<_, _>> = Arc::new(serde_json::from_value(schema).expect("an object"));
    let invocation = |random: &mut Rng| {
        let call = Invocation::new(action(random)).args(args(random)).scope(scope(random));
        call.caller(Caller::new().user(user(random))).schema(Arc::clone(&schema))
    };
    measure("run", invocation, |guard, call| {
        let run = pin!(guard.run(call, async |_| Ok::<_, Infallible>(())));
        assert!(run.poll(&mut Context::from_waker(Waker::noop())).is_ready());
    });

    let request = |random: &mut Rng| {
        let (action, user, scope) = (action(random), user(random), scope(random));
        json!({"action": action, "user": user, "scope": scope, "args": args(random)})
    };
    measure("record", request, |guard, request| guard.record(&request).expect("a request"));
}

fn measure<C>(entry: &str, make: impl Fn(&mut Rng) -> C, call: impl Fn(&Guard, C)) {
    let folder = tempfile::tempdir().expect("a folder");
    let store = Store::sqlite(folder.path().join("gavel.db")).expect("a store");
    let builder = || {
        let policy = Policy::compile("app.policy", POLICY).expect("a policy");
        Guard::builder(policy).mode(Mode::Observe)
    };
    let guards = [builder().store(store.clone()), builder()].map(|it| it.build().expect("a guard"));
    let mut random = Rng::with_seed(1);
    let mut spent = [Vec::new(), Vec::new()];
    for calls in (BATCH..=1_000_000).step_by(BATCH as usize) {
        for (guard, spent) in guards.iter().zip(&mut spent) {
            let batch: Vec<_> = (0..BATCH).map(|_| make(&mut random)).collect();
            let start = Instant::now();
            batch.into_iter().for_each(|it| call(guard, black_box(it)));
            spent.push(start.elapsed());
        }
        if [100_000, 1_000_000].contains(&calls) {
            guards.iter().for_each(|guard| guard.flush().expect("a flush"));
            let [(mean, median), (_, bare)] = spent.each_mut().map(|it| mean_and_median_ns(it));
            let (peak, disk) = (peak_mib().unwrap_or(f64::NAN), disk_mib(folder.path()));
            println!(
                "{entry:<7} {calls:>9} {mean:>8} {median:>10} {bare:>20} {peak:>9.1} {disk:>9.1}"
            );
        }
    }
    assert_eq!(store.inventory().expect("an inventory").calls(), 1_000_000);
}

/// For one call. The median batch is the one to trust on a busy machine.
fn mean_and_median_ns(batches: &mut [Duration]) -> (u128, u128) {
    batches.sort_unstable();
    let mean = batches.iter().sum::<Duration>() / batches.len() as u32;
    let median = *batches.get(batches.len() / 2).expect("a batch");
    ((mean / BATCH).as_nanos(), (median / BATCH).as_nanos())
}

/// 200 tools, and one call in ten to a name never seen before, which fills the inventory.
fn action(random: &mut Rng) -> String {
    let number = if random.u8(..10) == 0 { random.u64(..) } else { random.u64(..200) };
    format!("app.tool_{number}")
}

fn user(random: &mut Rng) -> String {
    format!("user{}", random.u32(..50_000))
}

fn scope(random: &mut Rng) -> &'static str {
    if random.bool() { "read" } else { "write" }
}

fn args(random: &mut Rng) -> Value {
    let mut args = json!({
        "path": format!("/srv/{}/{}.txt", random.u16(..), random.u32(..)),
        "amount": random.f64() * 10_000.0,
        "note": "x".repeat(random.usize(..200)),
    });
    let (key, value) = match random.u8(..3) {
        0 => ("force", json!(random.bool())),
        1 => ("labels", json!({format!("{}@example.com", random.u32(..)): random.u8(..)})),
        _ => ("edits", json!([{"line": random.u16(..), "text": user(random)}])),
    };
    args.as_object_mut().expect("an object").insert(key.into(), value);
    args
}

/// The whole process's peak resident memory, on Linux.
fn peak_mib() -> Option<f64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let kib = status.split_once("VmHWM:")?.1.split_whitespace().next()?;
    Some(kib.parse::<f64>().ok()? / 1024.0)
}

fn disk_mib(folder: &Path) -> f64 {
    let files = folder.read_dir().expect("a folder").flatten();
    let bytes: u64 = files.map(|file| file.metadata().expect("a size").len()).sum();
    bytes as f64 / f64::from(1 << 20)
}
