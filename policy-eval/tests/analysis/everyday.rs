//! Nothing about an everyday policy, or a one-line edit to it, is left undecided.

use policy_eval::tooling;

use super::{Report, report};
use crate::support::compile;

const POLICY: &str = r"allow fs.* where args.path under ['.', '/tmp']
allow fs.read where args.path under '~/docs'
deny fs.* where args.path under ['**/.env', '**/*.pem', '~/.ssh']
deny fs.write where args.path under './.git'
ask fs.write where args.path not under './src'
ask fs.* where args.path like '*.lock' via owners
allow files.* where args.path under $cwd
deny files.* where args.path under '**/.env'
ask files.write where args.path under './deploy'
allow web.fetch where args.url at '*.acme.example' and args.url like 'https://*'
deny web.* where args.url at ['10.0.0.0/8', 'admin.acme.example']
ask web.fetch where args.url like '*/admin/*'
allow db.query where args.sql matches '(?i)^\s*select\b'
deny db.* where args.sql matches '(?i)\b(drop|truncate)\b'
ask db.query unless args.sql matches '(?i)\blimit \d+$'
allow repo.* where args.owner = $user or any roles = admin
deny repo.* where args.tenant != $tenant
ask repo.push where args.branch like 'release/*' unless user in [ana, bo]
deny repo.push where has args.options and args.options.force = true
allow refund where args.amount <= $claims.limit
ask refund where args.amount > 500 via finance";

#[test]
fn every_rule_is_known_to_matter() {
    assert_eq!(report(POLICY), Report::default());
}

#[test]
fn removing_any_line_has_a_known_effect() {
    let (whole, mut undecided) = (compile(&[POLICY]), Vec::new());
    for line in POLICY.lines() {
        let shorter = compile(&[POLICY.replace(line, "")]);
        let diff = tooling::diff(&whole, &shorter);
        assert!(!diff.changes.is_empty(), "{line}");
        undecided.extend(diff.undecided.iter().map(|_| line));
    }
    assert_eq!(undecided, [""; 0]);
}
