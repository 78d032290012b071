//! Lists, pipes, branches, loops and functions.

use brush_parser::ast::{self, BinaryPredicate, CompoundCommand, ExtendedTestExpr, UnaryPredicate};

use super::places::{Outcome, Places};
use super::{Input, NO_COMMAND, Walker};
use crate::syntax::Script;
use crate::table::{self, Role, Style};
use crate::word::{Word, is_name};
use crate::{Unknown, glob};

impl Walker<'_> {
    pub(super) fn script(&mut self, script: &Script) -> Outcome {
        self.items(script, script.program.complete_commands.iter().flat_map(|list| &list.0))
    }

    fn list(&mut self, script: &Script, list: &ast::CompoundList) -> Outcome {
        self.items(script, list.0.iter())
    }

    fn items<'a>(
        &mut self,
        script: &Script,
        items: impl Iterator<Item = &'a ast::CompoundListItem>,
    ) -> Outcome {
        let mut outcome = None;
        for ast::CompoundListItem(chain, separator) in items {
            self.go(outcome.map_or_else(|| self.places.clone(), Outcome::either));
            outcome = Some(match separator {
                ast::SeparatorOperator::Sequence => self.chain(script, chain),
                ast::SeparatorOperator::Async => self.subshell(|it| it.chain(script, chain)),
            });
            if !self.spend(0) {
                break;
            }
        }
        outcome.unwrap_or_else(|| self.stay())
    }

    /// What it does to the directory does not last.
    pub(super) fn subshell<T>(&mut self, walk: impl FnOnce(&mut Self) -> T) -> Outcome {
        let (outcome, visited) = (self.stay(), std::mem::take(&mut self.visited));
        let was_deferred = std::mem::take(&mut self.is_deferred);
        walk(self);
        (self.places, self.visited, self.is_deferred) =
            (outcome.success.clone(), visited, was_deferred);
        outcome
    }

    /// For code that may run at any later time.
    pub(super) fn deferred(&mut self, walk: impl FnOnce(&mut Self)) -> Outcome {
        self.facts.defers = true;
        let (bound, input) = (std::mem::take(&mut self.bound), std::mem::take(&mut self.input));
        let outcome = self.subshell(|it| {
            it.is_deferred = true;
            it.go(it.facts.places.clone());
            walk(it);
        });
        (self.bound, self.input) = (bound, input);
        outcome
    }

    fn chain(&mut self, script: &Script, chain: &ast::AndOrList) -> Outcome {
        let mut outcome = self.pipeline(script, &chain.first);
        for link in &chain.additional {
            let (from, pipeline) = match link {
                ast::AndOr::And(next) => (&mut outcome.success, next),
                ast::AndOr::Or(next) => (&mut outcome.failure, next),
            };
            self.go(std::mem::take(from));
            let next = self.pipeline(script, pipeline);
            outcome.success.add(&next.success);
            outcome.failure.add(&next.failure);
        }
        outcome
    }

    fn pipeline(&mut self, script: &Script, pipeline: &ast::Pipeline) -> Outcome {
        let Some((last, earlier)) = pipeline.seq.split_last() else { return self.stay() };
        let input = (!earlier.is_empty()).then(|| self.input.clone());
        for command in earlier {
            self.subshell(|it| it.command(script, command));
            let output = std::mem::take(&mut self.output);
            self.input =
                if matches!(command, ast::Command::Simple(_)) { output } else { Input::Unknown };
        }
        let before = input.as_ref().map(|_| self.places.clone());
        let mut outcome = self.command(script, last);
        if let (Some(input), Some(before)) = (input, before) {
            // Shells differ on whether the last command runs in a subshell.
            self.input = input;
            outcome.success.add(&before);
            outcome.failure = outcome.clone().either();
            outcome.failure.add(&before);
        }
        if pipeline.bang {
            std::mem::swap(&mut outcome.success, &mut outcome.failure);
        }
        outcome
    }

    fn command(&mut self, script: &Script, command: &ast::Command) -> Outcome {
        if !self.spend(0) {
            return self.stay();
        }
        match command {
            ast::Command::Simple(simple) => self.simple(script, simple),
            ast::Command::Compound(compound, redirects) => {
                self.compound(script, compound, redirects)
            }
            ast::Command::Function(function) => self.function(script, function),
            ast::Command::ExtendedTest(test, redirects) => {
                redirects
                    .iter()
                    .flat_map(|it| &it.0)
                    .for_each(|it| drop(self.redirect(script, it)));
                self.test(script, &test.expr);
                self.stay()
            }
        }
    }

    fn function(&mut self, script: &Script, function: &ast::FunctionDefinition) -> Outcome {
        let name = &function.fname.value;
        let steers =
            [Style::Cd, Style::Pushd, Style::Popd, Style::Exit, Style::Find, Style::Builtin];
        let is_followed =
            table::entry(name).is_some_and(|entry| steers.iter().any(|&it| entry.is(it)));
        if is_followed || !glob::is_literal(name) {
            self.unknown(Unknown::line(
                "a function takes the name of a command that gavel follows",
            ));
        }
        self.deferred(|it| drop(it.compound(script, &function.body.0, &function.body.1)))
    }

    /// Among several commands, any may take a part of the input. Gives what it was.
    pub(super) fn share_input(&mut self) -> Input {
        let shared =
            if matches!(self.input, Input::Script) { Input::Script } else { Input::Unknown };
        std::mem::replace(&mut self.input, shared)
    }

    fn compound(
        &mut self,
        script: &Script,
        compound: &CompoundCommand,
        redirects: &Option<ast::RedirectList>,
    ) -> Outcome {
        let input = self.share_input();
        for redirect in redirects.iter().flat_map(|it| &it.0) {
            if self.redirect(script, redirect).is_some() {
                self.input = Input::Unknown;
            }
        }
        let before = self.stay();
        let mut outcome =
            self.deeper(|it| it.body(script, compound)).unwrap_or_else(|| before.clone());
        if redirects.is_some() {
            outcome.failure.add(&before.failure);
        }
        self.input = input;
        outcome
    }

    fn body(&mut self, script: &Script, compound: &CompoundCommand) -> Outcome {
        match compound {
            CompoundCommand::BraceGroup(group) => self.list(script, &group.list),
            CompoundCommand::Subshell(group) => self.subshell(|it| it.list(script, &group.list)),
            CompoundCommand::IfClause(branches) => self.branches(script, branches),
            CompoundCommand::CaseClause(case) => self.case(script, case),
            CompoundCommand::ForClause(each) => self.for_each(script, each),
            CompoundCommand::WhileClause(round) | CompoundCommand::UntilClause(round) => self
                .repeat(|it| {
                    let places = it.list(script, &round.0).either();
                    it.go(places);
                    it.list(script, &round.1.list);
                }),
            CompoundCommand::Arithmetic(command) => {
                self.arithmetic_command(script, &command.expr.value);
                self.stay()
            }
            CompoundCommand::ArithmeticForClause(round) => {
                let header = round.initializer.as_ref().map_or("", |it| &it.value);
                let counter = self.counter(script, header);
                self.with_bound(counter, Word::new(glob::NUMBER), |it| {
                    it.arithmetic_command(script, header);
                    it.repeat(|it| drop(it.list(script, &round.body.list)))
                })
            }
            CompoundCommand::Coprocess(_) => {
                self.unknown(Unknown::unsupported("coproc"));
                self.stay()
            }
        }
    }

    fn branches(&mut self, script: &Script, branches: &ast::IfClauseCommand) -> Outcome {
        let others = branches.elses.iter().flatten().map(|it| (it.condition.as_ref(), &it.body));
        let (mut rest, mut after) = (self.places.clone(), Places::default());
        for (condition, body) in
            [(Some(&branches.condition), &branches.then)].into_iter().chain(others)
        {
            self.go(std::mem::take(&mut rest));
            if let Some(condition) = condition {
                let outcome = self.list(script, condition);
                rest = outcome.failure;
                self.go(outcome.success);
            }
            after.add(&self.list(script, body).either());
        }
        after.add(&rest);
        Outcome { success: after.clone(), failure: after }
    }

    fn case(&mut self, script: &Script, case: &ast::CaseClauseCommand) -> Outcome {
        self.value(script, &case.value.value);
        let (mut start, mut after) = (self.places.clone(), self.places.clone());
        for item in &case.cases {
            self.go(start.clone());
            item.patterns.iter().for_each(|pattern| drop(self.value(script, &pattern.value)));
            item.cmd.iter().for_each(|list| after.add(&self.list(script, list).either()));
            if !matches!(item.post_action, ast::CaseItemPostAction::ExitCase) {
                start.add(&after);
            }
        }
        Outcome { success: after.clone(), failure: after }
    }

    fn for_each(&mut self, script: &Script, each: &ast::ForClauseCommand) -> Outcome {
        let name = &each.variable_name;
        let mut values = Vec::new();
        each.values.iter().flatten().for_each(|word| self.words(script, &word.value, &mut values));
        if values.is_empty() {
            values.push(Word::unknown(&format!("${name}"), false));
        }
        if !is_name(name) {
            self.unknown(Unknown::unsupported("for"));
        }
        self.rounds(|it| {
            for value in &values {
                let value = if value.is_known() {
                    value.clone()
                } else {
                    Word::unknown(&format!("${name}"), true)
                };
                let round = |it: &mut Self| drop(it.list(script, &each.body.list));
                let repeats = value.many;
                it.with_bound(Some(name.clone()), value, |it| match repeats {
                    true => drop(it.repeat(round)),
                    false => round(it),
                });
                it.go(it.visited.clone());
            }
        })
    }

    /// A loop may be left from anywhere in it, so it ends in any place that it has been in.
    fn rounds(&mut self, walk: impl FnOnce(&mut Self)) -> Outcome {
        let outer = std::mem::replace(&mut self.visited, self.places.clone());
        walk(self);
        self.places = std::mem::replace(&mut self.visited, outer);
        self.visited.add(&self.places);
        self.stay()
    }

    /// For a body that runs any number of times.
    fn repeat(&mut self, walk: impl Fn(&mut Self)) -> Outcome {
        self.rounds(|it| {
            for round in 0..3 {
                if round == 2 {
                    it.visited.add(&Places::at(None));
                }
                let start = it.visited.clone();
                it.go(start.clone());
                walk(it);
                if it.visited == start {
                    break;
                }
            }
        })
    }

    /// What stands in `[[ … ]]`.
    fn test(&mut self, script: &Script, test: &ExtendedTestExpr) {
        use BinaryPredicate as Binary;
        use UnaryPredicate as Unary;
        let (role, words) = match test {
            ExtendedTestExpr::And(left, right) | ExtendedTestExpr::Or(left, right) => {
                return [left, right].iter().for_each(|part| self.test(script, part));
            }
            ExtendedTestExpr::Not(inner) | ExtendedTestExpr::Parenthesized(inner) => {
                return self.test(script, inner);
            }
            ExtendedTestExpr::UnaryTest(predicate, word) => {
                let role = match predicate {
                    Unary::StringHasZeroLength | Unary::StringHasNonZeroLength => Role::Data,
                    Unary::FdIsOpenTerminal | Unary::ShellOptionEnabled => Role::Data,
                    Unary::ShellVariableIsSetAndAssigned | Unary::ShellVariableIsSetAndNameRef => {
                        Role::Variable
                    }
                    _ => Role::Read,
                };
                (role, vec![word])
            }
            ExtendedTestExpr::BinaryTest(predicate, left, right) => {
                let role = match predicate {
                    Binary::FilesReferToSameDeviceAndInodeNumbers
                    | Binary::LeftFileIsNewerOrExistsWhenRightDoesNot
                    | Binary::LeftFileIsOlderOrDoesNotExistWhenRightDoes => Role::Read,
                    Binary::ArithmeticEqualTo
                    | Binary::ArithmeticNotEqualTo
                    | Binary::ArithmeticLessThan
                    | Binary::ArithmeticLessThanOrEqualTo
                    | Binary::ArithmeticGreaterThan
                    | Binary::ArithmeticGreaterThanOrEqualTo => Role::Arithmetic,
                    _ => Role::Data,
                };
                (role, vec![left, right])
            }
        };
        for word in words {
            let word = self.value(script, &word.value);
            match role {
                Role::Variable => drop(self.plain_name(&word)),
                _ => self.apply(role, &word, &NO_COMMAND),
            }
        }
    }
}
