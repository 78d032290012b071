//! From kinds of value to the report's opening and the suggestion's conditions.

use policy_eval::kinds::{SECRETS, SETTINGS};
use policy_eval::{Policy, Verdict};
use policy_guard::{Guard, Hints, Invocation, Mode, Store};
use serde_json::{Value, json};

use super::{FORMATS, Sandbox};

fn call(action: &str, read_only: bool, args: Value) -> Value {
    json!({"action": action, "cwd": "/p", "home": "/h", "tool": {"read_only": read_only}, "args": args})
}

fn read(path: &str) -> Value {
    call("fs.read", true, json!({"path": path}))
}

fn write(path: &str) -> Value {
    call("fs.write", false, json!({"path": path, "content": "two\nlines"}))
}

fn line(line: &str) -> Value {
    json!({"action": "shell.run", "cwd": "/p", "home": "/h", "command": line})
}

/// A suggestion that passes its checks and tests, and whose share of prompts is true.
pub(super) struct Suggested {
    pub(super) text: String,
    pub(super) warnings: String,
    policy: Policy,
}

impl Suggested {
    pub(super) fn by(sandbox: Sandbox) -> Self {
        let run = sandbox.run("suggest");
        assert_eq!(run.status, 0, "{run:#?}");
        let sandbox = sandbox.file("s.policy", &run.stdout);
        for command in ["check --deny-warnings s.policy", "test s.policy"] {
            let checked = sandbox.run(command);
            assert_eq!(checked.status, 0, "{}{}{}", run.stdout, checked.stdout, checked.stderr);
        }
        assert!(run.stdout.contains("\nexpect "), "{run:#?}");
        let policy = Policy::compile("s.policy", &run.stdout).unwrap();
        Self { text: run.stdout, warnings: run.stderr, policy }
    }

    fn of(calls: &[Value]) -> Self {
        let it = Self::by(Sandbox::new().observe("", calls.to_vec()));
        let having = |verdict| calls.iter().filter(|call| it.verdict(call) == verdict).count();
        let claim = it.text.lines().find(|line| line.ends_with("would prompt.")).unwrap();
        let claimed: usize = claim.split(' ').find_map(|word| word.parse().ok()).unwrap();
        let (asked, is_bound) = (having(Verdict::Ask), claim.contains("At most"));
        assert!(asked == claimed || (is_bound && asked < claimed), "{asked}: {}", it.text);
        // No observed call is denied without a warning.
        let counts = it.warnings.lines().filter_map(|line| {
            line.strip_prefix("warning: the policy denies ")?
                .split(' ')
                .next()?
                .parse::<usize>()
                .ok()
        });
        assert_eq!(having(Verdict::Deny), counts.sum::<usize>(), "{}", it.text);
        it
    }

    pub(super) fn verdict(&self, call: &Value) -> Verdict {
        self.policy.decide_value(call).unwrap().verdict()
    }

    #[track_caller]
    fn assert_gives(&self, verdict: Verdict, calls: &[Value]) {
        for call in calls {
            assert_eq!(self.verdict(call), verdict, "{call} under\n{}", self.text);
        }
    }
}

#[test]
fn the_secrets_and_settings_are_the_starter_policys() {
    let starter = Sandbox::new().output("init -");
    let list_after = |start: &str| -> Vec<String> {
        let list = starter.split_once(start).unwrap().1.split_once(']').unwrap().0;
        list.split('"').skip(1).step_by(2).map(str::to_owned).collect()
    };
    assert_eq!(list_after("let secrets = ["), SECRETS);
    assert_eq!(
        [list_after("args.path under ["), list_after("let guarding = [")].concat(),
        SETTINGS
    );
}

#[test]
fn every_format_opens_with_what_deserves_a_look_and_holds_no_planted_text() {
    let token = format!("ghp_zq9marker{}", "A1".repeat(15));
    let mut erase = call("db.erase", false, json!({}));
    erase["tool"]["destructive"] = true.into();
    let calls = [
        read("/p/zq9marker/.env"),
        write("/h/zq9marker"),
        call("web.get", true, json!({"url": "http://zq9marker.internal/", "note": token})),
        call("mail.send", false, json!({"to": ["zq9marker@zq9marker.example"]})),
        line("zq9marker; git zq9marker; python -m zq9marker; ZQ9MARKER=1 cat zq9marker"),
        erase,
    ];
    let sandbox = Sandbox::new().observe("", calls);
    for format in ["text", "markdown", "html"] {
        let report = sandbox.report(format);
        let mut rest = report.split_once("Nothing was enforced").unwrap().0;
        for part in [
            ["Deserves a look", "What"],
            ["Secrets touched", "fs.read"],
            ["Writes outside the project", "fs.write"],
            ["Private addresses", "web.get"],
            ["Credentials in arguments", "web.get"],
            ["Destructive tools used", "db.erase"],
        ]
        .concat()
        {
            rest = rest.split_once(part).unwrap_or_else(|| panic!("{part} in {report}")).1;
        }
        assert!(report.contains("1 inside cwd, 1 secret"), "{report}");
    }
    let found = &sandbox.inventory()["deserves_a_look"];
    assert_eq!(found[0], json!({"reason": "secrets", "action": "fs.read", "calls": 1}));
    assert_eq!(found.as_array().unwrap().len(), 5);

    let mut kept = Vec::from(FORMATS.map(|format| sandbox.report(format)));
    kept.push(sandbox.run("suggest").stdout);
    for file in sandbox.0.path().read_dir().unwrap().map(|it| it.unwrap().path()) {
        if !file.ends_with("calls") {
            kept.push(String::from_utf8_lossy(&std::fs::read(file).unwrap()).into());
        }
    }
    assert_eq!(kept.iter().find(|text| text.to_lowercase().contains("zq9marker")), None);
}

#[test]
fn paths_that_stayed_inside_are_held_there_and_a_secret_is_banned() {
    let moved = |to| call("fs.move", false, json!({"source": "/p/a", "destination": to}));
    let many = |paths: &[&str]| call("fs.many", true, json!({"paths": paths}));
    let calls = [
        read("/p/a"),
        read("/p/.env"),
        read("~/.ssh/id_rsa"),
        write("/p/b"),
        moved("b"),
        many(&["a"]),
    ];
    let it = Suggested::of(&calls);
    assert!(it.text.contains("# 0 of those calls (0%) would prompt."), "{}", it.text);
    assert!(it.warnings.contains("2 observed calls of \"fs.read\" that named a well-known secret"));
    it.assert_gives(Verdict::Allow, &[read("c"), write("/p/c"), moved("c"), many(&["b", "c"])]);
    it.assert_gives(Verdict::Ask, &[write("/p/agent.policy"), moved(".git/hooks/pre-commit")]);
    let outside = [read("/etc/passwd"), write("/p/../q"), moved("/q"), many(&["a", "/q"])];
    it.assert_gives(Verdict::Deny, &outside);
    it.assert_gives(Verdict::Deny, &[read("/p/.env"), write("k.pem"), many(&["a", ".env"])]);
}

#[test]
fn a_path_inside_is_not_always_enough_to_allow_a_write() {
    let calls = [
        write("/p/a"),
        write("/q"),
        call("term.run", false, json!({"cwd": "/p", "command": "ls"})),
        call("hub.put", false, json!({"path": "README.md"})),
        call("mail.send", false, json!({"file": "/p/a", "to": "bo@example.com"})),
        call("fs.each", true, json!({"map": {"some key": "/p/.env"}})),
    ];
    Suggested::of(&calls).assert_gives(Verdict::Ask, &calls);
}

#[test]
fn a_fetch_asks_until_its_hosts_are_filled_in() {
    let get = |url| call("web.get", true, json!({"url": url}));
    let it = Suggested::of(&[get("https://docs.example.com/a")]);
    it.assert_gives(Verdict::Ask, &[get("https://docs.example.com/a")]);
    let filled = Policy::compile("filled", &it.text.replace("# allow ", "allow ")).unwrap();
    let verdicts = ["https://docs.example.com/b", "https://other.example/"]
        .map(|url| filled.decide_value(&get(url)).unwrap().verdict());
    assert_eq!(verdicts, [Verdict::Allow, Verdict::Ask]);
}

#[test]
fn shell_work_becomes_runs_rules() {
    let usual =
        ["git status && cargo test | tail -3", "sed -i s/a/b/ x", "python3 -m pytest"].map(line);
    let others =
        ["git push", "python3 x.py", "mytool", "curl https://example.com", "cat /q"].map(line);
    let it = Suggested::of(&[&usual[..], &others, &[line("cat .env")]].concat());
    it.assert_gives(Verdict::Allow, &usual);
    it.assert_gives(Verdict::Ask, &others);
    it.assert_gives(Verdict::Ask, &["git diff", "cat $F", "cat a > .git/config"].map(line));
    it.assert_gives(Verdict::Deny, &["tail .env", "mytool --config=.env"].map(line));
}

#[test]
fn without_cwd_it_says_how_to_give_it_and_allows_no_write() {
    let without = |mut call: Value| {
        call.as_object_mut().unwrap().remove("cwd");
        call
    };
    let [reading, writing, secret] = [read("/p/a"), write("/p/a"), read("/p/.env")].map(without);
    let it = Suggested::of(&[reading.clone(), writing.clone(), secret.clone()]);
    assert!(it.text.contains("--cwd"), "{}", it.text);
    let verdicts = [reading, writing, secret].map(|call| it.verdict(&call));
    assert_eq!(verdicts, [Verdict::Allow, Verdict::Ask, Verdict::Deny]);
}

#[test]
fn unused_read_only_tools_are_offered() {
    let sandbox = Sandbox::new().observe("", [read("/p/a")]);
    let store = Store::sqlite(sandbox.0.path().join("gavel.db")).unwrap();
    let guard = Guard::builder(Policy::builder().build().unwrap()).mode(Mode::Observe);
    let guard = guard.store(store).build().unwrap();
    guard.note_listed(&Invocation::new("fs.list").hints(Hints::new().read_only(true)));
    guard.note_listed(&Invocation::new("fs.erase"));
    guard.flush().unwrap();
    let text = Suggested::by(sandbox).text;
    assert!(text.contains("\n# allow fs.list\n") && text.contains("\n#   fs.erase\n"), "{text}");
}

#[test]
fn the_share_and_the_warnings_hold_for_any_mix_of_calls() {
    const VALUES: &str = r#"["/p/a", "/p/b", "a", "/p/c", "/q", "~/x", ".env", "/p/.ENV", "", "a\nb",
        "/p/.git/config", "https://example.com", "file:///p/a", ["/p/a", "b"], ["a", ".env"], [],
        null, 7, {"path": "/p/a"}, [{"path": "a"}, {}]]"#;
    const LINES: &str = "ls~cat a~cat *.rs~cat .env~cat .e*~rm -r .~rm -r b~git push~git log~x --y~\
        cat $F~A=1 ls~cd /q~echo $X~tee a.policy~x a.policy~curl example.com~bash -c ls~(";
    let values: Vec<Value> = serde_json::from_str(VALUES).unwrap();
    let lines: Vec<_> = LINES.split('~').collect();
    for seed in 0..12 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut calls = Vec::new();
        for tool in 0..3 {
            for _ in 0..random.usize(1..4) {
                let mut args = json!({"path": "/p/a"});
                let key = *random.choice(&["path", "other", "file-name"]).unwrap();
                args[key] = random.choice(&values).unwrap().clone();
                calls.push(call(&format!("t.{tool}"), tool > 0, args));
            }
            calls.push(line(random.choice(&lines).unwrap()));
        }
        Suggested::of(&calls);
    }
}
