//! Rules, defaults and expectations.

use smol_str::SmolStr;

use super::request::RequestBuilder;
use super::{Checker, attribute, literal};
use crate::Verdict;
use crate::problem::{Checked, Problem};
use crate::syntax::{Children, Node, Syntax};
use crate::tree::{Default, Expect, Rule, Selector, Spanned, StatementKind};

impl Checker<'_> {
    pub(super) fn statement(&mut self, node: &Node<'_>) -> Checked<StatementKind> {
        let parts = node.children();
        Ok(match node.syntax() {
            Syntax::default_rule => StatementKind::Default(self.default(node)?),
            Syntax::binding => StatementKind::Let(self.names.define(parts, self.source)?),
            Syntax::limit => StatementKind::Limit(Box::new(self.limit(parts)?)),
            Syntax::expect => StatementKind::Expect(expect(parts)?),
            _ => StatementKind::Rule(self.rule(parts)?),
        })
    }

    fn default(&mut self, node: &Node<'_>) -> Checked<Default> {
        let mut parts = node.children();
        let verdict = verdict(&parts.required()?);
        if let Some(clause) = parts.optional(Syntax::for_clause) {
            return Ok(Default { verdict, actions: actions(&clause.first()?)? });
        }
        if let Some(line) = self.plain_default_line {
            let message = format!("the default is already set on line {line}");
            return Err(Problem::new("duplicate-default", node.span(), message).help(
                "remove one, or give this one its actions, as in `default ask for github.*`",
            ));
        }
        self.plain_default_line = Some(self.source.line(node.span().start));
        Ok(Default { verdict, actions: Vec::new() })
    }

    fn rule(&mut self, mut parts: Children<'_>) -> Checked<Rule> {
        let verdict = verdict(&parts.required()?);
        let selector = self.selector(&mut parts)?;
        let via =
            parts.optional(Syntax::via_clause).map(|clause| channel(&clause.first()?, verdict));
        Ok(Rule { verdict, selector, via: via.transpose()?, because: reason(&mut parts)? })
    }

    pub(super) fn selector(&mut self, parts: &mut Children<'_>) -> Checked<Selector> {
        let covered = actions(&parts.required()?)?;
        let except = match parts.optional(Syntax::except_clause) {
            Some(clause) => actions(&clause.first()?)?,
            None => Vec::new(),
        };
        let mut condition =
            |syntax| parts.optional(syntax).map(|clause| self.condition(&clause, 0)).transpose();
        let when = condition(Syntax::where_clause)?;
        let unless = condition(Syntax::unless_clause)?;
        Ok(Selector { actions: covered, except, when, unless })
    }
}

pub(super) fn verdict(node: &Node<'_>) -> Verdict {
    [Verdict::Allow, Verdict::Ask]
        .into_iter()
        .find(|verdict| node.text().eq_ignore_ascii_case(verdict.as_str()))
        .unwrap_or(Verdict::Deny)
}

pub(super) fn reason(parts: &mut Children<'_>) -> Checked<Option<SmolStr>> {
    parts.optional(Syntax::because_clause).map(|clause| literal::text(&clause.first()?)).transpose()
}

fn actions(list: &Node<'_>) -> Checked<Vec<Spanned<SmolStr>>> {
    let nodes = list.children();
    let mut actions = Vec::with_capacity(nodes.size_hint().0);
    for node in nodes {
        actions.push(action(&node)?);
    }
    Ok(actions)
}

fn action(node: &Node<'_>) -> Checked<Spanned<SmolStr>> {
    let action = literal::text(node)?;
    if action.is_empty() {
        return Err(Problem::new("bad-action", node.span(), "an action cannot be empty")
            .help("name an action, or write `*` for all of them"));
    }
    Ok(node.spanned(action))
}

fn channel(node: &Node<'_>, verdict: Verdict) -> Checked<Spanned<SmolStr>> {
    let name = literal::text(node)?;
    if verdict != Verdict::Ask {
        let message = format!("`via` names who approves, but `{verdict}` asks no one");
        return Err(Problem::new("bad-channel", node.span(), message)
            .help("make this an `ask` rule, or remove the `via`"));
    }
    if name.is_empty() {
        return Err(Problem::new("bad-channel", node.span(), "a channel's name cannot be empty")
            .help("name who approves, as in `via finance`, or remove the `via`"));
    }
    Ok(node.spanned(name))
}

fn expect(mut parts: Children<'_>) -> Checked<Expect> {
    let verdict = verdict(&parts.required()?);
    let node = parts.required()?;
    if node.syntax() == Syntax::pattern && node.text().contains('*') {
        return Err(Problem::new(
            "bad-action",
            node.span(),
            "`expect` tests one action, not a pattern",
        )
        .help("name an action that the pattern covers, or use quotes if its name holds a `*`"));
    }
    let mut request = RequestBuilder::new(&action(&node)?.value);
    for assignment in parts.flat_map(|clause| clause.children()) {
        let mut sides = assignment.children();
        let attribute = attribute::resolve(&sides.required()?)?;
        sides.optional(Syntax::equals);
        request.set(&attribute, &sides.required()?)?;
    }
    Ok(Expect { verdict, request: request.finish() })
}
