//! A shell line is one call, however many steps it has.

use policy_guard::*;
use serde_json::{Value, json};

use crate::{builder, calling::*, entries};

const POLICY: &str = "default ask
allow shell.run where runs [cat, ls]
allow file.read where args.path under \".\"
deny file.* where args.path under \"**/.env\"
limit shell.run to 2 per day";

fn caller() -> Caller {
    Caller::new().user("ana").cwd("/app")
}

fn shell(args: Value) -> Invocation {
    Invocation::new("shell.run")
        .caller(caller())
        .args(args)
        .command_argument("line")
        .workdir_argument("in")
}

#[test]
fn it_takes_one_approval_one_decision_and_one_count() {
    let store = Store::memory();
    let guard = builder(&store, POLICY).build().unwrap();
    let call = || shell(json!({"line": "ls && make all > ../out; make all"}));
    let id = pending(&guard, call());
    let [approval] = &*guard.approvals().list().unwrap() else { panic!() };
    assert_eq!(approval.steps(), ["shell.run make all", "file.write /out"]);
    assert_eq!(json!(approval)["steps"], json!(approval.steps()));
    assert_eq!(entries(&store, "decision").len(), 1);

    guard.approvals().approve(&id, &Approver::new("ana")).unwrap();
    let calls = [call(), shell(json!({"line": "ls; ls"})), shell(json!({"line": "ls"}))];
    assert_eq!(calls.map(|call| outcome(&guard, call)), ["ran", "ran", "limited"]);
}

#[test]
fn the_user_who_is_asked_sees_the_steps() {
    let guard = builder(&Store::memory(), POLICY).build().unwrap();
    let asked = block_on(guard.run(shell(json!({"line": "ls; make $'\\e[2J'"})).attended(), echo));
    let Err(RunError::Question(question)) = asked else { panic!() };
    assert!(
        question.text().contains("Steps that need approval:\n  shell.run make '"),
        "{}",
        question.text()
    );
    assert!(!question.text().contains('\x1b'));
}

#[test]
fn a_resumed_call_is_decided_by_its_steps_again() {
    let guard = builder(&Store::memory(), POLICY).build().unwrap();
    let id = pending(&guard, shell(json!({"line": "cat a", "in": "/etc"})));
    guard.approvals().approve(&id, &Approver::new("ana")).unwrap();
    guard
        .reload(policy(&["default allow\ndeny file.read where args.path under \"/etc\""]))
        .unwrap();
    assert_eq!(settle(guard.resume(&id, caller(), echo)).unwrap_err().status(), Status::Denied);
}

#[test]
fn the_model_is_told_which_word_to_spell_out() {
    let guard = builder(&Store::memory(), POLICY).build().unwrap();
    let message = |args| attempt(&guard, shell(args)).unwrap_err().to_string();
    assert!(message(json!({"line": "cat \"$FILE\""})).contains("`$FILE` is not known"));
    assert!(message(json!({"line": "cat .env"})).ends_with("file.read /app/.env."));
    for args in [json!({}), json!({"line": null}), json!({"line": ["ls"]})] {
        assert!(message(args).contains("the command is missing, or is not a string"));
    }
}

#[cfg(feature = "sqlite")]
#[test]
fn the_audit_log_and_the_inventory_hold_no_text_of_the_line() {
    for mode in [Mode::Enforce, Mode::Observe] {
        let disk = Disk::new();
        let guard = builder(&disk.store(), POLICY).mode(mode).build().unwrap();
        for line in ["cat marker", "cat marker/.env", "cat $marker"] {
            outcome(&guard, shell(json!({"line": line})));
        }
        guard.flush().unwrap();
        assert_eq!(disk.store().inventory().unwrap().calls(), 3);
        assert!(!disk.holds("marker"));
    }
}
