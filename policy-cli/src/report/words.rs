//! Numbers and times as a reader wants them.

use std::time::SystemTime;

use policy_guard::{ActionSummary, Spread};

pub(crate) use crate::words::{count, number};

/// Several users are an estimate, and none means that no call named one.
pub(crate) fn usage(action: &ActionSummary) -> String {
    let users = match action.users() {
        0 => String::new(),
        1 => " by 1 user".to_owned(),
        users => format!(" by about {}", count(users, "user")),
    };
    let failures = match action.failures() {
        0 => String::new(),
        failures => format!(" ({} failed)", number(failures)),
    };
    let period = period(action.first_seen(), action.last_seen());
    format!("{}{failures}{users}, {period}", count(action.calls(), "call"))
}

pub(super) fn period(first: SystemTime, last: SystemTime) -> String {
    if first == last {
        return format!("at {}", moment(first));
    }
    format!("from {} to {}", moment(first).trim_end_matches(" UTC"), moment(last))
}

pub(super) fn moment(time: SystemTime) -> String {
    humantime::format_rfc3339_seconds(time).to_string().replace('T', " ").replace('Z', " UTC")
}

/// A part that is neither none nor all never rounds to either.
pub(super) fn percent(part: u64, whole: u64) -> String {
    match share(part, whole) {
        ..1.0 if part > 0 => "<1%".to_owned(),
        99.0.. if part < whole => "99%".to_owned(),
        share => format!("{share:.0}%"),
    }
}

/// From 0 to 100.
pub(crate) fn share(part: u64, whole: u64) -> f64 {
    100.0 * part as f64 / whole.max(1) as f64
}

pub(super) fn spread(spread: Spread) -> String {
    let [min, median, max] = [spread.min(), spread.median(), spread.max()].map(measure);
    if min == max { min } else { format!("{min} to {max}, median {median}") }
}

/// `Debug` turns to an exponent where `Display` would write hundreds of digits.
fn measure(value: f64) -> String {
    format!("{value:?}").trim_end_matches(".0").to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_short_and_never_misleading() {
        assert_eq!([0, 999, 1000, 1_002_030].map(number), ["0", "999", "1,000", "1,002,030"]);
        assert_eq!([100.0, -0.25, 1e300].map(measure), ["100", "-0.25", "1e300"]);
        let shown = [0, 1, 500, 999, 1000].map(|part| percent(part, 1000));
        assert_eq!(shown, ["0%", "<1%", "50%", "99%", "100%"]);
    }
}
