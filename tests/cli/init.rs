//! `gavel init`, and the starter policy that it writes.

use std::fs;

use serde_json::json;

use super::Sandbox;

fn started() -> Sandbox {
    let sandbox = Sandbox::new();
    assert!(sandbox.output("init").starts_with("Wrote agent.policy."));
    sandbox
}

#[track_caller]
fn assert_verdicts(sandbox: Sandbox, verdict: &str, lines: &[&str]) {
    let call =
        |line| json!({"action": "shell.run", "cwd": "/app", "home": "/home/ana", "command": line});
    let sandbox =
        sandbox.file("calls", String::from_iter(lines.iter().map(|it| format!("{}\n", call(it)))));
    let answers = sandbox.run("eval -p agent.policy --requests calls").json_lines();
    assert_eq!(answers.len(), lines.len());
    let wrong = lines.iter().zip(answers).filter(|(_, answer)| answer["verdict"] != verdict);
    assert_eq!(Vec::from_iter(wrong.map(|(line, _)| *line)), [""; 0]);
}

#[test]
fn the_starter_is_clean_formatted_and_passes_its_tests() {
    let sandbox = started();
    assert_eq!(
        sandbox.output("check --deny-warnings agent.policy"),
        "1 file checked: 0 errors, 0 warnings\n"
    );
    assert!(sandbox.output("test agent.policy").ends_with(" 0 failed\n"));
    sandbox.output("fmt --check agent.policy");
}

#[test]
fn it_replaces_no_file() {
    let sandbox = Sandbox::with_policy("mine");
    sandbox.run("init a.policy").assert_refused("cannot make a.policy");
    assert_eq!(fs::read_to_string(sandbox.0.path().join("a.policy")).unwrap(), "mine");
    assert!(sandbox.output("init -").contains("default ask"));
}

#[test]
fn the_starter_allows_ordinary_work() {
    assert_verdicts(
        started(),
        "allow",
        &[
            "cd src && nl -ba main.rs | sed -n '1,20p'",
            "cat > a.py <<'E'\nimport os\nE",
            "rm -rf target",
            "grep -rn 'sudo' . --include='*.py' | head",
            "find . -name '*.rs' | xargs wc -l",
            "git log --oneline -5 -- src",
            "RUST_LOG=debug timeout 60 cargo test -p a -- --nocapture",
            "npm test",
            "python3 -m pytest -k a tests",
            "go test ./...",
        ],
    );
}

#[test]
fn the_starter_asks_about_the_rest() {
    assert_verdicts(
        started(),
        "ask",
        &[
            "python a.py",
            "./a.sh",
            "bash a.sh",
            "curl https://example.com",
            "git push",
            "git branch -D a",
            "rm -rf .",
            "cp a .git/hooks/pre-commit",
            "find . -type f -delete",
            "cat /etc/hosts",
            "touch ../a",
            "PATH=. ls",
            "env",
            "git -c core.pager=a log",
            "npm install",
            "cargo run",
        ],
    );
}

#[test]
fn the_starter_denies_what_it_says() {
    assert_verdicts(
        started(),
        "deny",
        &[
            "cat .env",
            "git show HEAD:.env",
            "cp ~/.aws/credentials a",
            "python a.py --key=tls/a.pem",
            "env sudo ls",
            "git push origin +main",
            "git push --force-with-lease",
            "rm -rf ~",
            "find /tmp -delete",
            "cd .. && rm a",
        ],
    );
}

#[test]
fn one_line_allows_the_projects_code() {
    let text = Sandbox::new().output("init -").replace("\n# allow ", "\nallow ");
    let sandbox = Sandbox::new().file("agent.policy", text);
    sandbox.output("check --deny-warnings agent.policy");
    assert_verdicts(
        sandbox,
        "allow",
        &["python a.py", "./tests/run.py -v", "bin/test a", "make all"],
    );
}

#[test]
fn explain_lists_each_step_with_its_verdict() {
    let sandbox = Sandbox::with_policy("default ask\nallow shell.run where runs cat");
    let mut command = sandbox.command("eval -p a.policy --explain shell.run cwd=/app");
    let run = super::Run::from(command.arg("command=[ -f a ] && cat $B").output().unwrap());
    let steps = "
  Steps (* decided):
  * ask    shell.run [ -f a ]  a.policy:1
    ask    file.read /app/a  a.policy:1
    allow  shell.run cat $B (`$B` is not known)  a.policy:2
    ask    file.read … (`$B` is not known)  a.policy:1
";
    assert!(run.stdout.contains(steps), "{run:#?}");
}
