//! The rules for an action that is decided by its arguments.

use policy_eval::Verdict;
use policy_eval::kinds::{Kinds, Meaning};
use policy_guard::ActionSummary;

use super::arguments::{Arguments, attribute};
use super::draft::Draft;
use super::text::{Text, spell};
use super::{decided, note_secrets};

/// What a call gets, unless it touches a secret.
#[derive(Clone, Copy, PartialEq)]
enum Grant {
    /// Allowed, wherever its paths lead.
    Anywhere,
    /// Allowed inside `cwd`, and denied elsewhere.
    Held,
    /// Allowed inside `cwd`, and asked about elsewhere.
    Inside,
    /// Asked about, with a list of hosts to fill in.
    Fetch,
    /// Asked about, for this reason.
    Ask(Option<&'static str>),
}

pub(super) fn add(action: &ActionSummary, draft: &mut Draft) {
    let (name, arguments) = (spell(action.action()), Arguments::of(action));
    let (grant, paths) = (grant(action, &arguments), arguments.path_names());
    let target = (!paths.is_empty()).then(|| draft.target(&paths));
    let text = rules(action, &arguments, grant, target.as_deref().unwrap_or_default());
    let section = match grant {
        Grant::Fetch => &mut draft.fetching,
        _ if action.read_only() => &mut draft.reading,
        _ => &mut draft.writing,
    };
    let is_first = section.0.is_empty();
    section.line(&text.0);
    count_prompts(action, &arguments, grant, draft);

    let (inside, outside) = match grant {
        Grant::Anywhere => (Verdict::Allow, Verdict::Allow),
        Grant::Held => (Verdict::Allow, Verdict::Deny),
        Grant::Inside => (Verdict::Allow, Verdict::Ask),
        Grant::Fetch | Grant::Ask(_) => (Verdict::Ask, Verdict::Ask),
    };
    note_secrets(action, !arguments.has_nameless(|it| it.has(Kinds::SECRET)), draft);
    let Some((target, first)) = target.zip(paths.first()) else {
        if is_first {
            draft.expect(inside, &name, "");
        }
        return;
    };
    draft.expect(inside, &name, &format!("{first} = \"/app/notes.txt\""));
    if outside != inside {
        draft.expect(outside, &name, &format!("{first} = \"/other/notes.txt\""));
    }
    draft.expect(Verdict::Deny, &name, &format!("{first} = \"/app/.env\""));
    if inside == Verdict::Allow && !action.read_only() {
        draft.writers.entry(target.clone()).or_default().push(name.clone());
    }
    draft.bans.entry(target).or_default().push(name);
}

fn grant(action: &ActionSummary, arguments: &Arguments<'_>) -> Grant {
    let has_old_calls = action.calls_without_kinds() > 0;
    if arguments.holding(Kinds::URL).is_some()
        || (has_old_calls && arguments.meaning(Meaning::Url).is_some())
    {
        return Grant::Fetch;
    }
    if arguments.has_nameless(|it| it.has(Kinds::SECRET)) {
        return Grant::Ask(Some("it named a secret under a key that no rule can name"));
    }
    // A secret is banned wherever it is.
    let strayed = arguments.paths(|it| !it.is_plainly_inside() && !it.has(Kinds::SECRET)) > 0;
    let is_known = !has_old_calls && !arguments.has_gaps();
    if action.read_only() {
        return match arguments.paths(|it| it.has(Kinds::IN_CWD | Kinds::ELSEWHERE)) {
            0 => Grant::Anywhere,
            _ if strayed || !is_known => Grant::Inside,
            _ => Grant::Held,
        };
    }
    let is_local = action.closed_world() || arguments.paths(|it| it.has(Kinds::ABSOLUTE)) > 0;
    let obstacles = [
        (arguments.paths(Kinds::is_plainly_inside) == 0, None),
        (strayed, Some("not every path stayed inside cwd")),
        (!is_known || arguments.has_nameless(|_| true), Some("not every path is known")),
        (!arguments.always_has_path(decided(action)), Some("some calls had no path")),
        (!is_local, Some("its paths were all relative, and may be on another machine")),
        (arguments.holding(Kinds::MAIL).is_some(), Some("it also takes a mail address")),
        (
            arguments.meaning(Meaning::Code).is_some(),
            Some("it also takes something to run; for a shell line, set `command` in gavel.toml"),
        ),
    ];
    obstacles.into_iter().find(|(holds, _)| *holds).map_or(Grant::Held, |(_, why)| Grant::Ask(why))
}

fn rules(action: &ActionSummary, arguments: &Arguments<'_>, grant: Grant, target: &str) -> Text {
    let (mut text, name) = (Text::default(), spell(action.action()));
    text.evidence(action);
    match grant {
        Grant::Anywhere => text.line(format_args!("allow {name}")),
        Grant::Held | Grant::Inside => {
            let optional = match arguments.always_has_path(decided(action)) {
                true => String::new(),
                false => format!("not has {target} or "),
            };
            text.line(format_args!("allow {name} where {optional}{target} under \".\""));
            if grant == Grant::Inside {
                text.line(format_args!("default ask for {name}"));
            }
        }
        Grant::Fetch => {
            text.line(format_args!("default ask for {name}"));
            let url = arguments.holding(Kinds::URL).or(arguments.meaning(Meaning::Url));
            url.and_then(attribute).iter().for_each(|url| offer_hosts(&mut text, &name, url));
        }
        Grant::Ask(why) => {
            why.iter().for_each(|why| text.comment(format_args!("it asks because {why}")));
            text.line(format_args!("ask {name}"));
        }
    }
    text
}

pub(super) fn offer_hosts(text: &mut Text, action: &str, url: &str) {
    text.comment("Fill in the hosts that need no approval, and remove the `#`:");
    text.comment(format_args!("allow {action} where {url} at [\"docs.example.com\"]"));
}

/// Kinds are counted by value, and several values may be in one call. So their sum is a bound.
fn count_prompts(
    action: &ActionSummary,
    arguments: &Arguments<'_>,
    grant: Grant,
    draft: &mut Draft,
) {
    let has_paths = !arguments.path_names().is_empty();
    let denied = match arguments.has_nameless(|it| it.has(Kinds::SECRET)) {
        true => 0,
        false => action.findings().secrets,
    };
    let calls = decided(action).saturating_sub(denied);
    let is_exact = !has_paths
        || (action.calls_without_kinds() == 0
            && !action.arguments_cut()
            && !arguments.has_nameless(|it| it.has(Kinds::SECRET)));
    let doubtful = |kinds: Kinds| match grant {
        _ if kinds.has(Kinds::SECRET) => false,
        Grant::Anywhere => !kinds.has(Kinds::PATH) || kinds.has(Kinds::UNCLEAR),
        _ => !kinds.is_plainly_inside() || (kinds.has(Kinds::SETTINGS) && !action.read_only()),
    };
    match grant {
        Grant::Fetch | Grant::Ask(_) if is_exact => draft.will_prompt(calls),
        Grant::Fetch | Grant::Ask(_) => draft.may_prompt(calls),
        _ if !has_paths => {}
        _ if arguments.has_gaps() => draft.may_prompt(calls),
        _ => {
            let most = arguments.paths(doubtful).saturating_add(action.calls_without_kinds());
            draft.may_prompt(most.min(calls));
        }
    }
}
