//! Makes sure that a server reads a client's message as gavel did.

use crate::json::Json;

/// The keys that gavel reads, or that change what a request does.
const KEYS: [&str; 19] = [
    "_meta",
    "argument",
    "arguments",
    "context",
    "error",
    "id",
    "inputResponses",
    "method",
    "name",
    "notifications",
    "params",
    "ref",
    "requestId",
    "requestState",
    "result",
    "task",
    "taskId",
    "type",
    "uri",
];

/// Why a message cannot be decided, as a clause. It must have been repaired.
pub(crate) fn flaw(message: &Json) -> Option<&'static str> {
    if let Err(flaw) = message.check() {
        return Some(flaw);
    }
    let params = message.get("params");
    let [reference, argument, context] = params.get_all(["ref", "argument", "context"]);
    let mut keys =
        [message, &params, &reference, &argument, &context].into_iter().flat_map(Json::members);
    keys.any(|(key, _)| key.as_str().is_some_and(|key| is_lookalike(&key)))
        .then_some("one of its keys differs from a key of the protocol only by letter case")
}

/// Go's decoder ignores case, even that of the long s and the Kelvin sign. C's stop at a NUL.
fn is_lookalike(key: &str) -> bool {
    if KEYS.contains(&key) {
        return false;
    }
    let read = key.chars().take_while(|c| *c != '\0').flat_map(char::to_uppercase);
    let folded: String = read.flat_map(char::to_lowercase).take(20).collect();
    KEYS.iter().any(|known| known.eq_ignore_ascii_case(&folded))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_two_parsers_could_read_apart_is_a_flaw() {
        let flaw = |params: &str| flaw(&Json::new(format!(r#"{{"params":{params}}}"#)));
        assert_eq!(flaw(r#"{"name":"a","arguments":{"Name":1,"a":{"b":1},"c":{"b":1}}}"#), None);
        for params in [
            r#"{"arguments":{"a":[{"b":1,"\u0062":2}]}}"#,
            r#"{"Arguments":{}}"#,
            r#"{"argumentſ":{}}"#,
            r#"{"name\u0000x":"b"}"#,
            r#"{"ref":{"URI":"b"}}"#,
            r#"{},"Method":"tools/call""#,
            r#"{"n":NaN}"#,
            r#"{"n":1e999}"#,
        ] {
            assert!(flaw(params).is_some(), "{params}");
        }
    }
}
