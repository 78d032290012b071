//! `gavel hook install` and `uninstall`, and what `gavel doctor` says of them.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::PathBuf;
use std::process::Command;
use std::time::{Duration, SystemTime};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::cli::Run;
use crate::desk::GAVEL;

const CLAUDE: &str = "home/.claude/settings.json";
const CODEX: &str = "home/.codex/hooks.json";
const GEMINI: &str = "home/.gemini/settings.json";
const COPILOT: &str = "home/.copilot/hooks/gavel.json";
const HOSTS: [(&str, &str); 4] =
    [("claude", CLAUDE), ("codex", CODEX), ("gemini", GEMINI), ("copilot", COPILOT)];

/// An empty `home`, and the project `app` with `a.policy` in it.
struct User {
    folder: TempDir,
    env: Vec<(&'static str, String)>,
}

impl User {
    fn new() -> Self {
        let user = Self { folder: TempDir::new().unwrap(), env: Vec::new() };
        user.write("app/a.policy", "default allow\ndeny shell.run where runs sudo");
        user
    }

    fn with(mut self, name: &'static str, value: &str) -> Self {
        self.env.push((name, value.to_owned()));
        self
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().canonicalize().unwrap().join(name)
    }

    fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn json(&self, name: &str) -> Value {
        serde_json::from_str(&self.read(name)).unwrap()
    }

    fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.env_clear().env("HOME", self.path("home")).envs(self.env.clone());
        command.current_dir(self.path("app"));
        command
    }

    fn run(&self, arguments: &str) -> Run {
        self.command(GAVEL).args(shlex::split(arguments).unwrap()).output().unwrap().into()
    }

    #[track_caller]
    fn ok(&self, arguments: &str) -> String {
        let run = self.run(arguments);
        assert_eq!((run.status, &*run.stderr), (0, ""), "{run:#?}");
        run.stdout
    }

    #[track_caller]
    fn install(&self, host: &str) -> String {
        self.ok(&format!("hook install {host} -p a.policy"))
    }

    #[track_caller]
    fn assert_refused(&self, arguments: &str, cause: &str) {
        let run = self.run(arguments);
        assert!(run.status == 2 && run.stderr.contains(cause), "{cause}: {run:#?}");
    }

    fn codex_line(&self) -> String {
        self.json(CODEX)["hooks"]["PreToolUse"][0]["hooks"][0]["command"].as_str().unwrap().into()
    }

    /// Runs the installed line as Codex does, but elsewhere and without the variables of `with`.
    fn codex_asks(&self, command: &str) -> Run {
        let event = json!({
            "hook_event_name": "PreToolUse", "session_id": "s", "tool_use_id": command,
            "cwd": self.path("home"), "tool_name": "Bash", "tool_input": {"command": command},
        });
        self.write("event", &event.to_string());
        let mut shell = Command::new("/bin/sh");
        shell.env_clear().env("HOME", self.path("home")).current_dir(self.path("home"));
        shell.args(["-c", &self.codex_line()]).stdin(fs::File::open(self.path("event")).unwrap());
        shell.output().unwrap().into()
    }

    #[track_caller]
    fn assert_doctor(&self, mark: &str, text: &str) {
        let Run { status, stdout, .. } = self.run("doctor");
        let has = |line: &str| line.starts_with(mark) && line.contains(text);
        assert!(stdout.lines().any(has), "{mark} {text}\n{stdout}");
        assert_eq!(status, i32::from(["warn", "FAIL"].contains(&mark)), "{stdout}");
    }
}

#[test]
fn each_host_gets_its_own_form_and_a_timeout_beyond_the_wait() {
    let user = User::new();
    let policy = user.path("app/a.policy");
    let line = |host| {
        user.install(host);
        let program = fs::canonicalize(GAVEL).unwrap();
        format!("{} hook {host} -p {} --wait 2m", program.display(), policy.display())
    };
    let group = |handler| json!([{"matcher": "*", "hooks": [handler]}]);
    for (host, file) in [("claude", CLAUDE), ("codex", CODEX)] {
        let mut handler = json!({"type": "command", "command": line(host), "timeout": 150});
        let mut hooks = json!({"PostToolUse": group(handler.clone())});
        if host == "claude" {
            hooks["PostToolUseFailure"] = group(handler.clone());
        }
        handler["onFailure"] = json!("block");
        handler["statusMessage"] = json!("gavel is deciding; if this lasts, see `gavel approvals`");
        hooks["PreToolUse"] = group(handler);
        assert_eq!(user.json(file), json!({"hooks": hooks}));
    }
    let list = group(
        json!({"name": "gavel", "type": "command", "command": line("gemini"), "timeout": 150_000}),
    );
    assert_eq!(user.json(GEMINI), json!({"hooks": {"BeforeTool": list, "AfterTool": list}}));
    let list = json!([{"type": "command", "bash": line("copilot"), "timeoutSec": 150}]);
    let hooks = json!({"preToolUse": list, "postToolUse": list, "postToolUseFailure": list});
    assert_eq!(user.json(COPILOT), json!({"version": 1, "hooks": hooks}));

    for (host, file) in HOSTS {
        let first = user.read(file);
        assert!(user.install(host).contains("already"));
        assert_eq!(user.read(file), first);
        assert!(user.ok(&format!("hook uninstall {host}")).starts_with("Removed"));
        assert!(!user.path(file).exists());
        assert!(user.ok(&format!("hook uninstall {host}")).contains("no hook"));
        assert!(!user.path(file).exists());
    }
}

#[test]
fn the_rest_of_a_file_stays_as_it_was_written() {
    let plain = r#"{
    "z": [1.0, 1e3, 12345678901234567890123, "\u00e9"],
    "hooks": {
        "PreToolUse": [
            { "matcher": "Bash", "hooks": [{ "type": "command", "command": "lint hook claude" }] },
            { "hooks": [{ "type": "command", "command": "gavel hook claude -p b && notify" }] }
        ],
        "Stop": []
    },
    "a": null
}
"#;
    let comments =
        "// mine\n{\n\t/* dark */ \"ui\": {}, // too\n\t\"hooks\": {\n\t\t// none\n\t}\n}";
    let crlf = plain.replace('\n', "\r\n");
    let bom = format!("\u{feff}{plain}");
    let cases = [plain, &crlf, &bom].map(|text| ("claude", CLAUDE, text));
    for (host, file, text) in cases.into_iter().chain([("gemini", GEMINI, comments)]) {
        let user = User::new();
        user.write(file, text);
        user.install(host);
        let installed = user.read(file);
        assert!(installed.contains(&format!("hook {host} -p /")), "{installed}");
        assert!(text != crlf || !installed.replace("\r\n", "").contains('\n'), "{installed:?}");
        user.ok(&format!("hook uninstall {host}"));
        assert_eq!(user.read(file), text);
    }
}

#[test]
fn a_second_install_replaces_the_first_in_its_place() {
    let user = User::new();
    let hook = |command| json!({"type": "command", "command": command});
    let groups = json!([
        {"matcher": "Bash", "hooks": [hook("/old/gavel hook codex -p old")]},
        {"hooks": [hook("lint"), hook("gavel hook codex --observe")]},
    ]);
    user.write(CODEX, &json!({"hooks": {"PreToolUse": groups}}).to_string());
    user.ok("hook install codex -p a.policy --wait 10s");
    let groups = &user.json(CODEX)["hooks"]["PreToolUse"];
    assert_eq!(
        (&groups[0]["matcher"], &groups[0]["hooks"][0]["timeout"]),
        (&json!("*"), &json!(40))
    );
    assert_eq!((&groups[1], &groups[2]), (&json!({"hooks": [hook("lint")]}), &Value::Null));

    user.ok("hook install codex --observe");
    assert!(user.codex_line().contains(" --observe") && !user.read(CODEX).contains("onFailure"));
}

#[test]
fn a_link_stays_a_link_and_its_file_keeps_its_permissions() {
    let user = User::new();
    user.write("dotfiles/claude.json", "{}\n");
    let target = user.path("dotfiles/claude.json");
    fs::set_permissions(&target, fs::Permissions::from_mode(0o640)).unwrap();
    fs::create_dir_all(user.path("home/.claude")).unwrap();
    symlink(&target, user.path(CLAUDE)).unwrap();
    user.install("claude");
    assert!(user.read("dotfiles/claude.json").contains("hook claude"));
    user.ok("hook uninstall claude");
    assert!(user.path(CLAUDE).is_symlink());
    assert_eq!(user.json(CLAUDE), json!({}));
    assert_eq!(target.metadata().unwrap().permissions().mode() & 0o777, 0o640);

    fs::remove_file(target).unwrap();
    user.assert_refused("hook install claude -p a.policy", "a link to no file");
}

#[test]
fn settings_that_the_host_would_skip_are_left_alone() {
    for (host, file, text, cause) in [
        ("claude", CLAUDE, "{\n\"a\": 1,\n}", "line 2"),
        ("claude", CLAUDE, "{\n// mine\n}", "comment"),
        ("claude", CLAUDE, "[]", "JSON object"),
        ("claude", CLAUDE, r#"{"hooks": []}"#, "`hooks` is not an object"),
        ("claude", CLAUDE, r#"{"hooks": {"PostToolUse": {}}}"#, "`PostToolUse` is not a list"),
        ("claude", CLAUDE, "{\0}\0", "UTF-16"),
        ("gemini", GEMINI, r#"{"hooks": {}, "hooks": {}}"#, "`hooks` twice"),
        ("gemini", GEMINI, r#"{"hooks": {"AfterTool": [], "AfterTool": []}}"#, "`AfterTool` twice"),
        ("codex", CODEX, "\u{feff}{}", "byte order mark"),
        ("codex", CODEX, r#"{"hook": {}}"#, "the key `hook`"),
        ("copilot", COPILOT, "/* mine */ {}", "comment"),
    ] {
        let user = User::new();
        user.write(file, text);
        user.assert_refused(&format!("hook install {host} -p a.policy"), cause);
        assert_eq!(user.read(file), text);
    }
}

#[test]
fn a_hook_that_would_block_everything_is_not_installed() {
    let user = User::new();
    user.write("app/bad.policy", "permit a");
    user.write("app/empty.policy", "");
    user.write("app/via.policy", "ask a via ops");
    user.write("app/bad.toml", "polices = []");
    user.write("app/text.db", "not a database, though it is named like one");
    for (options, cause) in [
        ("", "no policy"),
        ("-p absent.policy", "absent.policy"),
        ("-p bad.policy", "bad.policy"),
        ("-p empty.policy", "no rule"),
        ("-p via.policy", "ops"),
        ("-p a.policy --shadow bad.policy", "bad.policy"),
        ("--config bad.toml", "bad.toml:1"),
        ("-p a.policy --store text.db", "not a gavel store"),
    ] {
        user.assert_refused(&format!("hook install codex {options}"), cause);
        assert!(!user.path("home/.codex").exists(), "{options}");
    }
}

#[test]
fn the_line_works_from_anywhere_whatever_its_paths_hold() {
    let user = User::new().with("GAVEL_STORE", "my store.db");
    let name = "it's $HOME; `a` \"b\" é.policy";
    user.write(&format!("app/{name}"), &user.read("app/a.policy"));
    let install = format!("hook install codex -p {}", shlex::try_quote(name).unwrap());
    user.ok(&install);
    assert!(!user.codex_line().contains("$HOME"), "Gemini would expand it");
    assert_eq!(user.codex_asks("ls"), Run { status: 0, stdout: "".into(), stderr: "".into() });
    assert!(user.codex_asks("sudo ls").stdout.contains(r#""deny""#));
    assert!(user.ok("audit list").contains("denied"));
    assert!(user.ok(&install).contains("already"));
}

#[test]
fn every_option_reaches_the_line() {
    let user = User::new();
    user.write("app/g.toml", "");
    user.ok("hook install codex -p a.policy --config g.toml --cwd . --store s.db --grant \
             --no-prompt --server a --server=-b --wait 90s --shadow a.policy");
    let line = user.codex_line().replace(user.path("app").to_str().unwrap(), "APP");
    let options = "-p APP/a.policy --shadow APP/a.policy --config APP/g.toml --cwd APP \
                   --store APP/s.db --grant --no-prompt --server=a --server=-b --wait 1m30s";
    assert_eq!(line.split_once(" hook codex ").unwrap().1, options);
}

#[test]
fn a_database_password_is_never_written_or_shown() {
    let url = "postgres://ana:hunter2@%2Fabsent/gavel";
    let flag = format!("--store {url}");
    for (user, flag) in [(User::new(), &*flag), (User::new().with("GAVEL_STORE", url), "")] {
        let run = user.run(&format!("hook install codex -p a.policy {flag}"));
        assert!(run.status == 2 && run.stderr.contains("PGPASSWORD"), "{run:#?}");
        assert!(!run.stderr.contains("hunter2") && !user.path(CODEX).exists());
    }
}

#[test]
fn the_project_and_the_hosts_variables_choose_the_file() {
    let user = User::new();
    user.write(".git/HEAD", "");
    for (host, variable, moved, project) in [
        ("claude", "CLAUDE_CONFIG_DIR", "settings.json", "app/.claude/settings.json"),
        ("codex", "CODEX_HOME", "hooks.json", "app/.codex/hooks.json"),
        ("gemini", "GEMINI_CLI_HOME", ".gemini/settings.json", "app/.gemini/settings.json"),
        ("copilot", "COPILOT_HOME", "hooks/gavel.json", ".github/hooks/gavel.json"),
    ] {
        user.ok(&format!("hook install {host} --project -p a.policy"));
        assert!(user.read(project).contains("a.policy"));
        assert!(user.ok(&format!("hook uninstall {host}")).contains("--project"));
        user.ok(&format!("hook uninstall {host} --project"));
        assert!(!user.path(project).exists());

        let user = User::new().with(variable, "other");
        user.install(host);
        assert!(user.read(&format!("app/other/{moved}")).contains("a.policy"));
    }
}

#[test]
fn install_says_what_is_left_to_do() {
    let user = User::new();
    let said = user.install("codex");
    assert!(said.contains("/hooks") && said.contains("gavel approvals"), "{said}");
    assert!(user.install("gemini").contains("gavel approvals"));
    assert!(!user.install("claude").contains("gavel approvals"));
    assert!(user.ok("hook install claude -p a.policy --no-prompt").contains("gavel approvals"));
    let both = user.run("hook install claude -p a.policy --project");
    assert!(both.stderr.contains("twice"), "{both:#?}");
}

#[test]
fn a_setting_that_turns_hooks_off_is_named() {
    for (host, file, text, key) in [
        (
            "claude",
            "app/.claude/settings.local.json",
            r#"{"disableAllHooks":true}"#,
            "disableAllHooks",
        ),
        ("codex", "home/.codex/config.toml", "[features]\nhooks = false", "features.hooks"),
        ("codex", "app/.codex/config.toml", "features.codex_hooks = false", "features.codex_hooks"),
        ("gemini", GEMINI, r#"{"hooksConfig":{"enabled":false}}"#, "hooksConfig.enabled"),
        ("gemini", GEMINI, r#"{"hooksConfig":{"disabled":["gavel"]}}"#, "hooksConfig.disabled"),
        ("copilot", "app/.claude/settings.json", r#"{"disableAllHooks":true}"#, "disableAllHooks"),
    ] {
        let user = User::new();
        user.write(file, text);
        let cause = format!("`{key}` in {} turns the hook off", user.path(file).display());
        let run = user.run(&format!("hook install {host} -p a.policy"));
        assert!(run.status == 0 && run.stderr.contains(&cause), "{run:#?}");
        user.assert_doctor("FAIL", &cause);
    }
}

#[test]
fn doctor_follows_a_hook_from_install_to_decay() {
    let user = User::new();
    user.assert_doctor("skip", "hooks: ");
    user.ok("hook install codex -p a.policy --store own.db");
    user.assert_doctor("warn", "never called");
    user.codex_asks("ls");
    user.assert_doctor("ok", "last called");

    let sound = user.read(CODEX);
    let program = fs::canonicalize(GAVEL).unwrap();
    for (old, new, mark, cause) in [
        (program.to_str().unwrap(), "/absent/gavel", "FAIL", "/absent/gavel"),
        ("--wait", "--wiat", "FAIL", "--wiat"),
        ("a.policy", "b.policy", "FAIL", "b.policy"),
        ("\"hooks\": {", "// mine\n\"hooks\": {", "FAIL", "comment"),
        ("\"block\"", "\"ignore\"", "warn", "onFailure"),
        ("\"*\"", "\"Bash\"", "warn", "matcher"),
    ] {
        user.write(CODEX, &sound.replace(old, new));
        user.assert_doctor(mark, cause);
    }
    user.write(CODEX, &sound);
    let later = SystemTime::now() + Duration::from_secs(60);
    fs::File::open(user.path(CODEX)).unwrap().set_modified(later).unwrap();
    user.assert_doctor("warn", "has changed since");
    user.write("app/a.policy", "permit a");
    user.assert_doctor("FAIL", "a.policy");
}

#[test]
fn doctor_finds_a_projects_hook_and_a_timeout_that_lets_calls_run() {
    let user = User::new();
    user.ok("hook install gemini --project -p a.policy");
    user.assert_doctor("warn", "hook gemini (project): ");
    let file = "app/.gemini/settings.json";
    user.write(file, &user.read(file).replace("150000", "60000"));
    user.assert_doctor("warn", "timeout");
}
