//! What the README and `docs/` show is true of the product.
//!
//! Every code block names its language. Words after the language are marks:
//!
//! - `policy CODE`: the block shows this mistake, and must give it and no other.
//! - `toml FILE`: the block is that file of another program, not a `gavel.toml`.
//! - `by:FILE`: that test or script runs the block, or the same thing.
//! - `not-run`: nothing runs it. The paragraph before or after it must tell the reader so.
//! - `output`: the block is a sample of what gavel prints, sends or stores.
//!
//! In a `console` block, `$ cat FILE` creates the file with the text that is shown.

mod commands;
mod files;
mod links;
mod reference;
mod site;

use std::fs;
use std::path::{Path, PathBuf};

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

struct Page {
    /// From the repository's root.
    name: String,
    text: String,
}

struct Block {
    /// `PAGE:LINE`
    place: String,
    language: String,
    marks: Vec<String>,
    text: String,
    /// Whether only white space parts it from the block before.
    follows_block: bool,
    /// The paragraphs before and after it.
    neighbours: String,
}

impl Block {
    fn has_mark(&self, mark: &str) -> bool {
        self.marks.iter().any(|it| it == mark)
    }

    fn runner(&self) -> Option<&str> {
        self.marks.iter().find_map(|it| it.strip_prefix("by:"))
    }

    fn is_left_to_others(&self) -> bool {
        self.has_mark("not-run") || self.runner().is_some()
    }
}

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
}

fn pages() -> Vec<Page> {
    let docs = fs::read_dir(root().join("docs")).unwrap();
    let docs = docs.map(|entry| format!("docs/{}", entry.unwrap().file_name().display()));
    let mut names: Vec<_> = docs.filter(|name| name.ends_with(".md")).collect();
    names.push("README.md".into());
    names.sort();
    names.iter().map(|name| Page::read(name)).collect()
}

fn blocks(language: &str) -> Vec<Block> {
    let all = pages().into_iter().flat_map(|page| page.blocks());
    let blocks: Vec<_> = all.filter(|block| block.language == language).collect();
    assert!(!blocks.is_empty(), "no {language} block");
    blocks
}

/// Fails once, with every fault.
#[track_caller]
fn assert_none(faults: &[String]) {
    assert!(faults.is_empty(), "\n{}\n", faults.join("\n\n"));
}

impl Page {
    fn read(name: &str) -> Self {
        let text = fs::read_to_string(root().join(name)).unwrap();
        Self { name: name.to_owned(), text: text.replace("\r\n", "\n") }
    }

    fn events(&self) -> Parser<'_> {
        Parser::new_ext(&self.text, Options::ENABLE_TABLES)
    }

    fn blocks(&self) -> Vec<Block> {
        let (mut blocks, mut last_end) = (Vec::new(), 0);
        let mut events = self.events().into_offset_iter();
        while let Some((event, range)) = events.next() {
            let Event::Start(Tag::CodeBlock(kind)) = event else { continue };
            let info = if let CodeBlockKind::Fenced(info) = &kind { &**info } else { "" };
            let mut words = info.split([' ', ',']).map(str::to_owned);
            let mut text = String::new();
            while let Some((Event::Text(part), _)) = events.next() {
                text += &part;
            }
            let (before, after) =
                (self.text.split_at(range.start).0, self.text.split_at(range.end).1);
            let line = 1 + before.matches('\n').count();
            let neighbours =
                [before.trim().rsplit("\n\n").next(), after.trim().split("\n\n").next()];
            blocks.push(Block {
                place: format!("{}:{line}", self.name),
                language: words.next().unwrap(),
                marks: words.collect(),
                text,
                follows_block: self.text.get(last_end..range.start).unwrap().trim().is_empty(),
                neighbours: neighbours.into_iter().flatten().collect(),
            });
            last_end = range.end;
        }
        blocks
    }

    fn headings(&self) -> Vec<String> {
        let (mut headings, mut text) = (Vec::new(), String::new());
        for event in self.events() {
            match event {
                Event::Start(Tag::Heading { .. }) => text.clear(),
                Event::Text(part) | Event::Code(part) => text += &part,
                Event::End(TagEnd::Heading(_)) => headings.push(text.clone()),
                _ => {}
            }
        }
        headings
    }
}

fn why_unchecked(block: &Block, doctests: &str) -> Option<String> {
    let known =
        ["console", "json", "lua", "policy", "python", "rust", "sh", "text", "toml", "yaml"];
    if !known.contains(&&*block.language) {
        return Some(format!("`{}` is no known language", block.language));
    }
    if let Some(runner) = block.runner() {
        return (!root().join(runner).is_file()).then(|| format!("there is no {runner}"));
    }
    if block.has_mark("not-run") {
        let is_said = ["not run", "never been run"].iter().any(|it| block.neighbours.contains(it));
        return (!is_said).then(|| "the reader is not told that it is not run".into());
    }
    let page = block.place.split(':').next().unwrap();
    let is_checked = match &*block.language {
        "console" | "policy" | "sh" => true,
        "json" => block.has_mark("output"),
        "rust" => block.marks.is_empty() && doctests.contains(page),
        "text" | "toml" => block.marks.is_empty(),
        _ => false,
    };
    (!is_checked).then(|| format!("no test runs this `{}` block", block.language))
}

#[test]
fn every_block_is_run_or_marked() {
    let doctests = fs::read_to_string(root().join("mcp-binding/src/manual.rs")).unwrap();
    let blocks = pages().into_iter().flat_map(|page| page.blocks());
    let faults =
        blocks.filter_map(|it| Some(format!("{}: {}", it.place, why_unchecked(&it, &doctests)?)));
    assert_none(&faults.collect::<Vec<_>>());
}
