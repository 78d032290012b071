//! The tree gives the interpreter's answers.
//!
//! An input that is a policy is asked its own `expect` lines. Any other input is read as a series
//! of choices that build a policy and its requests.

#![no_main]

mod choices;
#[path = "../../../policy-eval/tests/interpreter/mod.rs"]
mod interpreter;
#[allow(dead_code, reason = "shared with the tests, which use the rest")]
#[path = "../../../policy-eval/tests/support/mod.rs"]
mod support;
#[allow(dead_code, reason = "shared with the tests, which use the rest")]
#[path = "../../../policy-eval/tests/generate/universe.rs"]
mod universe;

use policy_lang::tree::StatementKind;
use serde_json::Value;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let (policy, requests) = written(input).unwrap_or_else(|| choices::case(input));
    let pair = support::Pair::new(&[policy]);
    for request in &requests {
        pair.compare(request).unwrap_or_else(|error| panic!("{error}"));
    }
});

fn written(input: &[u8]) -> Option<(String, Vec<Value>)> {
    let text = str::from_utf8(input).ok()?;
    policy_eval::Policy::builder().host_enforces_limits().layer("", text).build().ok()?;
    let statements = policy_lang::parse("fuzz.policy", text).ok()?.statements;
    let requests = statements.into_iter().filter_map(|statement| match statement.kind {
        StatementKind::Expect(expect) if expect.request.get("command").is_none() => {
            Some(expect.request)
        }
        _ => None,
    });
    Some((text.to_owned(), requests.collect()))
}
