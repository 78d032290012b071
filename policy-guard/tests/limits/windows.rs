//! `per`, and when to retry.

use std::time::{Duration, SystemTime};

use crate::{calling::*, limited, pay_n, room, wait};

const TICK: Duration = Duration::from_millis(1);

#[test]
fn the_window_slides() {
    let periods = [("second", 1), ("minute", 60), ("hour", 3600), ("day", 86_400)];
    let more = [("week", 604_800), ("90s", 90), ("15m", 900), ("12h", 43_200), ("30d", 2_592_000)];
    for (period, seconds) in periods.into_iter().chain(more) {
        let guard = limited(&format!("limit pay to 3 per {period}"));
        assert_eq!(outcome(&guard, pay_n(1)), "ran");
        let rooms = [Duration::from_secs(seconds) - TICK, TICK, TICK].map(|step| {
            guard.clock().advance(step);
            room(&guard, &pay_n(1))
        });
        assert_eq!(rooms, [2, 1, 0], "{period}");
    }
}

#[test]
fn without_a_period_the_total_never_resets() {
    let guard = limited("limit pay to 2");
    assert_eq!(room(&guard, &pay_n(1)), 2);
    guard.clock().advance(Duration::MAX);
    assert_eq!(wait(&guard, pay_n(1)), None);
}

#[test]
fn the_wait_lasts_until_every_denying_limit_has_room() {
    let guard = limited(
        "limit pay to 2 per 5m\nlimit pay to 10 of args.n per hour\nlimit pay to 2 else ask",
    );
    for amount in [3, 6] {
        assert_eq!(outcome(&guard, pay_n(amount)), "ran");
        guard.clock().advance(MINUTE);
    }
    let waits = [1, 4, 5, 10, 11].map(|amount| wait(&guard, pay_n(amount)));
    assert_eq!(waits, [Some(3), Some(58), Some(59), Some(59), None].map(|it| Some(it? * MINUTE)));
}

#[test]
fn a_clock_that_goes_back_lets_nothing_extra_through() {
    let guard = limited("limit pay to 3 per hour");
    let set = |minutes: u32| guard.clock().set(SystemTime::UNIX_EPOCH + minutes * MINUTE);
    set(600);
    assert_eq!(outcome(&guard, pay_n(1)), "ran");
    let rooms = [0, 300, 659, 660].map(|minutes| {
        set(minutes);
        room(&guard, &pay_n(1))
    });
    assert_eq!(rooms, [2, 0, 0, 3]);
}

#[test]
fn a_count_of_more_calls_than_a_total_has_entries_is_exact_within_a_window() {
    let guard = limited("limit pay to 500 per hour");
    for _ in 0..500 {
        assert_eq!(outcome(&guard, pay_n(1)), "ran");
        guard.clock().advance(Duration::from_secs(6));
    }
    assert_eq!(wait(&guard, pay_n(1)), Some(10 * MINUTE));
    guard.clock().advance(60 * MINUTE);
    assert_eq!(room(&guard, &pay_n(1)), 500);
}
