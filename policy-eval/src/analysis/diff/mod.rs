//! Which calls two policies treat differently.
//!
//! A call can differ only through a statement that one policy has and the other lacks, so each
//! such statement is a question. The questions look for calls that one policy treats more
//! strictly than the other, and are asked both ways round.

mod channels;
mod guesses;
mod identity;
mod limits;
mod verdicts;

use foldhash::HashSet;
use policy_lang::Verdict;
use serde::ser::{Serialize, SerializeMap, Serializer};
use serde_json::Value;

use self::identity::Line;
use super::goal::Goal;
use super::layer_index::LayerIndex;
use super::solver::Answer;
use super::world::{Domain, World};
use crate::catalog::Catalogs;
use crate::policy::decide_in;
use crate::{Call, Decision, Policy, Request, Rule};

/// The changes from one policy to another.
#[derive(Debug, Default, serde::Serialize)]
pub struct Diff<'p> {
    /// `None` if no widening was found, but one could not be ruled out.
    pub widens: Option<bool>,
    /// Those that widen come first.
    pub changes: Vec<Change<'p>>,
    /// The changed statements whose effect is not fully known.
    pub undecided: Vec<&'p Rule>,
}

/// One way in which calls are treated differently, with an example.
#[derive(Debug)]
pub struct Change<'p> {
    /// What differs.
    pub kind: ChangeKind<'p>,
    /// Whether the new policy is the more lenient.
    pub widens: bool,
    /// The action pattern of the changed statement, or the catalogued tool that it covers.
    pub actions: &'p str,
    /// A call that the real evaluator has confirmed.
    pub request: Value,
    /// What the old policy makes of it.
    pub old: Decision<'p>,
    /// What the new policy makes of it.
    pub new: Decision<'p>,
}

/// What a [`Change`] is of.
#[derive(Debug, Clone, Copy)]
pub enum ChangeKind<'p> {
    /// The verdict.
    Verdict,
    /// This channel must approve under the stricter policy alone.
    Channel(&'p str),
    /// The more lenient policy has no limit as tight as this one.
    Limit(&'p Rule),
}

/// Compares two policies of one layer each. With any other number, it is undecided.
pub fn diff<'p>(old: &'p Policy, new: &'p Policy) -> Diff<'p> {
    diff_with(old, new, &crate::catalog::NONE)
}

/// The same, but a catalogued server is taken to get only the calls that its tools take.
pub fn diff_with<'p>(old: &'p Policy, new: &'p Policy, catalogs: &'p Catalogs) -> Diff<'p> {
    let ([old_layer], [new_layer]) = (&*old.layers, &*new.layers) else { return Diff::default() };
    let [only_old, only_new] = identity::unshared(old_layer, new_layer);
    let old = Side { policy: old, index: LayerIndex::new(old_layer), own: only_old };
    let new = Side { policy: new, index: LayerIndex::new(new_layer), own: only_new };

    let mut diff = Diff::default();
    for (strict, lenient, widens) in [(&old, &new, true), (&new, &old, false)] {
        let world = &World::new(catalogs, old_layer.rules.len().max(new_layer.rules.len()));
        let seen = HashSet::default();
        let mut search = Search { strict, lenient, widens, world, seen, diff: &mut diff };
        verdicts::find(&mut search);
        guesses::find(&mut search);
        channels::find(&mut search);
        limits::find(&mut search);
        if widens {
            let found = !diff.changes.is_empty();
            diff.widens = (found || diff.undecided.is_empty()).then_some(found);
        }
    }
    let mut listed = HashSet::default();
    diff.undecided.retain(|rule| listed.insert(std::ptr::from_ref(*rule)));
    diff
}

struct Side<'p> {
    policy: &'p Policy,
    index: LayerIndex<'p>,
    /// What the other side lacks.
    own: Vec<Line<'p>>,
}

/// Looks for calls that `strict` treats more strictly than `lenient`.
struct Search<'s, 'p> {
    strict: &'s Side<'p>,
    lenient: &'s Side<'p>,
    widens: bool,
    world: &'s World<'p>,
    /// Two statements may lead to one example.
    seen: HashSet<(String, Option<&'p str>, Option<usize>)>,
    diff: &'s mut Diff<'p>,
}

impl<'s, 'p> Search<'s, 'p> {
    fn ask(&self, rule: &'p Rule, goals: &[Goal<'s>]) -> Answer<'s> {
        self.world.solve_any(
            &self.world.domains(rule, &rule.patterns().collect::<Vec<_>>()).concat(),
            goals,
        )
    }

    /// Records an example for each tool. Resources and prompts are shown only if no tool is.
    fn look(&mut self, line: Line<'p>, kind: ChangeKind<'p>, mut goals: Vec<Goal<'s>>) {
        goals.insert(0, Goal::Action { pattern: line.pattern, matches: true });
        for domains in self.world.domains(line.rule, &[line.pattern]) {
            let mut is_found = false;
            for domain in domains {
                let answer = self.world.solve(domain, goals.clone());
                is_found |= matches!(answer, Answer::Yes(_));
                let pattern =
                    if let Domain::Tool(tool) = domain { &tool.action } else { line.pattern };
                self.record(Line { pattern, ..line }, kind, answer);
            }
            if is_found {
                return;
            }
        }
    }

    fn record(&mut self, line: Line<'p>, kind: ChangeKind<'p>, answer: Answer<'_>) {
        let mut request = match answer {
            Answer::Yes(request) => request,
            Answer::No(_) => return,
            Answer::Undecided => return self.diff.undecided.push(line.rule),
        };
        let (channel, limit) = match kind {
            ChangeKind::Verdict => (None, None),
            ChangeKind::Channel(channel) => (Some(channel), None),
            ChangeKind::Limit(limit) => (None, Some(limit.index())),
        };
        let Ok(call) = Request::from_value(&request) else { return };
        let sides = [self.strict, self.lenient];
        let [strict, lenient] = sides.map(|side| decide_in(&side.policy.layers, &call));
        // An example is one step. Its line may have others, such as `ls` reading its directory.
        let shows = |call: &Request<'_>| {
            sides.map(|side| side.policy.decide(call).verdict) == [strict.verdict, lenient.verdict]
        };
        let needs_cwd =
            !shows(&call) && request.get("cwd").is_none() && shows(&call.cwd("/project"));
        // One example of each change in a tool is enough.
        let is_tool = self.world.has_tool(call.action());
        let verdicts = || format!("{} {} {}", call.action(), strict.verdict(), lenient.verdict());
        if !self.seen.insert((
            if is_tool { verdicts() } else { request.to_string() },
            channel,
            limit,
        )) {
            return;
        }
        if needs_cwd && let Some(fields) = request.as_object_mut() {
            fields.insert("cwd".to_owned(), "/project".into());
        }
        let (old, new) = if self.widens { (strict, lenient) } else { (lenient, strict) };
        let (widens, actions) = (self.widens, line.pattern);
        self.diff.changes.push(Change { kind, widens, actions, request, old, new });
    }
}

/// Each pair of a verdict and a stricter one.
const TIGHTENINGS: [(Verdict, Verdict); 3] = [
    (Verdict::Allow, Verdict::Deny),
    (Verdict::Ask, Verdict::Deny),
    (Verdict::Allow, Verdict::Ask),
];

impl Serialize for Change<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut change = serializer.serialize_map(None)?;
        change.serialize_entry("old", self.old.verdict().as_str())?;
        change.serialize_entry("new", self.new.verdict().as_str())?;
        change.serialize_entry("request", &self.request)?;
        change.serialize_entry("widens", &self.widens)?;
        change.serialize_entry("actions", self.actions)?;
        change.serialize_entry("old_rule", &self.old.rule())?;
        change.serialize_entry("new_rule", &self.new.rule())?;
        let kind = match self.kind {
            ChangeKind::Verdict => "verdict",
            ChangeKind::Channel(name) => {
                change.serialize_entry("channel", name).map(|()| "channel")?
            }
            ChangeKind::Limit(rule) => change.serialize_entry("limit", rule).map(|()| "limit")?,
        };
        change.serialize_entry("kind", kind)?;
        change.end()
    }
}
