//! Totals across reloads, restarts and concurrent callers.

use serde_json::json;

use crate::{calling::*, limited, pay_n, room};

#[test]
fn a_total_survives_reloads_that_keep_its_meaning() {
    let guard = limited("let staff = [ana]\nlimit pay where user in $staff to 2 per day by user");
    assert_eq!(room(&guard, &pay(json!({}))), 2);
    let room_after = |limit: &str| {
        let text = format!("limit other to 1\n{limit}\nallow pay\nlet staff = [bo, ana]");
        guard.reload(policy(&["default allow", &text])).unwrap();
        room(&guard, &pay_n(1))
    };
    assert_eq!(room_after("LIMIT 'pay' WHERE user IN $staff\n TO 5 PER 24h BY user"), 3);
    assert_eq!(room_after("limit pay where user in $staff to 4 per day by user else deny"), 0);
    assert_eq!(room_after("limit pay where user in $staff to 4 per week by user"), 4);
    assert_eq!(room_after("limit pay where user in $staff to 6 per day by user because 'x'"), 1);
}

#[test]
fn racing_threads_get_exactly_the_bound() {
    let guard = limited("limit pay to 100 per day\nlimit pay to 99 of args.n");
    assert_eq!(race(&vec![guard.guard(); 8], &pay_n(0.5), 30), 100);
}

#[cfg(feature = "sqlite")]
#[test]
fn racing_connections_get_exactly_the_bound() {
    let disk = Disk::new();
    let guards = [(); 4].map(|()| disk.guard("allow pay\nlimit pay to 10 of args.n per day"));
    assert_eq!(race(&guards, &pay_n(0.1), 40), 100);
}

#[cfg(feature = "sqlite")]
#[test]
fn a_total_survives_a_restart_and_keeps_no_value_of_its_group() {
    let disk = Disk::new();
    let room_under = |bound| {
        let guard = disk.guard(&format!("allow pay\nlimit pay to {bound} per day by args.n"));
        room(&guard, &pay_n("MARK"))
    };
    assert_eq!([2, 2, 5].map(room_under), [2, 0, 3]);
    assert!(disk.holds("pay") && !disk.holds("MARK"));
}
