//! Compiles the patterns for `matches`, within one budget for the whole file.
//!
//! Ten characters can compile to megabytes, so the size of a file does not bound this work. The
//! budget is in bytes; work that keeps no memory is charged as the bytes that take as long to build.

use std::collections::HashMap;
use std::convert::Infallible;
use std::fmt::Display;

use regex_automata::meta;
use regex_automata::nfa::thompson::WhichCaptures;
use regex_syntax::ast::{self, Ast, ClassSetItem, Flag};
use regex_syntax::hir::translate::Translator;
use smol_str::SmolStr;

use crate::bounds::{self, MAX_REGEX_BYTES};
use crate::problem::{Checked, Problem};
use crate::text::excerpt;
use crate::tree::{Regex, Span};

/// The syntax trees' share of one byte of text.
const BYTES_PER_CHARACTER: usize = 128;
/// What an engine holds beyond the memory that it reports.
const BYTES_PER_ENGINE: usize = 2 << 10;
/// The ranges of a class such as `\w`.
const BYTES_PER_CLASS: usize = 8 << 10;
const CODE_POINTS: usize = char::MAX as usize;

#[derive(Clone)]
enum Fault {
    Syntax(String),
    TooBig(usize),
    OverBudget,
}

/// Each distinct expression is compiled once, whether or not that succeeds.
#[derive(Default)]
pub(super) struct Regexes {
    known: HashMap<SmolStr, Result<Regex, Fault>>,
    budget: Budget,
}

impl Regexes {
    pub(super) fn compile(&mut self, text: &SmolStr, span: Span) -> Checked<Regex> {
        let refuse =
            |message: String, help| Err(Problem::new("bad-regex", span, message).help(help));
        if text.contains('\u{8}') {
            return refuse(
                "this regular expression holds a backspace, which is what `\\b` means in double quotes".to_owned(),
                "use single quotes, as in '\\bword\\b'",
            );
        }
        if self.budget.is_overdrawn() {
            return Err(Problem::ALREADY_REPORTED);
        }
        match self.known.entry(text.clone()).or_insert_with(|| build(text, &mut self.budget)) {
            Ok(regex) => Ok(regex.clone()),
            Err(Fault::OverBudget) => Err(bounds::regexes_too_large(span)),
            Err(Fault::TooBig(limit)) => refuse(
                format!(
                    "this regular expression compiles to more than the limit of {} MiB",
                    *limit >> 20
                ),
                "use smaller repeat counts, or ASCII classes such as `[a-z0-9]` in place of `\\w`",
            ),
            Err(Fault::Syntax(cause)) => refuse(
                format!("`{}` is not a regular expression: {cause}", excerpt(text)),
                "put a backslash before a sign that stands for itself, or use `like` for a pattern with `*`",
            ),
        }
    }
}

#[derive(Default)]
struct Budget {
    spent: usize,
}

impl Budget {
    fn is_overdrawn(&self) -> bool {
        self.spent > MAX_REGEX_BYTES
    }

    fn spend(&mut self, bytes: usize) -> Result<(), Fault> {
        self.spent = self.spent.saturating_add(bytes);
        if self.is_overdrawn() { Err(Fault::OverBudget) } else { Ok(()) }
    }
}

/// The engine's size limit guards only the last step, so the others are paid for in advance.
fn build(text: &SmolStr, budget: &mut Budget) -> Result<Regex, Fault> {
    let syntax = |cause: &dyn Display| Fault::Syntax(cause.to_string());
    budget.spend(text.len().saturating_mul(BYTES_PER_CHARACTER))?;
    let written = ast::parse::Parser::new().parse(text).map_err(|error| syntax(error.kind()))?;
    let Ok(classes) = ast::visit(&written, ClassCost::default());
    budget.spend(classes)?;
    let meaning =
        Translator::new().translate(text, &written).map_err(|error| syntax(error.kind()))?;
    // Groups are never read, and a search that tracked them would need states × groups of memory.
    let config = meta::Config::new().which_captures(WhichCaptures::Implicit);
    match meta::Builder::new().configure(config).build_from_hir(&meaning) {
        Ok(engine) => {
            budget.spend(BYTES_PER_ENGINE + engine.memory_usage())?;
            Ok(Regex::new(text.clone(), engine))
        }
        Err(error) => {
            budget.spend(error.size_limit().unwrap_or(0))?;
            Err(error.size_limit().map_or_else(|| syntax(&error), Fault::TooBig))
        }
    }
}

/// Estimates, from above, the work of expanding an expression's character classes.
#[derive(Default)]
struct ClassCost {
    bytes: usize,
    /// Whether `(?i)` has been seen; where it ends is not tracked.
    folds_case: bool,
    open_brackets: usize,
    ranges_in_class: usize,
}

impl ClassCost {
    /// Folding visits every code point, once for each pair of brackets around it.
    fn add(&mut self, bytes: usize, code_points: usize) {
        let folding = if self.folds_case { code_points / 2 * self.open_brackets.max(1) } else { 0 };
        self.bytes = self.bytes.saturating_add(bytes + folding);
    }
}

impl ast::Visitor for ClassCost {
    type Output = usize;
    type Err = Infallible;

    fn finish(self) -> Result<usize, Infallible> {
        Ok(self.bytes)
    }

    fn visit_pre(&mut self, node: &Ast) -> Result<(), Infallible> {
        let folds = |flags: &ast::Flags| flags.flag_state(Flag::CaseInsensitive) == Some(true);
        (self.open_brackets, self.ranges_in_class) = (0, 0);
        match node {
            Ast::Flags(set) => self.folds_case |= folds(&set.flags),
            Ast::Group(group) => self.folds_case |= group.flags().is_some_and(folds),
            Ast::ClassPerl(_) => self.add(BYTES_PER_CLASS, 0),
            Ast::ClassUnicode(_) => self.add(BYTES_PER_CLASS, CODE_POINTS),
            Ast::ClassBracketed(_) => self.open_brackets = 1,
            _ => {}
        }
        Ok(())
    }

    fn visit_class_set_item_pre(&mut self, item: &ClassSetItem) -> Result<(), Infallible> {
        let if_negated = |negated| if negated { CODE_POINTS } else { 0 };
        let (bytes, code_points) = match item {
            ClassSetItem::Range(range) => {
                (0, (range.end.c as usize).saturating_sub(range.start.c as usize))
            }
            ClassSetItem::Ascii(class) => (0, if_negated(class.negated)),
            ClassSetItem::Perl(class) => (BYTES_PER_CLASS, if_negated(class.negated)),
            ClassSetItem::Unicode(_) => (BYTES_PER_CLASS, CODE_POINTS),
            ClassSetItem::Bracketed(class) => {
                self.open_brackets += 1;
                (0, if_negated(class.negated))
            }
            _ => (0, 0),
        };
        // Each item sorts the ranges before it again.
        self.ranges_in_class += 1 + bytes / size_of::<(char, char)>();
        self.add(bytes + self.ranges_in_class, code_points);
        Ok(())
    }

    fn visit_class_set_item_post(&mut self, item: &ClassSetItem) -> Result<(), Infallible> {
        if let ClassSetItem::Bracketed(_) = item {
            self.open_brackets -= 1;
        }
        Ok(())
    }
}
