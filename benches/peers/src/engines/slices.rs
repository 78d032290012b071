//! Rules sliced by action in the host, so that an engine sees only those that can apply.

use std::cmp::Reverse;

use foldhash::HashMap;

use super::verdict;
use crate::Fallible;
use crate::workloads::rule::{Action, Rule};

pub(super) struct Slices<T> {
    exact: HashMap<String, T>,
    /// For actions that only a wildcard covers. The workloads' wildcards stand for the last part.
    by_prefix: HashMap<String, T>,
}

impl<T> Slices<T> {
    /// Calls `compile` with each action's rules, wildcards merged in and the strictest first.
    pub(super) fn new<'r>(
        rules: &'r [Rule],
        compile: impl Fn(&[&'r Rule]) -> Fallible<T>,
    ) -> Fallible<Self> {
        let mut exact = HashMap::<&str, Vec<&Rule>>::default();
        let mut by_prefix = exact.clone();
        for rule in rules {
            match &rule.action {
                Action::Exact(action) => exact.entry(action).or_default().push(rule),
                Action::Prefix(prefix) => by_prefix.entry(prefix).or_default().push(rule),
            }
        }
        for (action, slice) in &mut exact {
            slice.extend(prefix(action).and_then(|key| by_prefix.get(key)).into_iter().flatten());
        }
        let compile_all = |slices: HashMap<&str, Vec<&'r Rule>>| -> Fallible<HashMap<String, T>> {
            let compiled = slices.into_iter().map(|(key, mut slice)| {
                slice.sort_by_key(|rule| Reverse(verdict(rule.effect)));
                // Nothing after a rule without a condition can change the verdict.
                if let Some(last) = slice.iter().position(|rule| rule.tests.is_empty()) {
                    slice.truncate(last + 1);
                }
                Ok((key.to_owned(), compile(&slice)?))
            });
            compiled.collect()
        };
        Ok(Self { exact: compile_all(exact)?, by_prefix: compile_all(by_prefix)? })
    }

    pub(super) fn get(&self, action: &str) -> Option<&T> {
        self.exact.get(action).or_else(|| self.by_prefix.get(prefix(action)?))
    }
}

fn prefix(action: &str) -> Option<&str> {
    action.get(..=action.bytes().rposition(|byte| byte == b'.')?)
}
