//! The commands and flags that the manual names are those that `--help` lists.

use std::collections::{BTreeMap, BTreeSet};

use pulldown_cmark::Event;

use super::{Page, assert_none, pages};
use crate::cli::Sandbox;

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|it: char| !it.is_ascii_alphanumeric() && it != '-')
}

fn flags(text: &str) -> impl Iterator<Item = &str> {
    let is_name = |name: &str| name.starts_with(|it: char| it.is_ascii_alphabetic());
    words(text).filter(move |word| word.starts_with('-') && is_name(word.trim_start_matches('-')))
}

/// `gavel`, `gavel audit`, `gavel audit verify` and the rest, each with its flags.
fn commands() -> BTreeMap<String, BTreeSet<String>> {
    let (sandbox, mut found) = (Sandbox::new(), BTreeMap::new());
    let mut pending = vec!["gavel".to_owned()];
    while let Some(command) = pending.pop() {
        let help = sandbox.run(&format!("{} -h", command.trim_start_matches("gavel"))).stdout;
        let is_list = |part: &&str| match command.as_str() {
            "gavel" => !part.starts_with("Options:"),
            _ => part.starts_with("Commands:"),
        };
        let listed = help.split("\n\n").filter(is_list).flat_map(|part| part.lines().skip(1));
        let names = listed.filter_map(|line| line.split_whitespace().next());
        pending.extend(names.filter(|it| *it != "help").map(|it| format!("{command} {it}")));
        let options = help.lines().map(str::trim_start).filter(|line| line.starts_with('-'));
        let options = options.flat_map(|line| flags(line.split("  ").next().unwrap()));
        found.insert(command, options.map(str::to_owned).collect::<BTreeSet<_>>());
    }
    assert!(found["gavel audit prune"].contains("--older-than"), "{found:?}");
    found
}

#[test]
fn every_command_and_flag_is_in_its_section_of_the_reference() {
    let page = Page::read("docs/cli.md");
    let mut faults = Vec::new();
    for (command, options) in commands() {
        let title = command.split(' ').take(2).collect::<Vec<_>>().join(" ");
        // The first section is the introduction, which stands for `gavel` itself.
        let mut sections = page.text.split("\n## ");
        let section = sections.find(|it| title == "gavel" || it.lines().next() == Some(&title));
        let Some(section) = section.filter(|section| section.contains(&command)) else {
            faults.push(command);
            continue;
        };
        let named: BTreeSet<_> = flags(section).chain(flags(introduction(&page))).collect();
        let missing = options.iter().filter(|flag| !named.contains(flag.as_str()));
        faults.extend(missing.map(|flag| format!("{command} {flag}")));
    }
    assert_none(&faults);
}

/// The paragraph on the spellings that hold for every command.
fn introduction(page: &Page) -> &str {
    page.text.lines().find(|line| line.contains("`--help`")).unwrap()
}

/// Synopses, workflows and code within a sentence cannot be run as they stand.
#[test]
fn every_command_and_flag_that_is_mentioned_exists() {
    let commands = commands();
    let mut faults = Vec::new();
    for page in pages() {
        let inline = page.events().filter_map(|event| match event {
            Event::Code(code) => Some(code.to_string()),
            _ => None,
        });
        let blocks =
            page.blocks().into_iter().filter(|it| it.language == "text" || it.is_left_to_others());
        for line in inline.chain(blocks.map(|it| it.text)).collect::<Vec<_>>().join("\n").lines() {
            let line = ["run: ", "entry: ", "$ "]
                .iter()
                .fold(line.trim(), |line, it| line.trim_start_matches(it));
            if !line.starts_with("gavel ") {
                continue;
            }
            let ours = line.split(" -- ").next().unwrap();
            let given = |name: &str| name.split(' ').eq(ours.split(' ').take(words(name).count()));
            let (name, options) = commands.iter().rfind(|(name, _)| given(name)).unwrap();
            let has_subcommands = commands.keys().any(|it| it.starts_with(&format!("{name} ")));
            let goes_on =
                ours.strip_prefix(name).unwrap().trim_start().starts_with(char::is_lowercase);
            if (has_subcommands && goes_on) || flags(ours).any(|flag| !options.contains(flag)) {
                faults.push(format!("{}: {line}", page.name));
            }
        }
    }
    assert_none(&faults);
}
