//! Conditions on a shell command, from its first words.

use policy_eval::quote;

use super::draft::{Ban, strings};

/// Bash's own words, which start no simple command.
const RESERVED: &str = "! [[ ]] case coproc do done elif else esac fi for function if in select \
                        then time until while";

pub(super) const WIDER_BANS: &str = "a ban on a command also covers its other spellings, and \
    lines that gavel cannot follow; to be asked about the latter, add `if unsure ask`";

/// Whether a step's `command` shows it without quotes.
pub(super) fn is_plain(c: char) -> bool {
    c.is_alphanumeric() || "_-./:=@%+,^~#".contains(c)
}

/// A literal word, as a step's `command` shows it.
pub(super) fn spell(word: &str) -> String {
    if !word.is_empty() && !word.starts_with(['~', '#']) && word.chars().all(is_plain) {
        word.to_owned()
    } else {
        format!("'{}'", word.replace('\'', r"'\''"))
    }
}

pub(super) fn is_program(word: &str) -> bool {
    !word.is_empty() && !word.contains('=') && RESERVED.split(' ').all(|it| it != word)
}

pub(super) fn escape_regex(text: &str) -> String {
    let escape = |c| r"\.+*?()|[]{}^$".contains(c).then_some('\\').into_iter().chain([c]);
    text.chars().flat_map(escape).collect()
}

/// The commands that allow rules name. `runs` would take their options in any place and spelling,
/// so it serves only for a program on its own.
#[derive(Default)]
pub(super) struct Allowed {
    programs: Vec<String>,
    /// For `like`.
    pub(super) texts: Vec<String>,
    regexes: Vec<String>,
}

impl Allowed {
    pub(super) fn add_prefix(&mut self, words: &[&str]) {
        let text = words.iter().map(|word| spell(word)).collect::<Vec<_>>().join(" ");
        if text.chars().all(is_plain) {
            self.programs.push(text);
        } else if text.contains(['*', '$', '{']) {
            self.regexes.push(format!("(?s)^{}(?: .*)?$", escape_regex(&text)));
        } else {
            self.texts.extend([text.clone(), text + " *"]);
        }
    }

    pub(super) fn may_run(&self, programs: &[&str]) -> bool {
        let firsts = self.programs.iter().chain(&self.texts).filter_map(|it| it.split(' ').next());
        let mut names = firsts.filter_map(|it| it.rsplit('/').next());
        !self.regexes.is_empty() || names.any(|it| it.contains('*') || programs.contains(&it))
    }

    pub(super) fn conditions(&self) -> Vec<String> {
        [
            ("runs", &self.programs),
            ("command like", &self.texts),
            ("command matches", &self.regexes),
        ]
        .into_iter()
        .filter(|(_, items)| !items.is_empty())
        .map(|(test, items)| format!("{test} {}", strings(items)))
        .collect()
    }
}

/// Bans the commands that start with one of these lists of words. With `is_open`, a last word may
/// go on. A list is cut before a word that no pattern can hold.
pub(super) fn ban_prefixes(prefixes: &[Vec<&str>], is_open: bool) -> Ban {
    let is_home = |word: &str| word == "~" || word.starts_with("~/");
    let is_text = |c: char| c.is_alphanumeric() || (matches!(c, ' '..='~') && !"$`{".contains(c));
    let fits =
        |word: &&&str| word.chars().all(is_text) && (is_home(word) || !word.starts_with('~'));
    let at_home = |word: &&str| match word.strip_prefix("~/") {
        Some("") => "~/".to_owned(),
        Some(rest) => format!("~/{}", spell(rest)),
        None if *word == "~" => "~".to_owned(),
        None => spell(word),
    };
    let (mut patterns, mut is_wider) = (Vec::new(), false);
    for prefix in prefixes {
        let words: Vec<_> = prefix.iter().take_while(fits).copied().collect();
        if !words.first().is_some_and(|it| is_program(it)) {
            return Ban::everything("shell.run");
        }
        is_wider |= words.len() < prefix.len();
        let end = if is_open && words.len() == prefix.len() { "*" } else { "" };
        // The hosts compare `~` as text, and gavel expands it unless it is quoted.
        patterns.push(words.iter().map(at_home).collect::<Vec<_>>().join(" ") + end);
        patterns.push(words.iter().map(|it| spell(it)).collect::<Vec<_>>().join(" ") + end);
    }
    Ban::when("shell.run", format!("runs {}", strings(&patterns)), is_wider)
}

/// Narrows a ban to the commands whose text fits, where `*` is any text.
pub(super) fn and_text(ban: Ban, words: &[&str], may_go_on: bool) -> Ban {
    // What a wildcard stands for may put its whole word in quotes.
    let word = |word: &&str| {
        let parts: Vec<_> = word.split(['*', '~']).map(escape_regex).collect();
        if parts.len() > 1 { format!("'?{}'?", parts.join(".*")) } else { parts.concat() }
    };
    let words = words.iter().map(word).collect::<Vec<_>>().join(" ");
    let end = if may_go_on { "( |$)" } else { "$" };
    let test = format!("command matches {}", quote(&format!("(?s)^{words}{end}")));
    match ban.condition {
        Some(runs) => Ban::when("shell.run", format!("{runs} and {test}"), false),
        None => Ban::when("shell.run", test, false),
    }
}
