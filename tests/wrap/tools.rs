//! `gavel tools`.

use serde_json::Value;

use super::{Desk, fixture};

#[test]
fn the_catalog_joins_all_pages_in_either_era() {
    for kind in ["session", "stateless"] {
        let (status, out, log) = Desk::new("").run("tools", &[&fixture(), kind]);
        assert_eq!(status, Some(0), "{log}");
        let catalog: Value = serde_json::from_str(&out).unwrap();
        let tools = catalog["tools"].as_array().unwrap();
        let names: Vec<_> = tools.iter().map(|tool| tool["name"].as_str().unwrap()).collect();
        assert_eq!(names.join(" "), "echo count hang seen die fail change touch ask log");
        assert_eq!(tools[0]["annotations"]["readOnlyHint"], true);
        assert_eq!(catalog.get("nextCursor"), None);
    }
}

#[test]
fn a_program_that_cannot_start_is_named_without_its_arguments() {
    for arguments in ["tools", "wrap --name t --observe"] {
        let (status, out, log) = Desk::new("").run(arguments, &["./no\u{1b}such", "--key=secret"]);
        assert_eq!((status, &*out), (Some(2), ""));
        assert!(log.contains("cannot start `./no"), "{log}");
        assert!(!log.contains("secret") && !log.contains('\u{1b}'), "{log}");
    }
}

#[test]
fn a_bad_url_or_token_is_refused_without_being_shown() {
    for (flags, cause) in [
        ("", "<COMMAND>"),
        ("--url http://127.0.0.1:1 -- server", "cannot be used with"),
        ("--token-env PATH -- server", "cannot be used with"),
        ("--url hunter2", "expected an http"),
        ("--url http://me:hunter2@127.0.0.1:1", "no user or password"),
        ("--url http://127.0.0.1:1 --token-env hunter2", "unset or empty"),
    ] {
        for command in ["tools", "wrap --name t --observe"] {
            let (status, out, log) = Desk::new("").run(&format!("{command} {flags}"), &[]);
            assert_eq!((status, &*out), (Some(2), ""));
            assert!(log.contains(cause) && !log.contains("hunter2"), "{flags}: {log}");
        }
    }
}
