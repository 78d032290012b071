//! The benchmark workloads are what they claim to be, and deciding them allocates nothing
//! but what `serde_json` needs to read an escape in JSON text.

use std::fmt;
use std::hint::black_box;

use policy_eval::{Policy, RuleKind};
use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::Value;

use crate::adapter::policy_text;
use crate::workloads::Workload;
use crate::workloads::request::Request;

const REQUESTS: usize = 1_000;

fn compile(workload: Workload) -> Policy {
    Policy::compile("workload.policy", &policy_text(workload)).unwrap()
}

/// The allocations in a second pass over the inputs.
fn warm_allocations<I, O>(inputs: &[I], decide: impl Fn(&I) -> O) -> u64 {
    let pass = || inputs.iter().for_each(|input| drop(black_box(decide(input))));
    pass();
    allocation_counter::measure(pass).count_total
}

/// Has `serde_json` read every string of a request, keeping none.
fn skim(text: &str) {
    struct Skim;

    impl<'de> Deserialize<'de> for Skim {
        fn deserialize<D: Deserializer<'de>>(json: D) -> Result<Self, D::Error> {
            json.deserialize_any(Skim)
        }
    }

    impl<'de> Visitor<'de> for Skim {
        type Value = Self;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("strings, in lists and objects")
        }

        fn visit_str<E>(self, _: &str) -> Result<Self, E> {
            Ok(Skim)
        }

        fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Self, A::Error> {
            while items.next_element::<Skim>()?.is_some() {}
            Ok(Skim)
        }

        fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<Self, A::Error> {
            while fields.next_entry::<Skim, Skim>()?.is_some() {}
            Ok(Skim)
        }
    }

    serde_json::from_str::<Skim>(text).unwrap();
}

#[test]
fn the_counter_sees_allocations() {
    assert_eq!(warm_allocations(&[1, 2, 3], |n| Box::new(*n)), 3);
}

#[test]
fn a_warm_decision_allocates_nothing() {
    let mut allocating = Vec::new();
    for workload in Workload::all() {
        let policy = compile(workload);
        let structs = workload.requests(REQUESTS);
        let values: Vec<_> = structs.iter().map(Request::to_json).collect();
        let (escaped, texts): (Vec<_>, Vec<_>) =
            values.iter().map(Value::to_string).partition(|text| text.contains('\\'));
        assert!(texts.len() > escaped.len());
        let counts = [
            warm_allocations(&structs, |request| policy.decide(request)),
            warm_allocations(&values, |value| policy.decide_value(value).unwrap()),
            warm_allocations(&texts, |text| policy.decide_json(text).unwrap()),
        ];
        // The one exception: `serde_json` unescapes a string in a buffer of its own, which it
        // does not let a caller keep. Nothing may be added to what that costs.
        let unescaping = warm_allocations(&escaped, |text| skim(text));
        let deciding = warm_allocations(&escaped, |text| policy.decide_json(text).unwrap());
        assert!(deciding <= unescaping, "{}: {deciding} > {unescaping}", workload.name());
        if counts != [0; 3] {
            allocating.push((workload.name(), counts));
        }
    }
    assert_eq!(allocating, [], "counts are from a struct, a Value and text");
}

#[test]
fn four_requests_in_five_hit_a_rule_in_any_form() {
    for workload in Workload::all() {
        let (name, policy) = (workload.name(), compile(workload));
        let mut hits = 0;
        for request in workload.requests(REQUESTS) {
            let value = request.to_json();
            let decision = policy.decide(&request);
            let from_value = policy.decide_value(&value).unwrap();
            let from_text = policy.decide_json(&value.to_string()).unwrap();
            let [a, b, c] = [decision, from_value, from_text].map(|d| serde_json::json!(d));
            assert_eq!((&a, &a), (&b, &c), "{name}: {value}");
            assert!(!decision.is_unsure(), "{name}: {value}");
            hits += usize::from(decision.rule().is_some_and(|r| r.kind() == RuleKind::Rule));
        }
        assert!((750..850).contains(&hits), "{name}: {hits} of {REQUESTS}");
    }
}
