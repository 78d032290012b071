//! `gavel eval --requests`.

use std::io::{BufRead, BufReader, Write};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use policy_eval::MAX_REQUEST_BYTES;
use serde_json::json;

use super::{POLICY, Run, Sandbox, utf16};

const LOG: &str = r#"{"action":"git.log"}"#;
const COMMIT: &str = r#"{"action":"git.commit","scope":"write"}"#;

fn stream(requests: impl AsRef<[u8]>) -> Run {
    let sandbox = Sandbox::with_policy(POLICY).file("calls.jsonl", requests);
    sandbox.run("eval -p a.policy --requests calls.jsonl")
}

fn verdicts(run: &Run) -> Vec<serde_json::Value> {
    run.json_lines().iter().map(|line| line["verdict"].clone()).collect()
}

#[test]
fn files_as_people_save_them_give_the_same_decisions() {
    let clean = stream(format!("{LOG}\n{COMMIT}\n"));
    assert_eq!(clean.status, 0);
    assert_eq!(verdicts(&clean), ["allow", "ask"]);
    for saved in [
        format!("\u{feff}{LOG}\r\n{COMMIT}"),
        format!("\u{feff}\r\n\t{LOG} \n \t\n\n\u{feff}{COMMIT}\n\n"),
    ] {
        assert_eq!(stream(saved), clean);
    }
    stream("").assert_prints(0, "");
}

#[test]
fn a_bad_line_is_denied_by_number_and_the_rest_go_on() {
    let deep = format!(r#"{{"action":"git.log","args":{{"a":{}"#, "[".repeat(100_000));
    let lone_return = format!("{LOG}\r{LOG}");
    let bad_lines: [(&[u8], &str); 7] = [
        (b"{", " at column 1"),
        (b"[]", "must be a JSON object"),
        (br#"{"action":"git.log","usr":"ana"}"#, "usr"),
        (br#"{"action":"git.log","args":{"twice":1,"twice":2}}"#, "twice"),
        (b"{\"action\":\"git.\xff\"}", "not UTF-8"),
        (deep.as_bytes(), "100"),
        (lone_return.as_bytes(), "carriage return"),
    ];
    for (bad, cause) in bad_lines {
        let run = stream([LOG.as_bytes(), b"", bad, COMMIT.as_bytes()].join(&b'\n'));
        assert_eq!((run.status, &*run.stderr), (1, ""));
        assert_eq!(verdicts(&run), ["allow", "deny", "ask"]);
        let refusal = &run.json_lines()[1];
        let error = refusal["error"].as_str().unwrap();
        assert_eq!(*refusal, json!({"verdict": "deny", "error": error}));
        assert!(error.starts_with("line 3: ") && error.contains(cause), "{error}");
    }
}

#[test]
fn utf16_is_named_as_the_cause() {
    let run = stream(utf16(&format!("\u{feff}{LOG}\r\n{COMMIT}")));
    assert_eq!((run.status, verdicts(&run)), (1, vec![json!("deny"); 2]));
    assert!(run.stdout.lines().all(|line| line.contains("UTF-16")), "{run:#?}");
}

#[test]
fn the_bound_on_a_request_is_exact_and_a_long_line_costs_only_itself() {
    let of_size = |size: usize| {
        let padding = "x".repeat(size - r#"{"action":"git.log","user":""}"#.len());
        format!(r#"{{"action":"git.log","user":"{padding}"}}"#)
    };
    let [fits, over, far_over] = [0, 1, 100_000].map(|extra| of_size(MAX_REQUEST_BYTES + extra));
    let run = stream(format!("\u{feff}{fits}\r\n{over}\n{far_over}\n{COMMIT}\n"));
    assert_eq!(verdicts(&run), ["allow", "deny", "deny", "ask"]);
    assert_eq!(run.stdout.matches("16 MiB").count(), 2, "{run:#?}");
}

#[test]
fn each_answer_arrives_before_the_next_request_is_complete() {
    let sandbox = Sandbox::with_policy(POLICY);
    let mut child = sandbox.spawn("eval -p a.policy --requests -");
    let mut stdin = child.stdin.take().unwrap();
    let stdout = BufReader::new(child.stdout.take().unwrap());
    let (sender, answers) = mpsc::channel();
    thread::spawn(move || stdout.lines().try_for_each(|line| sender.send(line.unwrap())));
    for (input, verdict) in [
        (format!("{LOG}\n"), "allow"),
        (format!("{COMMIT}\n\n{{\"action\":"), "ask"),
        ("\"other\"}\n".to_owned(), "deny"),
    ] {
        stdin.write_all(input.as_bytes()).unwrap();
        let answer = answers.recv_timeout(Duration::from_secs(60)).unwrap();
        assert!(answer.starts_with(&format!(r#"{{"verdict":"{verdict}""#)), "{answer}");
    }
    drop(stdin);
    assert!(child.wait().unwrap().success());
}

#[test]
fn a_stream_can_be_printed_as_text() {
    let sandbox = Sandbox::with_policy(POLICY).file("calls", [LOG.as_bytes(), b"\n\xff"].concat());
    let run = sandbox.run("eval -p a.policy --requests calls --format text");
    let start = "allow\n  rule    a.policy:1: allow git.*\ndeny\n  error   line 2: not UTF-8";
    assert!(run.stdout.starts_with(start), "{run:#?}");
}

#[test]
fn a_missing_file_is_not_an_empty_one() {
    let run = Sandbox::with_policy(POLICY).run("eval -p a.policy --requests calls");
    run.assert_refused("cannot read calls");
}
