//! From text to the concrete syntax of each statement.

mod characters;
mod hints;
mod node;
mod split;
mod tokens;
mod unexpected;

pub(crate) use characters::forbidden_characters;
pub(crate) use node::{Children, Node};
pub(crate) use policy_grammar::Rule as Syntax;
pub(crate) use split::{Chunk, KEYWORDS, is_keyword, split};
pub(crate) use tokens::{code_tokens, tokens};

use crate::problem::Problem;

/// Parses one statement. On failure, misspelt statements that were read as its tail are reported too.
pub(crate) fn parse_statement<'a>(chunk: &mut Chunk<'a>) -> Result<Node<'a>, Vec<Problem>> {
    if let Some(problem) = chunk.problem.take() {
        return Err(vec![problem]);
    }
    Node::parse(Syntax::statement, chunk.text, chunk.start)
        .map_err(|stop| unexpected::explain(chunk, &stop))
}

/// Parses a value that stands alone.
pub(crate) fn parse_value(text: &str) -> Option<Node<'_>> {
    // Splitting bounds the nesting.
    split(text).ok().filter(|chunks| matches!(&**chunks, [only] if only.problem.is_none()))?;
    Node::parse(Syntax::lone_value, text, 0).ok()
}
