//! The rules for actions that are decided as steps: shell lines, and an agent's own tools.

use policy_eval::kinds::Kinds;
use policy_eval::{CompileError, Policy, Request, Verdict, quote};
use policy_guard::{ActionSummary, Steps, Tally};

use super::draft::Draft;
use super::text::spell;
use super::tool::offer_hosts;
use super::{decided, note_secrets};
use crate::report::kinds::describe;
use crate::words::number;

/// The actions of the steps that are no command.
pub(super) const ACTIONS: [&str; 4] = ["file.read", "file.write", "web.fetch", "env.set"];

pub(super) fn add(actions: &[&ActionSummary], draft: &mut Draft) -> Result<(), CompileError> {
    if actions.is_empty() {
        return Ok(());
    }
    let starter =
        Policy::compile("the starter policy", include_str!("../commands/starter.policy"))?;
    actions.iter().for_each(|action| add_action(action, &starter, draft));

    draft.steps.comment("What a step touches is judged alike, whichever tool makes it.");
    draft.steps.line(format_args!("default ask for {}", ACTIONS.join(", ")));
    let any = |of: fn(&Steps) -> &Tally, test: fn(Kinds) -> bool| {
        actions.iter().any(|action| of(action.steps()).count(test) > 0)
    };
    let reads = any(|it| &it.reads, Kinds::is_plainly_inside);
    let writes = any(|it| &it.writes, Kinds::is_plainly_inside);
    for (action, is_allowed) in [("file.read", reads), ("file.write", writes)] {
        if is_allowed {
            draft.steps.line(format_args!("allow {action} where args.path under \".\""));
            draft.expect(Verdict::Allow, action, "args.path = \"/app/notes.txt\"");
        }
        draft.expect(Verdict::Ask, action, "args.path = \"/other/notes.txt\"");
        draft.expect(Verdict::Deny, action, "args.path = \"/app/.env\"");
        draft.bans.entry("args.path".to_owned()).or_default().push(action.to_owned());
    }
    if writes {
        draft.writers.entry("args.path".to_owned()).or_default().push("file.write".to_owned());
    }
    if any(|it| &it.fetches, |_| true) {
        offer_hosts(&mut draft.steps, "web.fetch", "args.url");
    }
    Ok(())
}

fn add_action(action: &ActionSummary, starter: &Policy, draft: &mut Draft) {
    let (name, steps) = (spell(action.action()), action.steps());
    draft.steps.comment(&name);
    draft.steps.evidence(action);
    for (verb, tally) in
        [("read", &steps.reads), ("wrote", &steps.writes), ("fetched", &steps.fetches)]
    {
        if tally.total() > 0 {
            draft.steps.comment(format_args!("{verb} {}", describe(tally)));
        }
    }
    let runs = steps.programs.iter().map(|(program, &runs)| (program.as_str(), runs));
    let (usual, others): (Vec<_>, Vec<_>) = runs.partition(|(it, _)| is_usual(it, starter));
    if !ACTIONS.contains(&action.action()) {
        add_programs(&name, &usual, draft);
        let unlisted = ("programs outside the table", steps.other_programs);
        if let Some(asked) = with_counts(others.iter().copied().chain([unlisted])) {
            draft.steps.paragraph(&format!("These ask, until you add them to an allow: {asked}"));
        }
        draft.steps.line(format_args!("default ask for {name}"));
    }
    draft.steps.line("");
    note_secrets(action, true, draft);

    // A call with a secret is unusual, and is denied. Lines are not kept, so the rest is a bound.
    let (calls, denied) = (decided(action), action.findings().secrets);
    let unusual = calls.saturating_sub(steps.calls).saturating_add(steps.unusual_calls);
    let most = others.iter().map(|(_, runs)| *runs).fold(unusual, u64::saturating_add);
    draft.may_prompt(most.min(calls).saturating_sub(denied));
}

fn add_programs(action: &str, programs: &[(&str, u64)], draft: &mut Draft) {
    let Some(ran) = with_counts(programs.iter().copied()) else { return };
    draft.steps.paragraph(&format!("ran {ran}"));
    let patterns: Vec<_> = programs.iter().map(|(program, _)| quote(program)).collect();
    let lines: Vec<_> = patterns.chunks(6).map(|line| line.join(", ")).collect();
    draft
        .steps
        .line(format_args!("allow {action} where runs [\n    {},\n]", lines.join(",\n    ")));
    draft.expect(Verdict::Ask, action, "command = \"./unheard-of\"");
    draft.expect(Verdict::Deny, action, "command = \"cat .env\"");
}

/// To have been observed is not enough for `git push` or `python`.
fn is_usual(program: &str, starter: &Policy) -> bool {
    let steps = starter.steps(&Request::new("shell.run").cwd("/app").command(program));
    let own = steps.iter().find(|step| step.argument().is_none());
    own.is_some_and(|step| step.decision().verdict() == Verdict::Allow)
}

fn with_counts<'a>(programs: impl Iterator<Item = (&'a str, u64)>) -> Option<String> {
    let told = programs.filter(|(_, runs)| *runs > 0);
    let told: Vec<_> = told.map(|(name, runs)| format!("{name} ({})", number(runs))).collect();
    (!told.is_empty()).then(|| told.join(", "))
}
