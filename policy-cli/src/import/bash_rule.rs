//! What is inside Claude Code's `Bash(…)`: a command's text, in which `*` is any text.

use super::command::{Allowed, and_text, ban_prefixes, is_plain, is_program, spell};
use super::draft::Ban;

/// `Bash(NAME:VALUE)` in a ban tests one of these.
const PARAMETERS: [&str; 4] =
    ["dangerouslyDisableSandbox", "description", "run_in_background", "timeout"];

struct Words {
    /// Unquoted. They stop before the first that is more than plain or quoted text.
    words: Vec<String>,
    is_whole: bool,
    /// Whether the rule ends in ` *` or `:*`, which is not among the words.
    may_go_on: bool,
}

impl Words {
    fn new(rule: &str) -> Self {
        let prefix = rule.strip_suffix(":*").or_else(|| rule.strip_suffix(" *"));
        let (mut rest, mut words) = (prefix.unwrap_or(rule).trim_matches(' '), Vec::new());
        while let Some((word, after)) = first_word(rest) {
            words.push(word);
            rest = after.trim_start_matches(' ');
        }
        Self { words, is_whole: rest.is_empty(), may_go_on: prefix.is_some() }
    }
}

fn first_word(text: &str) -> Option<(String, &str)> {
    let (word, rest) = match text.chars().next()? {
        mark @ ('"' | '\'') => {
            let (word, rest) = text.get(1..)?.split_once(mark)?;
            (!word.contains(['*', '$', '`', '\\'])).then_some((word, rest))?
        }
        '#' => return None,
        _ => text.split_at(text.find(|c| !is_plain(c) && c != '*').unwrap_or(text.len())),
    };
    (rest.is_empty() || rest.starts_with(' ')).then(|| (word.to_owned(), rest))
}

/// Adds an allow rule, or says why it cannot be.
pub(super) fn allow(rule: &str, allowed: &mut Allowed) -> Result<(), &'static str> {
    let Words { words, is_whole, may_go_on } = Words::new(rule);
    let words: Vec<_> = words.iter().map(String::as_str).collect();
    let has_wildcard = words.iter().any(|word| word.contains('*'));
    if !is_whole
        || !words.first().is_some_and(|it| is_program(it))
        || words.iter().any(|word| word.starts_with('~'))
        || (has_wildcard && rule.ends_with(":*"))
    {
        return Err("it is not one command of plain words");
    }
    if may_go_on && !has_wildcard {
        allowed.add_prefix(&words);
    } else {
        let words = words.iter().map(|it| if it.contains('*') { (*it).into() } else { spell(it) });
        let end = may_go_on.then(|| "*".to_owned());
        allowed.texts.push(words.chain(end).collect::<Vec<_>>().join(" "));
    }
    Ok(())
}

pub(super) fn ban(rule: &str) -> Ban {
    if rule.split_once(':').is_some_and(|(name, _)| PARAMETERS.contains(&name.trim())) {
        return Ban::everything("shell.run");
    }
    if rule.contains(['"', '\'', '\\']) || !(rule.contains(['|', ';']) || rule.contains("&&")) {
        return ban_command(rule);
    }
    // A line that has all of these commands has any one of them.
    let commands = rule.split(['|', ';']).flat_map(|it| it.split("&&")).map(str::trim);
    let mut bans = commands.filter(|it| !it.starts_with('*')).map(ban_command);
    let ban = bans.find(|ban| ban.condition.is_some());
    ban.map_or_else(|| Ban::everything("shell.run"), |ban| Ban { is_wider: true, ..ban })
}

fn ban_command(rule: &str) -> Ban {
    let Words { words, is_whole, may_go_on } = Words::new(rule);
    let is_assignment = |word: &&str| word.contains('=') && !word.contains('*');
    let all = words.len();
    let words: Vec<_> = words.iter().map(String::as_str).skip_while(is_assignment).collect();
    let mut literal: Vec<_> = words.iter().copied().take_while(|it| !it.contains('*')).collect();
    let rest = words.get(literal.len()..).unwrap_or_default();
    let stem = match rest {
        [last] if !literal.is_empty() => last.strip_suffix('*'),
        _ => None,
    };
    let stem = stem.filter(|it| is_whole && !may_go_on && !it.is_empty() && !it.contains('*'));
    literal.extend(stem);
    let mut ban = ban_prefixes(&[literal], stem.is_some());
    let is_prefix = stem.is_some() || (rest.is_empty() && may_go_on);
    if !is_prefix {
        let starts_well =
            ban.condition.is_some() || words.first().is_some_and(|it| it.contains('*'));
        if is_whole && starts_well && !rule.contains(['"', '\'', '#']) {
            ban = and_text(ban, &words, may_go_on);
        } else {
            ban.is_wider = true;
        }
    }
    ban.is_wider |= !is_whole || words.len() < all;
    ban
}
