//! A first policy: what was used, where it was used, and no more.

mod arguments;
mod draft;
mod steps;
mod text;
mod tool;

use policy_eval::{CompileError, quote};
use policy_guard::{ActionSummary, Inventory};

use self::draft::Draft;
use self::text::{Text, spell};
use crate::report::kinds::lacks_cwd;
use crate::report::{GIVE_CWD, words::share};
use crate::words::{count, number};

pub(crate) struct Suggestion {
    pub(crate) policy: String,
    /// The observed calls that it would stop, each as the object of "denies".
    pub(crate) denials: Vec<String>,
}

impl Suggestion {
    pub(crate) fn new(inventory: &Inventory) -> Result<Self, CompileError> {
        let (mut draft, mut stepped) = (Draft::default(), Vec::new());
        let has_steps = inventory.actions().iter().any(|action| action.steps().calls > 0);
        // A name that was only ever refused as invalid may be the model's invention.
        for action in inventory.actions().iter().filter(|action| decided(action) > 0) {
            let name = quote(action.action());
            if let Some(why) = obstacle(action) {
                let calls = count(action.calls(), "observed call");
                draft.denials.push(format!("{calls} of {name}: {why}"));
                continue;
            }
            if let ambiguous @ 1.. = action.steps().ambiguous_calls {
                let calls = count(ambiguous, "observed call");
                let why = "its name can be read in several ways, until `gavel hook` gets --server";
                draft.denials.push(format!("{calls} of {name}: {why}"));
                draft.is_bound = true;
            }
            if action.steps().calls > 0 || (has_steps && steps::ACTIONS.contains(&action.action()))
            {
                stepped.push(action);
            } else {
                tool::add(action, &mut draft);
            }
        }
        steps::add(&stepped, &mut draft)?;
        if let cut @ 1.. = inventory.cut().calls() {
            let calls = count(cut, "observed call");
            let gap = format!("up to {calls} of actions that were cut from the full inventory");
            draft.denials.push(gap);
        }

        let mut text = preface(inventory, &draft);
        text.line("\ndefault deny");
        text.list("WARNING: this policy denies", &draft.denials);
        draft.write(&mut text);
        list_unused(inventory, &mut text);
        Ok(Self { policy: text.0, denials: draft.denials })
    }
}

fn preface(inventory: &Inventory, draft: &Draft) -> Text {
    let (mut text, calls) = (Text::default(), count(inventory.calls(), "recorded call"));
    text.paragraph(&format!(
        "Suggested by gavel from {calls}. Read it before you enforce it: read-only is the server's \
         own claim, and a rule checks only the arguments that it names."
    ));
    let (prompts, share) = (number(draft.prompts), share(draft.prompts, inventory.calls()));
    text.comment(match draft.is_bound {
        true => format!("At most {prompts} of those calls ({:.0}%) would prompt.", share.ceil()),
        false => format!("{prompts} of those calls ({share:.0}%) would prompt."),
    });
    let notes = [
        (
            inventory.actions().iter().any(lacks_cwd),
            format!("Some calls had no `cwd`, so their paths show nothing of a project. {GIVE_CWD}"),
        ),
        (
            inventory.actions().iter().any(|action| action.calls_without_kinds() > 0),
            "Some calls are from before gavel kept kinds of value, and the ban on secrets may stop \
             them. For closer rules, run `gavel report --reset` and observe again."
                .to_owned(),
        ),
    ];
    for (_, note) in notes.iter().filter(|(holds, _)| *holds) {
        text.line("#");
        text.paragraph(note);
    }
    text
}

fn list_unused(inventory: &Inventory, text: &mut Text) {
    let is_offered = |action: &&String| {
        inventory.never_called_read_only().binary_search(action).is_ok() && !action.contains('*')
    };
    let (offered, others): (Vec<_>, Vec<_>) = inventory.never_called().iter().partition(is_offered);
    if !offered.is_empty() {
        text.line("\n# Listed as read-only but never called, and so denied. To allow one, remove");
        text.line("# its `#`. If it takes a path, give it a condition and a ban on secrets too.");
    }
    offered.iter().for_each(|action| text.comment(format_args!("allow {}", spell(action))));
    let others: Vec<_> = others.iter().map(|action| spell(action)).collect();
    text.list("Listed but never called, and so denied", &others);
}

fn decided(action: &ActionSummary) -> u64 {
    action.calls().saturating_sub(action.undecided())
}

/// Warns of the observed calls that the ban on secrets would have stopped.
fn note_secrets(action: &ActionSummary, is_sure: bool, draft: &mut Draft) {
    if let secrets @ 1.. = action.findings().secrets {
        let (calls, name) = (count(secrets, "observed call"), quote(action.action()));
        let doubt = if is_sure { "" } else { "or asks about " };
        draft.denials.push(format!("{doubt}{calls} of {name} that named a well-known secret"));
    }
}

/// Why no rule can name exactly this action.
fn obstacle(action: &ActionSummary) -> Option<&'static str> {
    let name = action.action();
    if action.name_shortened() {
        Some("only the start of its name was kept")
    } else if name.is_empty() {
        Some("no rule can name an empty action")
    } else if name.contains('*') {
        Some("in a rule, its `*` would match other actions too")
    } else {
        None
    }
}
