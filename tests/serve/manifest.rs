//! `[manifest.SERVER.TOOL]`.

use serde_json::{Value, json};

use super::web::{Web, reply};
use super::{Client, Desk, Era, eventually};

fn command(config: &str) -> (Desk, std::process::Command) {
    let desk = Desk::new("allow t.*\ndeny t.forbidden");
    desk.write("etc/gavel.toml", &format!("policies = ['../a.policy']\n{config}"));
    desk.write("etc/schema.json", r#"{"type":"object","required":["n"]}"#);
    let mut command = desk.command("serve --config etc/gavel.toml", &[]);
    command.envs([("SECRET", "hunter2"), ("OTHER", "other")]);
    (desk, command)
}

/// A client of `gavel serve` on stdio. The configuration is in `etc`, below the working directory.
pub(super) fn start(config: &str) -> (Desk, Client) {
    let (desk, command) = command(config);
    (desk, Client::start(command, Era::Session).greeted())
}

fn shell(tool: &str, script: &str) -> String {
    format!("[manifest.t.{tool}]\ncommand = ['sh', '-c', '''{script}''']\n{SCHEMA}\n")
}

const SCHEMA: &str = "input_schema = { type = 'object', properties = { value = {} } }";

fn named(tool: &str) -> String {
    format!("t__{tool}")
}

fn call(client: &mut Client, tool: &str, value: Value) -> Value {
    let answer = client.call(&named(tool), value);
    assert!(answer["result"].is_object(), "{answer}");
    answer["result"].clone()
}

fn texts(result: &Value) -> Vec<&str> {
    result["content"].as_array().unwrap().iter().map(|it| it["text"].as_str().unwrap()).collect()
}

#[test]
fn enabled_tools_are_listed_as_declared_and_the_others_need_no_secret() {
    let (_desk, mut client) = start(&format!(
        "[manifest.t.on]\ncommand = ['cat']\ndescription = 'Echoes'\ncapabilities = ['text']
        read_only = true\n{SCHEMA}\noutput_schema = 'schema.json'
        [manifest.t.off]\ncommand = ['cat']\nenv_from = {{ A = 'UNSET' }}\nenabled = false"
    ));
    let expected = json!([{
        "name": named("on"),
        "description": "Echoes",
        "inputSchema": { "type": "object", "properties": { "value": {} } },
        "outputSchema": { "type": "object", "required": ["n"] },
        "annotations": { "readOnlyHint": true },
        "_meta": { "gavel/capabilities": ["text"] },
    }]);
    assert_eq!(client.request("tools/list", json!({}))["result"]["tools"], expected);
    let off = client.call(&named("off"), json!(1));
    assert!(off["error"].is_object() || off["result"]["isError"] == true, "{off}");
}

#[cfg(unix)]
#[test]
fn a_command_gets_its_arguments_as_json_and_its_words_unchanged() {
    let words = format!("[manifest.t.words]\ncommand = ['echo', '$HOME;', '{{value}}']\n{SCHEMA}");
    let (_desk, mut client) = start(&(shell("cat", "cat") + &words));
    // Larger than a pipe, in both directions at once.
    let value = json!("$(touch x) `id` \n".repeat(10_000));
    assert_eq!(call(&mut client, "cat", value.clone())["structuredContent"]["value"], value);
    let result = call(&mut client, "words", value);
    assert_eq!(texts(&result), ["$HOME; {value}\n"]);
    assert_eq!(result.get("structuredContent"), None);
}

#[cfg(unix)]
#[test]
fn a_command_runs_beside_the_file_with_only_the_variables_that_it_is_given() {
    let script = r#"echo "$SECRET$OTHER$GAVEL_STORE|$A|$B|${GAVEL_TOKEN#hunter}|${PWD##*/}""#;
    let config = shell("plain", script)
        + &shell("given", script)
        + "env = { A = 'a' }\nenv_from = { B = 'OTHER' }\ncwd = 'work'\n"
        + "[connections.c]\nenv = 'SECRET'\n[tools.'t.given']\nconnection = 'c'\n"
        + &format!("[manifest.t.near]\ncommand = ['./sh', '-c', 'ls']\ncwd = 'work'\n{SCHEMA}");
    let (desk, command) = command(&config);
    desk.write("etc/work/here", "");
    std::os::unix::fs::symlink("/bin/sh", desk.0.path().join("etc/sh")).unwrap();
    let mut client = Client::start(command, Era::Stateless).greeted();
    for (tool, output) in
        [("plain", "||||etc\n"), ("given", "|a|other|2|work\n"), ("near", "here\n")]
    {
        assert_eq!(texts(&call(&mut client, tool, json!(1))), [output]);
    }
}

#[cfg(unix)]
#[test]
fn a_failure_is_an_error_result_and_a_denied_command_never_starts() {
    let config = shell("fails", "echo {}; exit 3")
        + &shell("floods", "yes")
        + &shell("forbidden", "touch ran")
        + &format!("[manifest.t.absent]\ncommand = ['./absent', 'hunter2']\n{SCHEMA}");
    let (desk, mut client) = start(&config);
    let failed = call(&mut client, "fails", json!(1));
    assert_eq!(texts(&failed), ["gavel: the command failed (exit status: 3)", "{}\n"]);
    for (tool, cause) in [
        ("fails", "failed"),
        ("floods", "larger than 4 MiB"),
        ("absent", "cannot start"),
        ("forbidden", "denied"),
    ] {
        let result = call(&mut client, tool, json!(1));
        assert_eq!((&result["isError"], result.get("structuredContent")), (&json!(true), None));
        let result = result.to_string();
        assert!(result.contains(cause) && !result.contains("hunter2"), "{result}");
    }
    assert!(!desk.0.path().join("etc/ran").exists());
}

/// The pipe `held` ends only when the command and its child, both deaf to SIGTERM, are gone.
#[cfg(unix)]
#[test]
fn no_process_outlives_its_call() {
    use std::io::read_to_string;

    const STUBBORN: &str = "trap '' TERM; exec 3>held; sleep 300 &";
    for ending in ["exit", "timeout", "cancel", "kill"] {
        let rest = if ending == "exit" { "true" } else { "sleep 300" };
        let timeout = if ending == "timeout" { "2s" } else { "300s" };
        let config = shell("run", &format!("{STUBBORN} {rest}"))
            + &format!("[tools.'t.run']\ntimeout = '{timeout}'");
        let (desk, mut client) = start(&config);
        let path = desk.0.path().join("etc/held");
        assert!(std::process::Command::new("mkfifo").arg(&path).status().unwrap().success());
        let id = client.send("tools/call", json!({ "name": named("run") }));
        let opening = std::thread::spawn(|| std::fs::File::open(path).unwrap());
        eventually(|| opening.is_finished());
        match ending {
            "cancel" => client.write(
                json!({ "method": "notifications/cancelled", "params": { "requestId": id } }),
            ),
            "kill" => client.gavel.kill().unwrap(),
            _ => assert_eq!(client.answer(id)["result"]["isError"], ending == "timeout"),
        }
        let reading = std::thread::spawn(|| read_to_string(opening.join().unwrap()));
        eventually(|| reading.is_finished());
        client.finish();
    }
}

#[cfg(unix)]
#[test]
fn sixteen_commands_of_a_tool_run_at_once_and_the_rest_wait() {
    let script = "echo in >>log; until [ -e go ]; do sleep 0.2; done; echo out >>log";
    let (desk, mut client) = start(&shell("run", script));
    for _ in 0..20 {
        client.send("tools/call", json!({ "name": named("run") }));
    }
    let log = || std::fs::read_to_string(desk.0.path().join("etc/log")).unwrap_or_default();
    eventually(|| log().lines().count() >= 16);
    desk.write("etc/go", "");
    eventually(|| log().lines().count() == 40);
    assert_eq!(log().lines().position(|line| line == "out"), Some(16));
}

#[test]
fn an_endpoint_gets_one_post_with_the_calls_token() {
    let web = Web::start(|request| match request.body["value"].as_str().unwrap() {
        "fine" => reply(201, "", r#"{"n":1}"#),
        "redirect" => reply(307, "Location: /elsewhere\r\n", ""),
        "huge" => reply(200, "", "x".repeat(5 << 20)),
        "hang up" => String::new(),
        _ => reply(422, "", "no title"),
    });
    let (_desk, mut client) = start(&format!(
        "[manifest.t.post]\nurl = '{}'\ntoken_env = 'OTHER'\nheaders_env = {{ X-Key = 'OTHER' }}
        {SCHEMA}\n[connections.c]\nenv = 'SECRET'\n[tools.'t.post']\nconnection = 'c'",
        web.url()
    ));
    assert_eq!(call(&mut client, "post", json!("fine"))["structuredContent"], json!({ "n": 1 }));
    let sent = web.seen().remove(0);
    let headers = ["authorization", "x-key", "content-type"].map(|name| &*sent.headers[name]);
    assert_eq!((&*sent.verb, headers), ("POST", ["Bearer hunter2", "other", "application/json"]));

    let mut assert_fails = |value: &str, cause: &str| {
        let result = call(&mut client, "post", json!(value));
        let text = texts(&result).join(" ");
        assert!(result["isError"] == true && text.contains(cause), "{result}");
        assert!(!text.contains("hunter2"), "{text}");
    };
    assert_fails("bad", "HTTP status 422 no title");
    assert_fails("redirect", "HTTP status 307");
    assert_fails("huge", "larger than 4 MiB");
    assert_fails("hang up", "may have acted");
    assert_eq!(web.seen().len(), 5);
    drop(web);
    assert_fails("fine", "cannot be reached");
}

#[test]
fn a_mistake_stops_the_start_with_its_line_and_shows_no_secret() {
    let url = "url = 'http://127.0.0.1:1/hunter2'";
    for (keys, cause) in [
        ("", ":2: give exactly one"),
        ("command = ['a']\nURL", ":2: give exactly one"),
        ("command = []", ":2: `command` starts with a program"),
        ("command = 'a b'", ":3: invalid type"),
        ("command = ['a']\nshell = true", ":4: unknown field `shell`"),
        ("command = ['a']\ntoken_env = 'SECRET'", ":2: `token_env` goes only with `url`"),
        ("command = ['a']\ncwd = 'absent'", ":2: `cwd` is not a folder"),
        ("command = ['a']\nenv = { 'A=B' = 'c' }", ":2: a variable's name"),
        ("command = ['a']\nenv_from = { A = 'hunter2' }", ":4: the environment variable"),
        ("command = ['a']\ninput_schema = { type = 'array' }", ":2: `input_schema`: expected"),
        ("command = ['a']\noutput_schema = 'absent.json'", ":2: `output_schema`: cannot read"),
        ("URL\nenv = { A = 'b' }", ":2: `env` goes only with `command`"),
        ("URL\nheaders_env = { Mcp-Name = 'SECRET' }", ":4: gavel sets this header"),
        ("URL\ntoken_env = 'OTHER'\nheaders_env = { Authorization = 'SECRET' }", ":5: this header"),
        ("url = 'file:///hunter2'", ":3: expected an http"),
        ("url = 'http://a:hunter2@127.0.0.1:1'", ":3: a URL holds no user"),
        ("url = 'http://a.invalid'\ntoken_env = 'SECRET'", ":4: credentials go over plain http"),
    ] {
        let (_desk, mut command) =
            command(&format!("[manifest.t.a]\n{}", keys.replace("URL", url)));
        let output = command.output().unwrap();
        let log = String::from_utf8(output.stderr).unwrap();
        assert_eq!(output.status.code(), Some(2), "{keys}: {log}");
        assert!(log.contains(cause) && !log.contains("hunter2"), "{keys}: {log}");
    }
}
