//! Policy files that cannot be used.

use std::fs::File;

use policy_eval::MAX_POLICY_BYTES;

use super::{POLICY, Sandbox, utf16};

const EVAL: &str = "eval -p a.policy git.log";

#[test]
fn one_missing_layer_refuses_the_whole_policy() {
    let run = Sandbox::with_policy(POLICY).run("eval -p a.policy -p b.policy git.log");
    run.assert_refused("cannot read b.policy");
}

#[test]
fn every_bad_statement_is_reported() {
    let text = "allow git.*\ndeny a where amount > 5\ndeny b where args.x >\n";
    let run = Sandbox::with_policy(text).run(EVAL);
    run.assert_refused("a.policy:2:14");
    run.assert_refused("a.policy:3:");
}

#[test]
fn another_encoding_is_named_as_the_cause() {
    for text in [utf16("\u{feff}allow git.*\r\n"), utf16("allow git.*")] {
        Sandbox::with_policy(text).run(EVAL).assert_refused("UTF-16");
    }
    Sandbox::with_policy("allow git.*\n# \0").run(EVAL).assert_refused("a.policy:2: holds a NUL");
    let latin1 = Sandbox::with_policy(b"allow git.*\n# caf\xe9\n");
    latin1.run(EVAL).assert_refused("a.policy:2: not UTF-8");
}

#[test]
fn a_file_past_the_bound_is_refused() {
    let sandbox = Sandbox::new();
    let file = File::create(sandbox.0.path().join("a.policy")).unwrap();
    file.set_len(MAX_POLICY_BYTES as u64 + 1).unwrap();
    sandbox.run(EVAL).assert_refused("larger than 32 MiB");
}

#[cfg(unix)]
#[test]
fn a_file_with_no_end_is_refused() {
    let run = Sandbox::new().run("eval -p /dev/zero git.log");
    run.assert_refused("larger than 32 MiB");
}
