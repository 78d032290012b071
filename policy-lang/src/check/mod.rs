//! From concrete syntax to the checked tree.

pub(crate) mod attribute;
mod condition;
mod constant;
mod declarations;
mod expect;
mod host;
mod limit;
mod literal;
mod names;
mod operand;
mod path;
mod regexes;
pub(crate) mod request;
mod statement;
mod template;

use std::collections::HashMap;

use smol_str::SmolStr;

use self::names::{Extent, Names};
use self::regexes::Regexes;
use crate::bounds::{self, MAX_POLICY_BYTES};
use crate::problem::Problem;
use crate::syntax::{self, Chunk};
use crate::tree::{Check, Document, Operator, Spanned, Statement, StatementKind};
use crate::{Diagnostic, Source};

/// Parses and checks one file. The errors come in the order of the file, and are never none.
pub fn parse(file: &str, text: &str) -> Result<Document, Vec<Diagnostic>> {
    if text.len() > MAX_POLICY_BYTES {
        return Err(diagnostics(vec![bounds::file_too_large()], &Source::new(file, "")));
    }
    let source = Source::new(file, text);
    document(&source).map_err(|problems| diagnostics(problems, &source))
}

/// What one statement needs to know of the others.
struct Checker<'a> {
    source: &'a Source,
    names: Names<'a>,
    /// Each `let`'s value, by its address, as each operator takes it. `None` once an item was
    /// reported as unfit.
    named_checks: HashMap<(usize, Operator), Option<Check>>,
    /// That of the named condition being read.
    extent: Extent,
    regexes: Regexes,
    strings_with_sigils: Vec<Spanned<SmolStr>>,
    command_patterns: Vec<Spanned<SmolStr>>,
    plain_default_line: Option<u32>,
}

fn document(source: &Source) -> Result<Document, Vec<Problem>> {
    let chunks = syntax::split(source.text()).map_err(|problem| vec![problem])?;
    let mut problems: Vec<Problem> = syntax::forbidden_characters(source).collect();
    let mut statements = Vec::with_capacity(chunks.len());
    // A `let` may stand anywhere, so each is read before the statements that use it.
    let (mut lets, others): (Vec<Chunk<'_>>, Vec<_>) =
        chunks.into_iter().partition(declarations::is_let);
    let mut checker = Checker {
        source,
        names: Names::declare(&lets),
        named_checks: HashMap::new(),
        extent: Extent::default(),
        regexes: Regexes::default(),
        strings_with_sigils: Vec::new(),
        command_patterns: Vec::new(),
        plain_default_line: None,
    };
    let mut check = |checker: &mut Checker<'_>, chunk: &mut Chunk<'_>| {
        let span = chunk.span();
        match syntax::parse_statement(chunk).map(|node| checker.statement(&node)) {
            Ok(Ok(kind)) => {
                statements.push(Statement { span, line: source.line(span.start), kind });
            }
            Ok(Err(problem)) => problems.push(problem),
            Err(found) => problems.extend(found),
        }
    };
    for place in checker.names.declarations.order.clone() {
        lets.get_mut(place).into_iter().for_each(|chunk| check(&mut checker, chunk));
    }
    checker.names.is_defining = false;
    others.into_iter().for_each(|mut chunk| check(&mut checker, &mut chunk));
    if !problems.is_empty() {
        return Err(problems);
    }
    let is_used = checker.names.usage();
    for statement in &mut statements {
        if let StatementKind::Let(definition) = &mut statement.kind {
            definition.is_used = is_used(&definition.name.value);
        }
    }
    statements.sort_by_key(|statement| statement.span.start);
    let Checker { strings_with_sigils, command_patterns, .. } = checker;
    Ok(Document { source: source.clone(), statements, strings_with_sigils, command_patterns })
}

pub(crate) fn diagnostics(problems: Vec<Problem>, source: &Source) -> Vec<Diagnostic> {
    let mut diagnostics: Vec<_> =
        problems.into_iter().filter_map(|problem| problem.into_diagnostic(source)).collect();
    diagnostics.sort_by_key(|diagnostic| diagnostic.span().start);
    // A bad item of a `let` is found again in each list that names it.
    diagnostics.dedup_by(|it, other| (it.span(), it.message()) == (other.span(), other.message()));
    diagnostics
}
