//! Time and peak memory at a usual size and at ten times it. A ratio near 10 is linear growth.
//!
//! `cargo bench -p policy-eval --bench scaling [FILTER]`

#![expect(clippy::expect_used, reason = "timing a workload that fails would mislead")]

use std::env;
use std::hint::black_box;
use std::time::{Duration, Instant};

use policy_eval::{Policy, Verdict};
use serde_json::{Value, json};

/// The best of several batches is kept, since other work on the machine only ever adds time.
const BATCHES: usize = 5;
const SHORTEST_BATCH: Duration = Duration::from_millis(1);

/// A policy, and the arguments of a call to `tool.run` that none of its rules denies.
type Case = (String, Value);
type Shape = fn(usize) -> Case;

const POLICIES: &[(&str, usize, Shape)] = &[
    ("rules, an action each", 1000, |n| {
        (lines(n, |i| format!("deny tool.t{i} where args.n > {i}")), json!({ "n": 1 }))
    }),
    ("rules on one action", 1000, |n| {
        (rules(n, |i| format!("args.s = v{i} and args.n > {i}")), json!({ "s": "v7", "n": 1 }))
    }),
    ("list after `in`", 1000, |n| listed("in", n, |i| format!("v{i}"), "other")),
    ("list after `under`", 1000, |n| listed("under", n, |i| format!("/srv/d{i}"), "/srv/app/a")),
    ("list after `at`", 1000, |n| listed("at", n, |i| format!("*.h{i}.example"), "a.b.example")),
    ("length of a pattern", 10_000, |n| listed("like", 1, |_| "*ab".repeat(n / 3), "abab")),
    ("overlapping action wildcards", 1000, |n| {
        let rule = |i| format!("deny *{}* where args.n = {i}", wildcard(i));
        (lines(n, rule), json!({ "n": -1 }))
    }),
    ("overlapping `like` wildcards", 1000, |n| {
        (
            rules(n, |i| format!("args.s like '*tool*{}*!*'", wildcard(i))),
            json!({ "s": "tool.run" }),
        )
    }),
    ("`or` inside `and`, wide", 100, |n| {
        let groups = joined(n, " and ", |i| format!("(args.a = {i} or args.b = {i})"));
        (rules(1, |_| groups.clone()), json!({ "a": 0, "b": 1 }))
    }),
    ("`or` inside `and`, 40 deep, in each rule", 100, |n| {
        let nested = |i| {
            let open = joined(20, "", |j| format!("args.a{j} = {i} and (args.b{j} = {i} or ("));
            format!("{open}args.c = {i}{}", "))".repeat(20))
        };
        (rules(n, nested), json!({ "a0": 7, "a1": 7 }))
    }),
    ("n rules name one `let` of n strings", 1000, |n| shared("in", n, |i| format!("v{i}"))),
    ("n rules name one `let` of n paths", 1000, |n| shared("under", n, |i| format!("/d{i}"))),
    ("n rules name one `let` of n wildcards", 1000, |n| shared("like", n, |i| format!("*v{i}*"))),
    ("overlapping ranges", 1000, |n| {
        let range = |i| format!("args.n >= {i} and args.n < {} and args.m > {i}", i + n);
        (rules(n, range), json!({ "n": n, "m": -1 }))
    }),
    ("one rule of n actions and n clauses", 1000, |n| {
        let actions = joined(n, ", ", |i| format!("tool.t{i}"));
        let clauses = joined(n, " or ", |i| format!("(args.a = {i} and args.b = {i})"));
        (format!("deny tool.run, {actions} where {clauses}"), json!({ "a": 1, "b": 2 }))
    }),
    ("n actions and n rules for all of them", 1000, |n| {
        let pair = |i| format!("deny tool.t{i}\ndeny tool.* where args.n = {i}");
        (lines(n, pair), json!({ "n": -1 }))
    }),
];

const REQUESTS: &[(&str, usize, Shape)] = &[
    ("string, `like`", 10_000, |n| {
        listed("like", 20, |i| format!("*a*b{i}*"), &"ab".repeat(n / 2))
    }),
    ("string, `matches`", 10_000, |n| {
        listed("matches", 20, |i| format!("ab+[c-e]{i}"), &"ab".repeat(n / 2))
    }),
    ("path", 10_000, |n| listed("under", 20, |i| format!("**/a/**/b{i}"), &"/a".repeat(n / 2))),
    ("URL", 10_000, |n| {
        let url = format!("https://{}example", "a.".repeat(n / 2));
        listed("at", 20, |i| format!("*.h{i}.example"), &url)
    }),
    ("items in a list", 1000, |n| {
        let paths: Value = (0..n).map(|i| format!("/srv/app/{i}")).collect();
        (rules(20, |i| format!("args.s under '/srv/d{i}'")), json!({ "s": paths }))
    }),
    ("keys in an object", 1000, |n| {
        (rules(20, |i| format!("args.z = {i}")), (0..n).map(|i| (format!("k{i}"), i)).collect())
    }),
    ("two lists compared", 1000, |n| {
        let list = |prefix| (0..n).map(|i| format!("{prefix}{i}")).collect::<Value>();
        (
            rules(1, |_| "args.s in $context.s".into()),
            json!({ "s": list("a"), "context": list("b") }),
        )
    }),
];

type Pattern = fn(usize) -> String;
const PATTERNS: &[(&str, &str, Pattern)] = &[
    ("like", "its own literal", |i| format!("*word{i} *")),
    ("like", "a shared literal", |i| format!("*origin*{}*!*", wildcard(i))),
    ("matches", "its own literal", |i| format!("word{i} +[a-z]")),
    ("matches", "no literal", |i| format!("[x-z]{}", digit_classes(i))),
];
const COMMAND: &str = "git push --set-upstream origin feature/faster-index";

fn main() {
    let filter = env::args().skip(1).find(|word| !word.starts_with('-')).unwrap_or_default();
    let chosen = |shapes: &'static [(&str, usize, Shape)]| {
        let filter = &filter;
        shapes.iter().filter(move |(name, ..)| name.contains(filter))
    };

    println!("| Policy | n | Compile | Peak memory | Decide |\n|---|--:|--:|--:|--:|");
    for (name, size, shape) in chosen(POLICIES) {
        let cases = [shape(*size), shape(size * 10)];
        let compiling = growth(cases.each_ref().map(|it| seconds(|| compile(it))), time);
        let memory = growth(cases.each_ref().map(|it| peak(|| compile(it))), bytes);
        let deciding = growth(cases.each_ref().map(deciding_seconds), time);
        println!("| {name} | {size} | {compiling} | {memory} | {deciding} |");
    }

    println!("\n| Request | n | Read and decide | Peak memory |\n|---|--:|--:|--:|");
    for (name, size, shape) in chosen(REQUESTS) {
        let [small, large] = [shape(*size), shape(size * 10)].map(|case| reading_cost(&case));
        let deciding = growth([small.0, large.0], time);
        println!("| {name} | {size} | {deciding} | {} |", growth([small.1, large.1], bytes));
    }

    println!("\n| Decide among patterns | 10 | 100 | 1,000 | 10,000 |\n|---|--:|--:|--:|--:|");
    for &(operator, kind, pattern) in PATTERNS.iter().filter(|it| it.0.contains(&filter)) {
        let row = |form: &str, case: &dyn Fn(usize) -> Case| {
            let times = [10, 100, 1000, 10_000].map(|n| time(deciding_seconds(&case(n))));
            println!("| `{operator}`, {kind}, {form} | {} |", times.join(" | "));
        };
        row("one list", &|n| listed(operator, n, pattern, COMMAND));
        let test = |i| format!("args.s {operator} '{}'", pattern(i));
        row("a rule each", &|n| (rules(n, test), json!({ "s": COMMAND })));
    }
}

fn joined(count: usize, separator: &str, part: impl Fn(usize) -> String) -> String {
    (0..count).map(part).collect::<Vec<_>>().join(separator)
}

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    joined(count, "\n", line)
}

fn rules(count: usize, condition: impl Fn(usize) -> String) -> String {
    lines(count, |i| format!("deny tool.run where {}", condition(i)))
}

fn list(count: usize, item: impl Fn(usize) -> String) -> String {
    format!("[{}]", joined(count, ", ", |i| format!("'{}'", item(i))))
}

fn listed(operator: &str, count: usize, item: impl Fn(usize) -> String, value: &str) -> Case {
    (format!("deny tool.run where args.s {operator} {}", list(count, item)), json!({ "s": value }))
}

fn shared(operator: &str, count: usize, item: impl Fn(usize) -> String) -> Case {
    let rules = rules(count, |i| format!("args.s {operator} $big and args.n = {i}"));
    (format!("let big = {}\n{rules}", list(count, item)), json!({ "s": "/other", "n": 7 }))
}

/// A pattern made of five characters of `tool.run`, so that many share each one.
fn wildcard(number: usize) -> String {
    let letter = |place: usize| "tool.run".chars().nth(number / 8_usize.pow(place as u32) % 8);
    joined(5, "*", |place| letter(place).map(String::from).unwrap_or_default())
}

fn digit_classes(number: usize) -> String {
    format!("{number:04}").chars().map(|digit| format!("[{digit}_]")).collect()
}

fn compile((rules, _): &Case) -> Policy {
    Policy::compile("scaling.policy", &format!("default allow\n{rules}")).expect("a valid policy")
}

/// The argument `context` is moved to `context.s`, where a rule may name it with `$`.
fn request((_, args): &Case) -> Value {
    let mut args = args.clone();
    let context = args.as_object_mut().and_then(|fields| fields.remove("context"));
    json!({ "action": "tool.run", "args": args, "context": { "s": context } })
}

fn deciding_seconds(case: &Case) -> f64 {
    let (policy, request) = (compile(case), request(case));
    let decide = || policy.decide_value(black_box(&request)).expect("a valid request").verdict();
    assert_eq!(decide(), Verdict::Allow, "a deny would cut the search short");
    seconds(decide)
}

/// Seconds and peak bytes to decide from JSON text.
fn reading_cost(case: &Case) -> (f64, f64) {
    let (policy, text) = (compile(case), request(case).to_string());
    let decide = || policy.decide_json(black_box(&text)).expect("a valid request").verdict();
    assert_eq!(decide(), Verdict::Allow, "a deny would cut the search short");
    // A new thread has no buffers left from earlier requests.
    let memory = std::thread::scope(|scope| scope.spawn(|| peak(decide)).join());
    (seconds(decide), memory.expect("deciding does not panic"))
}

fn seconds<T>(work: impl Fn() -> T) -> f64 {
    let batch = |runs: u32| {
        let start = Instant::now();
        (0..runs).for_each(|_| drop(black_box(work())));
        start.elapsed()
    };
    let mut runs = 1;
    while batch(runs) < SHORTEST_BATCH {
        runs *= 4;
    }
    let best = (0..BATCHES).map(|_| batch(runs)).min().unwrap_or_default();
    best.as_secs_f64() / f64::from(runs)
}

fn peak<T>(work: impl Fn() -> T) -> f64 {
    allocation_counter::measure(|| drop(black_box(work()))).bytes_max as f64
}

fn growth([small, large]: [f64; 2], show: fn(f64) -> String) -> String {
    format!("{} → {} (×{:.1})", show(small), show(large), large / small)
}

fn time(seconds: f64) -> String {
    match seconds {
        ..1e-6 => format!("{:.0} ns", seconds * 1e9),
        ..1e-3 => format!("{:.1} µs", seconds * 1e6),
        _ => format!("{:.1} ms", seconds * 1e3),
    }
}

fn bytes(count: f64) -> String {
    if count < 1e6 { format!("{:.0} kB", count / 1e3) } else { format!("{:.1} MB", count / 1e6) }
}
