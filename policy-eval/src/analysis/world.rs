//! The calls that a question is asked of: those of each catalogued tool, and all others.

use super::budget::Budget;
use super::goal::Goal;
use super::solver::{Answer, solve};
use crate::Rule;
use crate::catalog::{Catalogs, Tool};
use crate::matching::Glob;

pub(super) struct World<'c> {
    catalogs: &'c Catalogs,
    territory: Vec<String>,
    pub(super) budget: Budget,
}

#[derive(Clone, Copy)]
pub(super) enum Domain<'c> {
    Tool(&'c Tool),
    /// Any call of this action.
    Action(&'c str),
    /// Any call of an action that the catalogs do not speak for.
    Elsewhere,
}

impl<'c> World<'c> {
    pub(super) fn new(catalogs: &'c Catalogs, rules: usize) -> Self {
        Self { catalogs, territory: catalogs.territory(), budget: Budget::new(rules) }
    }

    pub(super) fn has_tool(&self, action: &str) -> bool {
        self.catalogs.tools().iter().any(|tool| tool.action == action)
    }

    /// Where an action that matches one of the patterns may be. The second list holds the
    /// resources and prompts that a pattern covers along with tools. Such a pattern is taken to
    /// be about the tools' arguments and not a prompt's, unless its rule tests `resource`.
    pub(super) fn domains(&self, rule: &Rule, patterns: &[&str]) -> [Vec<Domain<'c>>; 2] {
        let globs: Vec<_> = patterns.iter().map(|pattern| Glob::new(pattern)).collect();
        let is_covered = |tool: &&Tool| {
            !tool.action.contains('*') && globs.iter().any(|glob| glob.matches(&tool.action))
        };
        let mut first: Vec<_> =
            self.catalogs.tools().iter().filter(is_covered).map(Domain::Tool).collect();
        let methods = self.catalogs.methods().filter(is_covered);
        let mut second = Vec::new();
        if first.is_empty() {
            // A prompt takes arguments that no catalog lists.
            first.extend(methods.map(|method| Domain::Action(&method.action)));
        } else {
            let is_open = rule.tests_resource();
            second.extend(
                methods
                    .map(|it| if is_open { Domain::Action(&it.action) } else { Domain::Tool(it) }),
            );
        }
        if !patterns.iter().all(|pattern| self.catalogs.describes(pattern)) {
            first.push(Domain::Elsewhere);
        }
        [first, second]
    }

    pub(super) fn solve<'a>(&'a self, domain: Domain<'a>, mut goals: Vec<Goal<'a>>) -> Answer<'a> {
        let mut tool = None;
        match domain {
            Domain::Tool(own) => tool = Some(own),
            Domain::Action(pattern) => goals.insert(0, Goal::Action { pattern, matches: true }),
            Domain::Elsewhere => {
                goals.push(Goal::actions(self.territory.iter().map(|it| &**it), false))
            }
        }
        solve(&Goal::All(goals), tool, &self.budget)
    }

    /// A call in any of the domains that meets the goals.
    pub(super) fn solve_any<'a>(
        &'a self,
        domains: &[Domain<'a>],
        goals: &[Goal<'a>],
    ) -> Answer<'a> {
        let mut answer = Answer::No(Vec::new());
        for &domain in domains {
            match self.solve(domain, goals.to_vec()) {
                found @ Answer::Yes(_) => return found,
                Answer::Undecided => answer = Answer::Undecided,
                Answer::No(_) => {}
            }
        }
        answer
    }
}
