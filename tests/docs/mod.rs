//! What the README and `docs/` show is true of the product.
//!
//! Every code block names its language. Words after the language are marks:
//!
//! - `policy CODE`: the block shows this mistake, and must give it and no other.
//! - `toml FILE`: the block is that file of another program, not a `gavel.toml`.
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
            let line = 1 + self.text.split_at(range.start).0.matches('\n').count();
            blocks.push(Block {
                place: format!("{}:{line}", self.name),
                language: words.next().unwrap(),
                marks: words.collect(),
                text,
                follows_block: self.text.get(last_end..range.start).unwrap().trim().is_empty(),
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

/// A block with no language, or a misspelt one, would escape every other test.
#[test]
fn every_block_names_a_known_language() {
    let known = ["console", "json", "lua", "policy", "rust", "sh", "text", "toml", "yaml"];
    let blocks = pages().into_iter().flat_map(|page| page.blocks());
    let unknown = blocks.filter(|block| !known.contains(&&*block.language));
    assert_none(&unknown.map(|it| format!("{}: `{}`", it.place, it.language)).collect::<Vec<_>>());
}
