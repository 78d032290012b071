//! Templates.

use policy_lang::tree::{Attribute, Check, Condition, PathPattern, Piece, StatementKind, Template};
use serde_json::Value;

use super::lookup;
use super::wildcard::STAR;

fn value(placeholder: &Attribute, request: &Value) -> Option<String> {
    match lookup::operand(placeholder, request)? {
        Value::String(text) if !text.is_empty() => Some(text.clone()),
        Value::Number(number) => {
            let whole = number.as_f64().filter(|it| it.fract() == 0.0).map(|it| it as i128);
            let fits = |it: &i128| (i64::MIN.into()..=u64::MAX.into()).contains(it);
            Some(number.as_i128().or(whole).filter(fits)?.to_string())
        }
        _ => None,
    }
}

fn text(template: &Template, value: impl Fn(&Attribute) -> Option<String>) -> Option<String> {
    let each = template.0.iter().map(|piece| match piece {
        Piece::Text(text) => Some(text.to_string()),
        Piece::Placeholder(it) => Some(value(it)?.replace('*', STAR)),
    });
    each.collect()
}

/// The filled text, cut at each of the author's own stars.
pub(super) fn fill(template: &Template, request: &Value) -> Option<Vec<String>> {
    let text = text(template, |it| value(it, request))?;
    Some(text.split('*').map(|piece| piece.replace(STAR, "*")).collect())
}

type Spelling = fn(&str) -> String;

/// The filled pattern, and how to spell a path so that it can be compared with it.
pub(super) fn path(template: &Template, request: &Value) -> Option<(PathPattern, Spelling)> {
    // What no pattern may hold is moved to private characters, in the path too.
    let hide: Spelling = |text| {
        let moved = |(at, sign): (u32, char)| (sign, char::from_u32(0xF800 + at).unwrap_or(sign));
        let signs = (0..).zip("?{}$".chars()).map(moved);
        signs.fold(text.replace('*', STAR), |text, (sign, to)| text.replace(sign, &to.to_string()))
    };
    let is_plain = |it: &String| {
        !matches!(it.as_str(), "." | "..")
            && !it.contains(['/', '\\'])
            && !it.contains(char::is_control)
    };
    let text = text(template, |it| value(it, request).filter(is_plain).map(|it| hide(&it)))?;
    let rule = format!("allow a where user under {}", policy_lang::quote(&text));
    let StatementKind::Rule(rule) = policy_lang::parse("", &rule).ok()?.statements.pop()?.kind
    else {
        return None;
    };
    let Condition::Test(test) = rule.selector.when? else { return None };
    let Check::Under(patterns) = test.check else { return None };
    Some((patterns.first()?.clone(), hide))
}
