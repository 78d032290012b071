//! Dead and redundant rules, for the common cases of each operator.

use super::{Report, report};

/// The first test of each pair is true of fewer calls than the second.
pub(super) const NESTED: &[(&str, &str)] = &[
    ("args.branch like 'release/1.*'", "args.branch like 'release/*'"),
    ("args.branch = main", "args.branch like ['ma*', 'dev']"),
    ("args.name like 'a*' and args.name like '*z'", "args.name like '*a*z*'"),
    ("args.path under '/srv/app/logs'", "args.path under '/srv/app'"),
    ("args.path under '/srv/app/*.pem'", "args.path under '/srv/*'"),
    ("args.path under '**/.ssh/id_*'", "args.path under '**/.ssh'"),
    ("args.path under './src'", "args.path under '.'"),
    ("args.path under './src'", "args.path under '/'"),
    ("args.path under '**/.env'", "args.path under ['**/.env', '**/.ssh']"),
    ("args.path under '~/.ssh/keys'", "args.path under ['/etc', '~/.ssh']"),
    ("args.path = '/etc/passwd'", "args.path under '/etc'"),
    ("args.url at 'api.acme.example'", "args.url at '*.acme.example'"),
    ("args.url at '*.eu.acme.example'", "args.url at '*.acme.example'"),
    ("args.url at '10.1.0.0/16'", "args.url at '10.0.0.0/8'"),
    ("args.sql matches '^DROP'", "args.sql matches ['^DROP', '^ALTER']"),
    ("args.owner = $user and scope = read", "args.owner = $user"),
    ("args.path under $cwd and scope = read", "args.path under $cwd"),
    ("args.options.force = true", "has args.options"),
];

fn assert_reports(text: &str, dead: &[u32], redundant: &[u32]) {
    let (dead, redundant) = (dead.iter().copied().collect(), redundant.iter().copied().collect());
    assert_eq!(report(text), Report { dead, redundant, ..Report::default() }, "\n{text}");
}

#[test]
fn a_narrow_allow_is_dead_beside_a_wide_deny_and_redundant_beside_a_wide_allow() {
    for (narrow, wide) in NESTED {
        assert_reports(&format!("allow a where {narrow}\ndeny a where {wide}"), &[1], &[]);
        assert_reports(&format!("allow a where {narrow}\nallow a where {wide}"), &[], &[1]);
    }
}

#[test]
fn a_wide_allow_lives_beside_a_narrow_deny() {
    for (narrow, wide) in NESTED {
        assert_reports(&format!("allow a where {wide}\ndeny a where {narrow}"), &[], &[]);
    }
}

#[test]
fn an_allow_whose_tests_exclude_each_other_is_dead() {
    for condition in [
        "args.name like 'a*' and args.name like 'b*'",
        "args.path under '/srv/app' and args.path under '/srv/app2'",
        "args.path under '/srv/app' and args.path not under '/srv'",
        "args.url at 'acme.example' and args.url at '*.acme.example'",
        "args.url at '10.0.0.0/8' and args.url not at ['10.0.0.0/9', '10.128.0.0/9']",
        "args.amount > 9007199254740992 and args.amount < 9007199254740993",
        "has args.options.force and not has args.options",
    ] {
        assert_reports(&format!("allow a where {condition}"), &[1], &[]);
    }
}

#[test]
fn doubt_keeps_a_deny_alive_and_needed() {
    assert_reports("deny a where args.amount > 5 and args.amount < 3", &[], &[]);
    // Without a `cwd`, a relative path leaves the first unsure and the second false.
    let paths = "deny a where args.path under '/srv/.env'\ndeny a where args.path under '**/.env'";
    assert_reports(paths, &[], &[]);
}

#[test]
fn a_deny_outranks_an_allow_of_another_letter_case() {
    let text = "allow a where args.path under '/SRV/app'\ndeny a where args.path under '/srv'";
    assert_reports(text, &[1], &[]);
}

#[test]
fn of_two_equal_rules_only_the_later_is_redundant() {
    assert_reports("ask a where user = ana\nask a where user in [ana]", &[], &[2]);
    assert_reports("ask a via finance\nask a via legal", &[], &[]);
}
