//! From concrete syntax to pieces. Keywords, commas and comments have no nodes, so a cursor
//! follows the nodes through the text and picks them up.

use std::borrow::Cow;
use std::mem::take;

use super::piece::{Breaks, Comment, Piece};
use crate::syntax::{Node, Syntax, is_keyword};
use crate::text::{first_word, is_line_end, is_space, line_length, tail};

pub(super) fn statement<'a>(file: &'a str, node: &Node<'a>) -> Piece<'a> {
    let rest = tail(file, node.span().start as usize);
    Reader { rest, comments: Vec::new() }.statement(node)
}

struct Reader<'a> {
    rest: &'a str,
    /// Passed already, and waiting for the next token.
    comments: Vec<Comment<'a>>,
}

impl<'a> Reader<'a> {
    fn statement(&mut self, node: &Node<'a>) -> Piece<'a> {
        let mut head = Vec::new();
        if node.syntax() != Syntax::verdict_rule {
            head.push(self.keyword());
        }
        let (mut clauses, mut quota, mut reason) = (Vec::new(), Vec::new(), None);
        for child in node.children() {
            use Syntax::*;
            match child.syntax() {
                for_clause => head.push(self.clause(&child)),
                except_clause | where_clause | unless_clause | if_clause | via_clause
                | with_clause | channels_clause => {
                    clauses.push(self.clause(&child));
                }
                to_clause | of_clause | per_clause | by_clause | else_clause => {
                    quota.push(self.clause(&child));
                }
                because_clause => reason = Some(self.clause(&child)),
                _ => head.push(self.piece(&child)),
            }
        }
        clauses.insert(0, Piece::run(Breaks::Never, head));
        clauses.extend((!quota.is_empty()).then(|| Piece::run(Breaks::WhenFull, quota)));
        clauses.extend(reason);
        Piece::run(Breaks::Clauses, clauses)
    }

    fn clause(&mut self, node: &Node<'a>) -> Piece<'a> {
        let keyword = self.keyword();
        let body = match node.syntax() {
            Syntax::where_clause | Syntax::unless_clause => self.condition(node),
            Syntax::channels_clause => self.actions(node),
            Syntax::if_clause => {
                Piece::run(Breaks::Never, node.children().map(|it| self.piece(&it)).collect())
            }
            _ => Piece::run(Breaks::WhenFull, self.items(node)),
        };
        Piece::run(Breaks::Never, vec![keyword, body])
    }

    fn piece(&mut self, node: &Node<'a>) -> Piece<'a> {
        use Syntax::*;
        match node.syntax() {
            actions => self.actions(node),
            group => self.bracketed('(', |reader| Some(reader.condition(node))),
            list => self.bracketed('[', |reader| filled(reader.items(node))),
            object => self.bracketed('{', |reader| filled(reader.members(node))),
            test | assignment | presence | case_clause => {
                let has_keyword = matches!(node.syntax(), presence | case_clause);
                let mut words = Vec::from_iter(has_keyword.then(|| self.keyword()));
                words.extend(node.children().map(|child| self.piece(&child)));
                Piece::run(Breaks::Never, words)
            }
            verdict | quantifier | matcher | boolean | and | or | not | counter | allowed
            | unsure | case => self.keyword(),
            period if node.text().bytes().all(|byte| byte.is_ascii_alphabetic()) => self.keyword(),
            comparison if node.text() == "==" => self.token(2, "=".into()),
            _ => self.token(node.text().len(), node.text().into()),
        }
    }

    /// The terms among a node's children, as an `or` of `and`s.
    fn condition(&mut self, node: &Node<'a>) -> Piece<'a> {
        let (mut alternatives, mut terms, mut words) = (Vec::new(), Vec::new(), Vec::new());
        for child in node.children().filter(|child| child.syntax() != Syntax::group_end) {
            if matches!(child.syntax(), Syntax::and | Syntax::or) {
                terms.push(Piece::run(Breaks::Never, take(&mut words)));
            }
            if child.syntax() == Syntax::or {
                alternatives.push(Piece::run(Breaks::Always, take(&mut terms)));
            }
            words.push(self.piece(&child));
        }
        terms.push(Piece::run(Breaks::Never, words));
        alternatives.push(Piece::run(Breaks::Always, terms));
        Piece::run(Breaks::Always, alternatives)
    }

    /// An action or a channel such as `deny` would begin a statement if it began a line, so it is tied to
    /// what stands before it.
    fn actions(&mut self, node: &Node<'a>) -> Piece<'a> {
        let (mut runs, mut tied) = (Vec::new(), Vec::<Piece<'a>>::new());
        for action in node.children() {
            let name = action.text();
            if let Some(previous) = tied.last_mut() {
                self.skip(',');
                if is_keyword(name) && !self.comments.is_empty() {
                    tied.push(self.token(name.len(), format!(", {name}").into()));
                    continue;
                }
                previous.punctuate(',');
                if !is_keyword(name) {
                    runs.push(Piece::run(Breaks::Never, take(&mut tied)));
                }
            }
            tied.push(self.piece(&action));
        }
        runs.push(Piece::run(Breaks::Never, tied));
        Piece::run(Breaks::WhenFull, runs)
    }

    /// A node's children, with commas between them.
    fn items(&mut self, node: &Node<'a>) -> Vec<Piece<'a>> {
        let mut items = Vec::new();
        for child in node.children().values() {
            self.comma(&mut items);
            items.push(self.piece(&child));
        }
        items
    }

    fn members(&mut self, node: &Node<'a>) -> Vec<Piece<'a>> {
        let mut members = Vec::new();
        let mut children = node.children().values();
        while let (Some(key), Some(value)) = (children.next(), children.next()) {
            self.comma(&mut members);
            let mut key = self.piece(&key);
            self.skip(':');
            key.punctuate(':');
            members.push(Piece::run(Breaks::Never, vec![key, self.piece(&value)]));
        }
        members
    }

    fn comma(&mut self, items: &mut [Piece<'a>]) {
        if let Some(previous) = items.last_mut() {
            self.skip(',');
            previous.punctuate(',');
        }
    }

    fn bracketed(
        &mut self,
        open: char,
        inside: impl FnOnce(&mut Self) -> Option<Piece<'a>>,
    ) -> Piece<'a> {
        self.gap();
        let comments = take(&mut self.comments);
        self.skip(open);
        let items = inside(self);
        self.skip(',');
        self.gap();
        let close = self.rest.get(..1).unwrap_or_default();
        Piece::brackets(comments, open, items, self.token(1, close.into()))
    }

    fn keyword(&mut self) -> Piece<'a> {
        self.gap();
        let word = first_word(self.rest);
        self.token(word.len(), word.to_ascii_lowercase().into())
    }

    /// Passes the next token, of this many bytes, which is to be written as `text`.
    fn token(&mut self, length: usize, text: Cow<'a, str>) -> Piece<'a> {
        self.gap();
        self.rest = tail(self.rest, length);
        Piece::token(take(&mut self.comments), text)
    }

    /// Passes this sign if it comes next.
    fn skip(&mut self, sign: char) {
        self.gap();
        self.rest = self.rest.strip_prefix(sign).unwrap_or(self.rest);
    }

    fn gap(&mut self) {
        loop {
            let trails = !self.rest.trim_start_matches(is_space).starts_with(is_line_end);
            self.rest = self.rest.trim_start_matches(|c| is_space(c) || is_line_end(c));
            if !self.rest.starts_with('#') {
                return;
            }
            let (text, rest) =
                self.rest.split_at_checked(line_length(self.rest)).unwrap_or_default();
            let trails = trails && self.comments.is_empty();
            self.comments.push(Comment { text: text.trim_end_matches(is_space), trails });
            self.rest = rest;
        }
    }
}

fn filled(items: Vec<Piece<'_>>) -> Option<Piece<'_>> {
    (!items.is_empty()).then(|| Piece::run(Breaks::WhenFull, items))
}
