//! A second policy that is only compared.

use policy_guard::*;
use serde_json::json;

fn compile(file: &str, text: &str) -> Policy {
    Policy::builder().host_enforces_limits().layer(file, text).build().unwrap()
}

fn run(guard: &Guard, action: &str) -> bool {
    let call = guard
        .run(Invocation::new(action).args(json!({"text": "planted"})), async |_| Ok::<_, ()>(()));
    tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(call).is_ok()
}

fn summary(guard: &Guard, store: &Store) -> ShadowSummary {
    guard.flush().unwrap();
    let [only] = store.inventory().unwrap().shadows().to_vec().try_into().unwrap();
    only
}

#[test]
fn it_changes_nothing_and_its_differences_come_widenings_first() {
    let store = Store::memory();
    let now = compile("now", "allow same, banned\nask moved, freed");
    let next = compile("next", "allow same, freed, opened\nask moved via finance\nlimit same to 0");
    let guard = Guard::builder(now).store(store.clone()).shadow(next).build().unwrap();
    let actions =
        ["same", "banned", "banned", "banned", "opened", "opened", "moved", "freed", "freed"];
    assert_eq!(
        actions.map(|it| run(&guard, it)),
        actions.map(|it| matches!(it, "same" | "banned"))
    );

    let summary = summary(&guard, &store);
    let told = |it: &DifferenceSummary| {
        format!("{} {} {}>{}", it.calls, it.action, it.in_force.verdict, it.shadow.verdict)
    };
    let told: Vec<_> = summary.differences.iter().map(told).collect();
    // The repeat of a pending call is the same call.
    assert_eq!(
        told,
        ["2 opened deny>allow", "1 freed ask>allow", "1 moved ask>ask", "3 banned allow>deny"]
    );
    assert_eq!(summary.differences.iter().filter(|it| it.widens).count(), 3);
    assert_eq!((summary.calls, &*summary.shadow, &*summary.beside), (8, "next", "now"));
    assert!(!json!(summary).to_string().contains("planted"));
}

#[test]
fn a_change_of_either_policy_starts_the_comparison_afresh() {
    let store = Store::memory();
    let guard = Guard::builder(compile("now", "allow a")).store(store.clone()).build().unwrap();
    guard.set_shadow(compile("next", "deny a"));
    run(&guard, "a");
    guard.set_shadow(compile("next", "ask a"));
    run(&guard, "a");
    assert_eq!(summary(&guard, &store).differences.len(), 1);
    guard.reload(compile("now", "ask a")).unwrap();
    run(&guard, "a");
    let summary = summary(&guard, &store);
    assert_eq!((summary.calls, summary.differences.len()), (1, 0));
}

#[test]
fn many_stricter_differences_crowd_out_no_widening() {
    let store = Store::memory();
    let builder = Guard::builder(compile("now", "allow a.*")).store(store.clone());
    let guard = builder.shadow(compile("next", "allow b")).build().unwrap();
    (0..300).for_each(|at| assert!(run(&guard, &format!("a.{at}"))));
    run(&guard, "b");
    let summary = summary(&guard, &store);
    assert_eq!(
        (summary.differences.len(), summary.cut, &*summary.differences[0].action),
        (251, 50, "b")
    );
}
