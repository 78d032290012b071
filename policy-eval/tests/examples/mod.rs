//! Single cases whose answers are worked out from the language's description.

mod additions;
mod awkward;
mod charges;
mod could_run;
mod doubts;
mod own_struct;
mod policies;
mod readings;
mod requests;
mod shell;

use policy_eval::Verdict;
use serde_json::{Value, json};

/// A call of the action `a`.
fn call(mut attributes: Value) -> Value {
    attributes["action"] = json!("a");
    attributes
}

/// The verdict, the deciding line (0 for none), and whether it was unsure.
fn answer(policy: &policy_eval::Policy, call: &Value) -> (Verdict, u32, bool) {
    let decision = policy.decide_value(call).unwrap();
    let line = decision.rule().map_or(0, |rule| rule.line());
    (decision.verdict(), line, decision.is_unsure())
}
