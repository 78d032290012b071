//! Text with gaps in it.
//!
//! Each gap is one of Unicode's noncharacters, which a line may not hold. So a word or path with
//! wildcards is still a string, and can be cut and joined like any other.

/// `*`, which matches no leading dot.
pub(crate) const STAR: char = '\u{fdd0}';
/// `?`, which matches no leading dot.
pub(crate) const ONE: char = '\u{fdd1}';
/// `*` after `find -name`.
pub(crate) const DOT_STAR: char = '\u{fdd2}';
/// `?` after `find -name`.
pub(crate) const DOT_ONE: char = '\u{fdd3}';
/// The brackets around a class of characters.
pub(crate) const CLASS: [char; 2] = ['\u{fdd4}', '\u{fdd5}'];
/// Text that is not known.
pub(crate) const UNKNOWN: char = '\u{fdd6}';
/// An integer that is not known.
pub(crate) const NUMBER: char = '\u{fdd7}';
/// The `*` of a `runs` pattern.
pub(crate) const ANY: char = '\u{fdd8}';
/// The `~` of a `runs` pattern.
pub(crate) const HOME: char = '\u{fdd9}';
/// A component that stands for the directories that `find` goes through.
pub const BETWEEN: &str = "\u{fdda}";
/// Ends the path of a directory that goes with all that it holds.
pub const WHOLE: char = '\u{fddb}';
/// Follows the place where `find` starts, in a word that may be any path below it.
pub(crate) const FOUND: char = '\u{fddf}';
/// The brackets around the number of a piece that was set aside.
pub(crate) const PIECE: [char; 2] = ['\u{fddc}', '\u{fddd}'];
/// A `[` that the parser must not take for the start of a subscript.
pub(crate) const BRACKET: char = '\u{fdde}';

pub(crate) fn is_gap(character: char) -> bool {
    ('\u{fdd0}'..='\u{fdef}').contains(&character)
}

/// Whether the text stands for itself alone.
pub fn is_literal(text: &str) -> bool {
    text.is_ascii() || !text.contains(is_gap)
}

/// Whether the text is literal or a glob.
pub fn is_known(text: &str) -> bool {
    text.is_ascii() || !text.contains([UNKNOWN, NUMBER])
}

/// The text with its wildcards as a shell spells them, and `…` for what is not known.
pub fn show(text: &str) -> String {
    text.chars().map(|it| spelling(it).map_or_else(|| it.to_string(), str::to_owned)).collect()
}

pub(crate) fn spelling(gap: char) -> Option<&'static str> {
    Some(match gap {
        STAR | DOT_STAR | ANY => "*",
        ONE | DOT_ONE => "?",
        HOME => "~",
        UNKNOWN | NUMBER => "…",
        WHOLE | FOUND => "",
        _ if gap == CLASS[0] => "[",
        _ if gap == CLASS[1] => "]",
        _ if BETWEEN.starts_with(gap) => "**",
        _ => return None,
    })
}

/// Widens each class to one character or more, since a glob that matches nothing stays as written.
pub(crate) fn without_classes(text: &str) -> String {
    let mut parts = text.split(CLASS[0]);
    let start = parts.next().unwrap_or_default().to_owned();
    parts.fold(start, |mut text, part| {
        text.extend([ONE, STAR]);
        text + part.split_once(CLASS[1]).map_or("", |(_, rest)| rest)
    })
}

/// Whether some name matches both `glob` and `pieces`, literal texts with a `*` between each two.
pub fn meets<'p>(glob: &str, pieces: impl Iterator<Item = &'p str>) -> bool {
    overlap(glob, &Vec::from_iter(pieces).join(ANY.encode_utf8(&mut [0; 4])))
}

/// Whether some text matches both. Very long ones are taken to.
pub(crate) fn overlap(left: &str, right: &str) -> bool {
    if is_literal(left) && is_literal(right) {
        return left == right;
    }
    if left.len() + right.len() > 2 * crate::path::LONGEST_PATH {
        return true;
    }
    let [left, right] = [left, right].map(|it| Vec::from_iter(without_classes(it).chars()));
    let hides_dot = [&left, &right].iter().any(|it| matches!(it.first(), Some(&(STAR | ONE))));
    // For each place in `right`: whether it is reached with no text yet, and with some.
    let mut row = vec![[false; 2]; right.len() + 2];
    row.first_mut().into_iter().for_each(|start| *start = [true, false]);
    let mut next = vec![[false; 2]; right.len() + 2];
    for a in left.iter().copied().map(Some).chain([None]) {
        next.fill([false; 2]);
        for at in 0..=right.len() {
            let (b, [fresh, begun]) =
                (right.get(at).copied(), row.get(at).copied().unwrap_or_default());
            if !fresh && !begun {
                continue;
            }
            if a.is_none() && b.is_none() {
                return true;
            }
            let is_dot = a == Some('.') || b == Some('.');
            let takes =
                a.zip(b).is_some_and(|(a, b)| share(a, b)) && (begun || !(hides_dot && is_dot));
            let [a_repeats, b_repeats] = [a, b].map(|it| it.is_some_and(repeats));
            let reach = |row: &mut [[bool; 2]], at: usize, skips: bool, takes: bool| {
                if let Some([was_fresh, was_begun]) = row.get_mut(at) {
                    *was_fresh |= skips && fresh;
                    *was_begun |= (skips && begun) || takes;
                }
            };
            reach(&mut row, at + 1, b_repeats, takes && a_repeats);
            reach(&mut next, at, a_repeats, takes && b_repeats);
            reach(&mut next, at + 1, false, takes);
        }
        std::mem::swap(&mut row, &mut next);
    }
    false
}

fn repeats(gap: char) -> bool {
    is_gap(gap) && !matches!(gap, ONE | DOT_ONE)
}

/// Whether one character matches both.
fn share(a: char, b: char) -> bool {
    let takes = |gap, character: char| match gap {
        STAR | ONE | DOT_STAR | DOT_ONE => character != '/',
        NUMBER => character.is_ascii_digit() || character == '-',
        _ => true,
    };
    match (is_gap(a), is_gap(b)) {
        (false, false) => a == b,
        (true, false) => takes(a, b),
        (false, true) => takes(b, a),
        (true, true) => true,
    }
}

/// Whether a pattern whose only gap is [`ANY`] matches all that `text` may be.
pub(crate) fn covers(pattern: &str, text: &str) -> bool {
    let Some((start, rest)) = pattern.split_once(ANY) else { return pattern == text };
    let (middle, end) = rest.rsplit_once(ANY).unwrap_or(("", rest));
    let text = without_classes(text);
    let between = text.strip_prefix(start).and_then(|rest| rest.strip_suffix(end));
    let after = |rest, piece| str::split_once(rest, piece).map(|(_, rest)| rest);
    between.and_then(|between| middle.split(ANY).try_fold(between, after)).is_some()
}
