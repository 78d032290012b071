//! What a reader must know before trusting or sharing a report.

use policy_guard::{Cut, Inventory};

use super::kinds::lacks_cwd;
use super::words::{count, moment, number};

pub(crate) const GIVE_CWD: &str = "Add `--cwd DIR` to `gavel wrap`, or set `cwd` in gavel.toml or in \
    each request. Then run `gavel report --reset` and observe again.";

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
            since(inventory),
            server(inventory),
            narrowed_shadows(inventory),
            (inventory.calls() > 0 || !is_narrowed(inventory)).then(|| enforcement(inventory)),
            no_policy(inventory),
            no_cwd(inventory),
            no_kinds(inventory),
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
    (inventory.calls() == 0 && !is_narrowed(inventory))
        .then(|| Notice::note("How to record calls", text))
}

pub(super) fn is_narrowed(inventory: &Inventory) -> bool {
    inventory.since().is_some() || inventory.server().is_some()
}

fn since(inventory: &Inventory) -> Option<Notice> {
    let text = format!(
        "The counts are of all calls from {} on. That can be before the time that you gave, since \
         calls are kept by ten minutes for two hours, by the hour for two days and by the day for \
         30 days. An action with earlier calls shows no rules, users or arguments. What was cut, \
         never called or never fired is of all time.",
        moment(inventory.since()?)
    );
    Some(Notice::note("Only recent calls", text))
}

fn server(inventory: &Inventory) -> Option<Notice> {
    let text =
        "Other servers' actions are left out. What was cut or never fired is of all servers.";
    inventory.server().map(|_| Notice::note("Only one server", text))
}

fn narrowed_shadows(inventory: &Inventory) -> Option<Notice> {
    let text = "Only the differences that occurred in these calls are listed. Each is counted since \
        either policy last changed, and the calls compared or missed are those of all servers.";
    let applies = is_narrowed(inventory) && !inventory.shadows().is_empty();
    applies.then(|| Notice::note("A shadow's counts are not kept by time", text))
}

fn no_cwd(inventory: &Inventory) -> Option<Notice> {
    let text = format!("Without it, a write outside the project cannot be told. {GIVE_CWD}");
    inventory.actions().iter().any(lacks_cwd).then(|| Notice::note("Some calls had no cwd", text))
}

fn no_kinds(inventory: &Inventory) -> Option<Notice> {
    let calls = inventory.actions().iter().map(|action| action.calls_without_kinds());
    let calls = calls.fold(0, u64::saturating_add);
    let mut text = format!(
        "An earlier version of gavel recorded {}, in which nothing can be found that deserves a look.",
        count(calls, "call")
    );
    if is_narrowed(inventory) {
        text.push_str(" They count as not enforced wherever they may have been.");
    }
    (calls > 0).then(|| Notice::note("Some calls have no kinds of value", text))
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
