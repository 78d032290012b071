//! Brace expansion.

use crate::{MAX_DEPTH, MAX_LINE_BYTES, Unknown};

/// The words that bash makes of one whose quoted parts are set aside.
///
/// # Errors
/// When they are too many, or bash's releases differ on them.
pub fn expand(word: &str) -> Result<Vec<String>, Unknown> {
    // Bash pairs stray braces in ways that differ between its releases.
    let (mut depth, mut opened) = (0_usize, 0);
    for byte in word.bytes() {
        match byte {
            b'{' => (depth, opened) = (depth + 1, opened + 1),
            b'}' if depth == 0 && opened > 0 => return Err(Unknown::unsupported("}")),
            b'}' => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    if opened > MAX_DEPTH {
        return Err(Unknown::TOO_DEEP);
    }
    let (mut words, mut pending, mut room) =
        (Vec::new(), vec![word.to_owned()], 8 * MAX_LINE_BYTES);
    while let Some(word) = pending.pop() {
        let Some((before, members, after)) = first_list(&word)? else {
            words.push(word);
            continue;
        };
        for member in members.iter().rev() {
            let word = [before, member, after].concat();
            room = room.checked_sub(word.len() + 64).ok_or(Unknown::TOO_MUCH)?;
            pending.push(word);
        }
    }
    Ok(words)
}

type List<'w> = (&'w str, Vec<String>, &'w str);

fn first_list(word: &str) -> Result<Option<List<'_>>, Unknown> {
    for (start, _) in word.match_indices('{') {
        let (mut depth, mut members, mut from) = (0_usize, Vec::new(), start + 1);
        for (at, byte) in word.bytes().enumerate().skip(start + 1) {
            match byte {
                b'{' => depth += 1,
                b'}' if depth > 0 => depth -= 1,
                b',' | b'}' if depth == 0 => {
                    members.extend(word.get(from..at).map(str::to_owned));
                    from = at + 1;
                    if byte == b',' {
                        continue;
                    }
                    if let [only] = &*members {
                        let Some(items) = sequence(only)? else { break };
                        members = items;
                    }
                    return Ok(word
                        .get(..start)
                        .zip(word.get(from..))
                        .map(|(a, b)| (a, members, b)));
                }
                _ => {}
            }
        }
    }
    Ok(None)
}

/// The items of `1..5` or `a..e..2`.
fn sequence(text: &str) -> Result<Option<Vec<String>>, Unknown> {
    let (first, last, step) = match *Vec::from_iter(text.split("..")) {
        [_] => return Ok(None),
        _ if text.contains('{') => return Err(Unknown::unsupported("..")),
        [first, last] => (first, last, "1"),
        [first, last, step] => (first, last, step),
        _ => return Ok(None),
    };
    let Ok(step) = step.parse::<i64>() else { return Ok(None) };
    let (from, to, is_letters) = match (first.parse::<i64>(), last.parse::<i64>()) {
        (Ok(from), Ok(to)) => (from, to, false),
        _ => match (first.as_bytes(), last.as_bytes()) {
            ([from], [to]) if from.is_ascii_alphabetic() && to.is_ascii_alphabetic() => {
                // Between the cases lie a backslash and a backquote, which bash then obeys.
                if from.is_ascii_lowercase() != to.is_ascii_lowercase() {
                    return Err(Unknown::unsupported(text));
                }
                (i64::from(*from), i64::from(*to), true)
            }
            _ => return Ok(None),
        },
    };
    let step = step.unsigned_abs().max(1);
    let count = from.abs_diff(to) / step;
    let is_padded =
        |end: &&str| end.trim_start_matches('-').strip_prefix('0').is_some_and(|it| !it.is_empty());
    let width = if [first, last].iter().any(is_padded) { first.len().max(last.len()) } else { 0 };
    if count > 100_000 || width > 32 {
        return Err(Unknown::TOO_MUCH);
    }
    let items = (0..=count).map(|at| {
        let offset = i128::from(at * step);
        let item = i128::from(from) + if from <= to { offset } else { -offset };
        if is_letters { char::from(item as u8).to_string() } else { format!("{item:0width$}") }
    });
    Ok(Some(items.collect()))
}
