//! The program table: what each program's options and operands are. `README.md` gives its format.

mod entry;
mod reading;

use std::collections::HashMap;
use std::sync::{LazyLock, OnceLock};

pub(crate) use entry::{Entry, Operand, Role, Style, Switch};
pub(crate) use reading::{Given, Reading};

const FILES: [&str; 6] = [
    include_str!("builtins.txt"),
    include_str!("files.txt"),
    include_str!("git.txt"),
    include_str!("text.txt"),
    include_str!("tools.txt"),
    include_str!("wrappers.txt"),
];

/// An entry's text, which is read when a line first names the program.
struct Section {
    text: &'static str,
    entry: OnceLock<Option<Entry>>,
}

struct Table {
    sections: Vec<Section>,
    names: HashMap<&'static str, usize>,
}

static TABLE: LazyLock<Table> = LazyLock::new(|| {
    let mut table = Table { sections: Vec::new(), names: HashMap::with_capacity(512) };
    for section in FILES.iter().flat_map(|file| file.split("\n[").skip(1)) {
        let (names, text) = section.split_once("]\n").unwrap_or_default();
        table.names.extend(names.split(' ').map(|name| (name, table.sections.len())));
        table.sections.push(Section { text, entry: OnceLock::new() });
    }
    table
});

/// The entry of `git` or of `git/push`.
pub(crate) fn entry(name: &str) -> Option<&'static Entry> {
    let section = TABLE.sections.get(*TABLE.names.get(name)?)?;
    section.entry.get_or_init(|| Entry::parse(section.text, entry).ok()).as_ref()
}

/// Also finds `python3.12` as `python`.
pub(crate) fn program(name: &str) -> Option<(&str, &'static Entry)> {
    let unversioned = || name.trim_end_matches(|it: char| it.is_ascii_digit() || it == '.');
    let versioned =
        || Some((unversioned(), entry(unversioned()).filter(|it| it.is(Style::Versioned))?));
    entry(name).map(|it| (name, it)).or_else(versioned)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_entry_is_well_formed_and_has_names_of_its_own() {
        for section in &TABLE.sections {
            assert_eq!(Entry::parse(section.text, entry).err(), None, "in {}", section.text);
        }
        let headers = FILES.iter().flat_map(|it| it.lines()).filter(|it| it.starts_with('['));
        assert_eq!(headers.flat_map(|it| it.split(' ')).count(), TABLE.names.len());
    }
}
