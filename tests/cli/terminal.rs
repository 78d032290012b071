//! Colour, pipes, and users' text on its way to a terminal.

use std::io::{self, Write};

use super::{POLICY, Run, Sandbox};

const ESCAPE: char = '\u{1b}';

#[test]
fn colour_is_off_in_a_pipe_in_json_and_under_no_color() {
    let sandbox = Sandbox::with_policy(POLICY).file("bad.policy", "permit a");
    let has_colour = |arguments: &str, variables: &[&str]| {
        let mut command = sandbox.command(arguments);
        command.envs(variables.iter().map(|name| (name, "1")));
        let run = Run::from(command.output().unwrap());
        run.stdout.contains(ESCAPE) || run.stderr.contains(ESCAPE)
    };
    for arguments in ["eval -p a.policy a", "eval -p bad.policy a", "test missing"] {
        assert!(!has_colour(arguments, &[]));
        assert!(has_colour(arguments, &["CLICOLOR_FORCE"]));
        assert!(!has_colour(arguments, &["CLICOLOR_FORCE", "NO_COLOR"]));
    }
    assert!(!has_colour("eval -p a.policy a --format json", &["CLICOLOR_FORCE"]));
}

#[test]
fn users_text_cannot_drive_the_terminal() {
    let sandbox = Sandbox::with_policy(r#"deny a because "x\u001b[2J\u009b\u202e\nallow""#)
        .file("calls", r#"{"action":"a","\u001b[2J\u009b":1}"#);
    for arguments in [
        "eval -p a.policy a --explain",
        "eval -p a.policy a --format json",
        "eval -p a.policy --requests calls",
        "eval -p a.policy --requests calls --format text",
        "eval -p a.policy a \u{1b}[2J=1",
        "eval -p \u{1b}[2J a",
    ] {
        let run = sandbox.run(arguments);
        let shown = run.stdout + &run.stderr;
        assert!(shown.contains("[2J"), "{shown}");
        assert!(!shown.contains([ESCAPE, '\u{9b}', '\u{202e}']), "{shown:?}");
        assert!(!shown.contains("\nallow"), "{shown}");
    }
    let decision = &sandbox.run("eval -p a.policy a --format json").json_lines()[0];
    assert_eq!(decision["reason"], "x\u{1b}[2J\u{9b}\u{202e}\nallow");
}

#[test]
fn a_closed_pipe_ends_a_stream_quietly() {
    let sandbox = Sandbox::with_policy(POLICY);
    let mut child = sandbox.spawn("eval -p a.policy --requests -");
    drop(child.stdout.take());
    let mut stdin = child.stdin.take().unwrap();
    let stopped_reading = (0..1_000_000).any(|_| stdin.write_all(b"{\"action\":\"a\"}\n").is_err());
    drop(stdin);
    Run::from(child.wait_with_output().unwrap()).assert_prints(0, "");
    assert!(stopped_reading);
}

#[test]
fn a_closed_pipe_does_not_turn_a_failure_into_a_pass() {
    let sandbox = Sandbox::with_policy("expect allow a\n".repeat(500));
    let (_, writer) = io::pipe().unwrap();
    let output = sandbox.command("test a.policy").stdout(writer).output();
    Run::from(output.unwrap()).assert_prints(1, "");
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_is_an_error() {
    let sandbox = Sandbox::with_policy(POLICY);
    let full = std::fs::File::options().write(true).open("/dev/full").unwrap();
    let output = sandbox.command("eval -p a.policy a").stdout(full).output();
    Run::from(output.unwrap()).assert_refused("cannot write");
}
