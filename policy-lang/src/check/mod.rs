//! From concrete syntax to the checked tree.

pub(crate) mod attribute;
mod condition;
mod host;
mod limit;
mod literal;
mod names;
mod operand;
mod path;
mod regexes;
pub(crate) mod request;
mod statement;

use self::names::Names;
use self::regexes::Regexes;
use crate::bounds::{self, MAX_POLICY_BYTES};
use crate::problem::Problem;
use crate::syntax::{self, Chunk};
use crate::tree::{Document, Statement};
use crate::{Diagnostic, Source};

/// Parses and checks one file. The errors come in the order of the file, and are never none.
pub fn parse(file: &str, text: &str) -> Result<Document, Vec<Diagnostic>> {
    if text.len() > MAX_POLICY_BYTES {
        return Err(diagnostics(vec![bounds::file_too_large()], &Source::new(file, "")));
    }
    let source = Source::new(file, text);
    match statements(&source) {
        Ok(statements) => Ok(Document { source, statements }),
        Err(problems) => Err(diagnostics(problems, &source)),
    }
}

/// What one statement needs to know of the others.
struct Checker<'a> {
    source: &'a Source,
    names: Names<'a>,
    regexes: Regexes,
    plain_default_line: Option<u32>,
}

fn statements(source: &Source) -> Result<Vec<Statement>, Vec<Problem>> {
    let chunks = syntax::split(source.text()).map_err(|problem| vec![problem])?;
    let mut problems: Vec<Problem> = syntax::forbidden_characters(source).collect();
    let mut statements = Vec::with_capacity(chunks.len());
    // A `let` may stand anywhere, so all are read before the statements that use them.
    let (lets, others): (Vec<Chunk<'_>>, Vec<_>) = chunks.into_iter().partition(names::is_let);
    let names = Names::declare(&lets);
    let mut checker =
        Checker { source, names, regexes: Regexes::default(), plain_default_line: None };
    for mut chunk in lets.into_iter().chain(others) {
        let span = chunk.span();
        match syntax::parse_statement(&mut chunk).map(|node| checker.statement(&node)) {
            Ok(Ok(kind)) => {
                statements.push(Statement { span, line: source.line(span.start), kind })
            }
            Ok(Err(problem)) => problems.push(problem),
            Err(found) => problems.extend(found),
        }
    }
    if !problems.is_empty() {
        return Err(problems);
    }
    statements.sort_by_key(|statement| statement.span.start);
    Ok(statements)
}

pub(crate) fn diagnostics(problems: Vec<Problem>, source: &Source) -> Vec<Diagnostic> {
    let mut diagnostics: Vec<_> =
        problems.into_iter().filter_map(|problem| problem.into_diagnostic(source)).collect();
    diagnostics.sort_by_key(|diagnostic| diagnostic.span().start);
    diagnostics
}
