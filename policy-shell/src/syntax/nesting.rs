//! Bounds what the parser is asked to do. It may count too much, and never too little.

use brush_parser::Token;

use crate::word::is_digits;
use crate::{MAX_DEPTH, Unknown};

/// The most tokens that the parser may read, with those that it reads again.
const MOST_READS: usize = 1 << 21;

/// The words that another reserved word can follow.
const BEFORE_COMMANDS: [&str; 11] =
    ["!", "{", "if", "then", "elif", "else", "while", "until", "do", "time", "-p"];

pub(super) fn check(tokens: &[Token], depth: usize) -> Result<(), Unknown> {
    // What closes each open construct, and how often the parser may read what it holds.
    let (mut open, mut reads) = (Vec::<(&str, usize)>::new(), 0_usize);
    for (at, token) in tokens.iter().enumerate() {
        let back = |steps| at.checked_sub(steps).and_then(|at| tokens.get(at));
        let (text, next) = (token.to_str(), tokens.get(at + 1).map_or("", Token::to_str));
        let (closer, times) = open.last().copied().unwrap_or(("", 1));
        let in_test = matches!(closer, "]]" | "term");
        let after = |words: &[&str]| back(1).is_none_or(|it| words.contains(&it.to_str()));
        let is_body = back(2).is_some_and(|it| it.to_str() == "function");
        let may_start =
            matches!(back(1), Some(Token::Operator(..))) || after(&BEFORE_COMMANDS) || is_body;
        let surely_starts = after(&[";", "\n", "&", ";;", ";&", ";;&"]);
        let opened = match text {
            "coproc" if may_start => return Err(Unknown::unsupported(text)),
            // The parser panics on a descriptor that is too large.
            _ if text.len() > 9 && is_digits(text) && next.starts_with(['<', '>']) => {
                return Err(Unknown::unsupported(text));
            }
            "(" => Some((")", times)),
            "{" if may_start => Some(("}", times)),
            "if" if may_start => Some(("fi", times)),
            "for" | "while" | "until" if may_start => Some(("done", times)),
            "case" if may_start => Some(("esac", times.saturating_mul(2))),
            "[[" if may_start => Some(("]]", times)),
            ")" | "]]" if in_test => {
                let bracket = open.iter().rposition(|(it, _)| *it != "term");
                open.truncate(
                    bracket
                        .filter(|&at| open.get(at).is_some_and(|it| it.0 == text))
                        .unwrap_or(open.len()),
                );
                None
            }
            // Each of these nests the tree of a `[[` one level deeper.
            "!" | "&&" | "||" if open.iter().any(|(it, _)| *it == "]]") => Some(("term", times)),
            // Before these, the parser takes `esac` for a pattern.
            "esac" if matches!(next, ")" | "|") => None,
            _ if text == closer && (text == ")" || surely_starts) => open.pop().and(None),
            _ => None,
        };
        open.extend(opened);
        reads = reads.saturating_add(times);
        if depth + open.len() > MAX_DEPTH {
            return Err(Unknown::TOO_DEEP);
        }
        if reads > MOST_READS {
            return Err(Unknown::line("`case` commands nest too deep to be read"));
        }
    }
    Ok(())
}
