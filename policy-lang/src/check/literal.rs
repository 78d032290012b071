//! The value of a token.

use smol_str::SmolStr;

use crate::problem::{Checked, Problem};
use crate::syntax::{Node, Syntax};
use crate::text::{excerpt, is_forbidden};
use crate::tree::{Literal, Number};

/// A string, a number, a boolean or a bare word.
pub(super) fn scalar(node: &Node<'_>) -> Checked<Literal> {
    Ok(match node.syntax() {
        Syntax::number => Literal::Number(number(node)?),
        Syntax::boolean => Literal::Bool(node.text().eq_ignore_ascii_case("true")),
        _ => Literal::String(text(node)?),
    })
}

/// The text that a quoted or bare token stands for.
pub(super) fn text(node: &Node<'_>) -> Checked<SmolStr> {
    let written = node.text();
    if node.syntax() != Syntax::string {
        return Ok(written.into());
    }
    let inside = written.get(1..written.len() - 1).unwrap_or_default();
    if written.starts_with('\'') || !inside.contains('\\') {
        return Ok(inside.into());
    }
    // JSON has no raw control characters. A tab is fine here, and the others have their own error.
    let pieces =
        inside.split('\t').map(|piece| serde_json::from_str::<String>(&format!("\"{piece}\"")));
    match pieces.collect::<Result<Vec<_>, _>>() {
        Ok(pieces) => Ok(pieces.join("\t").into()),
        Err(_) if inside.contains(is_forbidden) => {
            Err(Problem::new("bad-escape", node.span(), "this string holds an invisible character")
                .help("write it as an escape, such as `\\u001B`"))
        }
        Err(_) => Err(Problem::new(
            "bad-escape",
            node.span(),
            "this string has a backslash that is not a JSON escape",
        )
        .help(format!(
            "double the backslash, or use single quotes, which take no escapes: '{}'",
            excerpt(inside)
        ))),
    }
}

pub(super) fn number(node: &Node<'_>) -> Checked<Number> {
    if let Ok(integer) = node.text().parse::<i64>() {
        return Ok(integer.into());
    }
    let digits = node.text().replace('_', "");
    let exact = digits
        .parse::<i64>()
        .map(Number::from)
        .or_else(|_| digits.parse::<u64>().map(Number::from));
    exact.ok().or_else(|| Number::from_f64(digits.parse().ok()?)).ok_or_else(|| {
        Problem::new(
            "bad-number",
            node.span(),
            format!("the number `{}` is too large", excerpt(node.text())),
        )
        .help("the largest is about 1.8e308; if this is text, put it in double quotes")
    })
}
