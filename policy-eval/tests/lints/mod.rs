//! `gavel check`'s lints. Each has a fixture, in which a line that ends `# hit` must be reported
//! and every other line is a near miss.

mod catalogs;
mod fixes;
mod silencing;

use std::fmt::Write;
use std::fs;
use std::path::Path;

use policy_eval::tooling::{Catalogs, LINTS, Supplies, check, check_with};

fn read(path: &str) -> String {
    fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(path)).expect(path)
}

fn shop() -> Catalogs {
    let mut catalogs = Catalogs::default();
    for server in ["shop", "disk"] {
        let list = serde_json::from_str(&read(&format!("tests/lints/fixtures/{server}.json")));
        catalogs.add(server, &list.unwrap()).unwrap();
    }
    catalogs
}

fn codes(text: &str, catalogs: &Catalogs) -> Vec<&'static str> {
    check("test.policy", text, catalogs).diagnostics.iter().map(|it| it.code()).collect()
}

#[test]
fn each_lint_reports_its_hits_and_no_near_miss() {
    let mut reports = Vec::new();
    let contexts = vec![serde_json::json!({"region": {"name": "eu"}})];
    let commands = vec![("shop.terminal".into(), "line".into())];
    let supplies =
        Supplies { contexts, resources: vec!["shop.ann*".into()], commands, ..Supplies::default() };
    for lint in LINTS {
        let text = read(&format!("tests/lints/fixtures/{}.policy", lint.name));
        let mut found = check_with("test.policy", &text, &shop(), Some(&supplies)).diagnostics;
        assert!(found.iter().all(|it| it.severity().as_str() == "warning"), "{found:?}");
        found.retain(|it| it.code() == lint.name);
        let mut report = String::new();
        for it in &found {
            let source = text.lines().nth(it.line() as usize - 1).unwrap();
            let (place, help) = (format!("{}:{}", it.line(), it.column()), it.help().unwrap());
            writeln!(report, "{source}\n  {place} {}\n  help: {help}", it.message()).unwrap();
        }
        let hits = (1..).zip(text.lines()).filter(|(_, line)| line.ends_with("# hit"));
        let expected: Vec<u32> = hits.map(|(number, _)| number).collect();
        assert!(!expected.is_empty());
        assert_eq!(found.iter().map(|it| it.line()).collect::<Vec<_>>(), expected, "{report}");
        reports.push((lint.name, report));
    }
    for (name, report) in reports {
        insta::with_settings!({ prepend_module_to_snapshot => false, omit_expression => true }, {
            insta::assert_snapshot!(name, report);
        });
    }
}

#[test]
fn each_lint_has_a_section_in_the_docs() {
    let docs = read("../docs/lints.md");
    for lint in LINTS {
        assert!(docs.lines().any(|line| line == format!("### `{}`", lint.name)), "{}", lint.name);
    }
}

#[test]
fn the_example_policies_are_clean() {
    for name in ["coding-agent", "support-agent"] {
        let text = read(&format!("../docs/examples/{name}.policy"));
        let findings = check(name, &text, &Catalogs::default());
        let all = findings.diagnostics.iter().chain(&findings.undecided);
        assert_eq!(all.map(ToString::to_string).collect::<Vec<_>>(), [""; 0]);
    }
}

#[test]
fn a_file_with_an_error_gets_only_its_errors() {
    assert_eq!(codes("allow *\ndeny a where amount > 5", &shop()), ["unknown-attribute"]);
}
