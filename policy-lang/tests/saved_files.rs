//! A file means the same however it was saved.

use crate::{document, errors};

const POLICY: &str = "default deny # why\nlet a = [x, # one\n  y]\n\ndeny git.push\n  # who\n  where user in $a # it's\n  because \"#1\"\n";

fn variants(text: &str) -> [String; 6] {
    [
        text.to_owned(),
        format!("\u{FEFF}{}", text.replace('\n', "\r\n")),
        text.replace('\n', "\r"),
        text.replace(' ', "\t"),
        text.replace(' ', "\u{A0}"),
        text.trim_end().replace("de", "DE").replace("let", "Let").replace("where", "WHERE"),
    ]
}

#[test]
fn statements_keep_their_lines_and_text() {
    for text in variants(POLICY) {
        let document = document(&text);
        let found: Vec<_> = document
            .statements
            .iter()
            .map(|statement| {
                format!("{} {}", statement.line, document.source.one_line(statement.span))
            })
            .map(|line| line.to_lowercase().replace(['\t', '\u{A0}'], " "))
            .collect();
        assert_eq!(
            found,
            [
                "1 default deny",
                "2 let a = [x, y]",
                "5 deny git.push where user in $a because \"#1\""
            ]
        );
    }
}

#[test]
fn errors_keep_their_places() {
    for text in variants(&format!("{POLICY}deny a where amount > 5\nask \"a\n")) {
        let places: Vec<_> =
            errors(&text).iter().map(|error| (error.line(), error.column())).collect();
        assert_eq!(places, [(9, 14), (10, 5)]);
    }
}
