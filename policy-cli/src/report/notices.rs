//! What a reader must know before trusting or sharing a report.

use policy_guard::{Cut, Inventory};

use super::words::{count, number};

/// Holds no user's text. Backticks mark code.
pub(crate) struct Notice {
    pub(crate) title: &'static str,
    pub(crate) text: String,
    pub(crate) is_warning: bool,
}

impl Notice {
    pub(crate) fn all(inventory: &Inventory, shows_numbers: bool) -> Vec<Self> {
        let notices = [
            no_calls(inventory),
            Some(enforcement(inventory)),
            no_policy(inventory),
            Some(if shows_numbers { privacy() } else { no_numbers() }),
            Some(cut(inventory.cut())),
        ];
        notices.into_iter().flatten().collect()
    }

    /// The text in pieces, each with whether it is code.
    pub(super) fn pieces(&self) -> impl Iterator<Item = (&str, bool)> {
        self.text.split('`').zip([false, true].into_iter().cycle())
    }

    fn note(title: &'static str, text: impl Into<String>) -> Self {
        Self { title, text: text.into(), is_warning: false }
    }

    fn warning(title: &'static str, text: impl Into<String>) -> Self {
        Self { is_warning: true, ..Self::note(title, text) }
    }
}

fn no_calls(inventory: &Inventory) -> Option<Notice> {
    let text = "Put `gavel wrap --observe --name NAME -- COMMAND` in your MCP client's settings \
        and work as usual, or add a log with `gavel observe --requests FILE`. If you did, \
        give this report the same `--store`.";
    (inventory.calls() == 0).then(|| Notice::note("How to record calls", text))
}

fn enforcement(inventory: &Inventory) -> Notice {
    const RULE: &str = "Observed calls are not enforced: each runs, whatever its verdict.";
    let (calls, observed) = (inventory.calls(), inventory.observed_calls());
    if observed == calls {
        return Notice::warning("Nothing was enforced", RULE);
    }
    if observed == 0 {
        return Notice::note("Enforced", "Every call here was made while a policy was enforced.");
    }
    let text = format!("Observe mode recorded {} of {}.", number(observed), count(calls, "call"));
    Notice::warning("Some calls were not enforced", format!("{text} {RULE}"))
}

fn no_policy(inventory: &Inventory) -> Option<Notice> {
    let calls = inventory.calls_without_policy();
    let text = if inventory.policy_given() {
        format!("The denials include {} recorded without a policy.", count(calls, "call"))
    } else {
        "Without one, every call would be denied. `gavel suggest > agent.policy` writes a first \
         policy from these calls."
            .to_owned()
    };
    (calls > 0).then(|| Notice::note("No policy was given", text))
}

fn privacy() -> Notice {
    let text = "Ranges and medians come from real values; record with `--no-numbers` to keep \
        none. No string, boolean or user is kept. Distinct counts and medians are estimates, \
        and the size of a string is its bytes, rounded up.";
    Notice::note("Numeric ranges can be sensitive", text)
}

fn no_numbers() -> Notice {
    let text = "`gavel report` also prints the range of each numeric argument. Distinct counts and \
        medians are estimates, and the size of a string is its bytes, rounded up.";
    Notice::note("No argument's value is shown", text)
}

fn cut(cut: &Cut) -> Notice {
    if cut.is_empty() {
        return Notice::note("Nothing was cut", "All that was recorded fits the store's bounds.");
    }
    let losses = [
        ("", cut.calls(), "call", " of actions that did not fit"),
        ("the full action name of ", cut.names(), "call", ""),
        ("some arguments of ", cut.arguments(), "action", ""),
        ("", cut.listings(), "tool listing", ""),
        ("the deciding rule of ", cut.decisions(), "call", ""),
        ("whether ", cut.rules(), "rule", " fired"),
    ];
    let losses: Vec<_> = (losses.into_iter().filter(|(_, amount, ..)| *amount > 0))
        .map(|(before, amount, noun, after)| format!("{before}{}{after}", count(amount, noun)))
        .collect();
    let text = format!("To stay within its bounds, the store left out {}.", losses.join("; "));
    Notice::warning("Some of the inventory was cut", text)
}
