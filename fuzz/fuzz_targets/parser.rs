//! Any text compiles, or gets diagnostics that point into it and are safe to print.

#![no_main]

use policy_eval::Policy;
use policy_lang::Cursor;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let middle = text.floor_char_boundary(text.len() / 2);
    assert!(text[..middle].ends_with(Cursor::at(text, middle).typed));

    match Policy::builder().host_enforces_limits().layer("fuzz.policy", text).build() {
        Ok(policy) => {
            for expectation in policy.expectations() {
                let call = expectation.request();
                let explained = policy.explain(&call).decision();
                assert_eq!(policy.decide(&call).verdict(), explained.verdict());
            }
        }
        Err(error) => {
            assert!(!error.diagnostics().is_empty());
            let lines = 1..=text.split(['\n', '\r']).count() as u32;
            for problem in error.diagnostics() {
                assert!(lines.contains(&problem.line()) && lines.contains(&problem.end_line()));
                let end = (problem.end_line(), problem.end_column());
                assert!((problem.line(), problem.column()) <= end);
                let shown = problem.render(false);
                assert!(!shown.contains(|c: char| c.is_control() && c != '\n'), "{shown:?}");
            }
            assert!(error.diagnostics()[0].render(true).contains("fuzz.policy"));
        }
    }
});
