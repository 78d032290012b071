//! Patterns for `under` and `at` come out in their one form.

use policy_lang::tree::{Anchor, Check, Component, HostPattern, PathPattern};

use crate::{codes, test};

#[test]
fn paths() {
    let name = |name: &str| Component::Name(name.into());
    for (text, anchor, components) in [
        ("/", Anchor::Root, vec![]),
        (".", Anchor::Cwd, vec![]),
        ("~/.ssh/", Anchor::Home, vec![name(".ssh")]),
        ("**/**/[id]/**", Anchor::Anywhere, vec![name("[id]")]),
        ("/**/./**//*.pem", Anchor::Root, vec![Component::AnyDepth, name("*.pem")]),
    ] {
        let Check::Under(found) = test(&format!("args.p under '{text}'")).check else { panic!() };
        assert_eq!(*found, [PathPattern { anchor, components }]);
    }
    for text in ["", "**", "*", "..", "~ana", "a/b", "/a?", "/{a,b}", r"/a\b", "/a/***"] {
        assert_eq!(codes(&format!("deny a where args.p under '{text}'")), ["bad-path"], "{text}");
    }
}

#[test]
fn hosts() {
    let range = |text: &str| HostPattern::Range(text.parse().unwrap());
    for (text, pattern) in [
        ("ACME.example.", HostPattern::Name("acme.example".into())),
        ("*.bücher.example", HostPattern::Below("xn--bcher-kva.example".into())),
        ("10.0.0.1", range("10.0.0.1/32")),
        ("[::1]", range("::1/128")),
        ("::ffff:10.0.0.1", range("10.0.0.1/32")),
        ("::ffff:10.0.0.0/104", range("10.0.0.0/8")),
    ] {
        let Check::At(found) = test(&format!("args.u at '{text}'")).check else { panic!() };
        assert_eq!(*found, [pattern]);
    }
    for text in
        ["", "*.", "a.*.b", "*.10.0.0.1", "a..b", "a:80", "@a.b", "10.0.0.0/33", "010.0.0.1"]
    {
        assert_eq!(codes(&format!("deny a where args.u at '{text}'")), ["bad-host"], "{text}");
    }
}

#[test]
fn a_range_takes_no_sign() {
    assert_eq!(crate::codes("ask a where resource at '10.0.0.0/+8'"), ["bad-host"]);
}
