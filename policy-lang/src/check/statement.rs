//! Rules and defaults.

use smol_str::SmolStr;

use super::constant::Item;
use super::{Checker, literal};
use crate::Verdict;
use crate::problem::{Checked, Problem};
use crate::syntax::{Children, Node, Syntax};
use crate::tree::{Default, Literal, Proviso, Rule, Selector, Span, Spanned, StatementKind};

impl Checker<'_> {
    pub(super) fn statement(&mut self, node: &Node<'_>) -> Checked<StatementKind> {
        let parts = node.children();
        Ok(match node.syntax() {
            Syntax::default_rule => StatementKind::Default(self.default(node)?),
            Syntax::binding => StatementKind::Let(self.define(parts)?),
            Syntax::limit => StatementKind::Limit(Box::new(self.limit(parts)?)),
            Syntax::expect => StatementKind::Expect(self.expect(parts)?),
            _ => StatementKind::Rule(self.rule(parts)?),
        })
    }

    fn default(&mut self, node: &Node<'_>) -> Checked<Default> {
        let mut parts = node.children();
        let verdict = verdict(&parts.required()?);
        if let Some(clause) = parts.optional(Syntax::for_clause) {
            return Ok(Default { verdict, actions: self.actions(&clause.first()?)? });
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
        let proviso =
            parts.optional(Syntax::if_clause).map(|it| proviso(&it, verdict)).transpose()?;
        let via =
            parts.optional(Syntax::via_clause).map(|clause| channel(&clause.first()?, verdict));
        Ok(Rule { verdict, selector, proviso, via: via.transpose()?, because: reason(&mut parts)? })
    }

    pub(super) fn selector(&mut self, parts: &mut Children<'_>) -> Checked<Selector> {
        let mut last = parts.required()?;
        let actions = self.actions(&last)?;
        let mut clause = |syntax| parts.optional(syntax).inspect(|it| last = it.clone());
        let except = match clause(Syntax::except_clause) {
            Some(clause) => self.actions(&clause.first()?)?,
            None => Vec::new(),
        };
        let mut condition = |syntax| clause(syntax).map(|it| self.condition(&it, 0)).transpose();
        let when = condition(Syntax::where_clause)?;
        let unless = condition(Syntax::unless_clause)?;
        Ok(Selector { actions, except, when, unless, end: last.end_of_tokens() })
    }

    fn actions(&mut self, list: &Node<'_>) -> Checked<Vec<Spanned<SmolStr>>> {
        let nodes = list.children();
        let mut actions = Vec::with_capacity(nodes.size_hint().0);
        for node in nodes {
            if node.syntax() != Syntax::reference {
                actions.push(action(literal::text(&node)?, node.span())?);
                continue;
            }
            let refuse = |what| {
                Problem::new("bad-action", node.span(), format!("this name holds {what}"))
                    .help("give it one or more patterns, as in [fs.write_file, \"fs.move_*\"]")
            };
            let constant = self.names.splice(&node)?;
            constant.items().first().ok_or_else(|| refuse("no action"))?;
            for item in constant.items() {
                actions.push(match &item.value {
                    Item::Literal(Literal::String(text)) => action(text.clone(), item.span)?,
                    Item::Template(_) => return Err(refuse("a template, which is no action")),
                    Item::Literal(_) => return Err(refuse("a value that is no string")),
                });
            }
        }
        Ok(actions)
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

pub(super) fn action(text: SmolStr, span: Span) -> Checked<Spanned<SmolStr>> {
    if text.is_empty() {
        return Err(Problem::new("bad-action", span, "an action cannot be empty")
            .help("name an action, or write `*` for all of them"));
    }
    Ok(Spanned { value: text, span })
}

fn proviso(clause: &Node<'_>, own: Verdict) -> Checked<Proviso> {
    let span = Span { start: clause.span().start, end: clause.end_of_tokens() };
    let (message, help) = match (own, clause.children().nth(1).as_ref().map(verdict)) {
        (Verdict::Ask, None) => return Ok(Proviso::Allowed),
        (Verdict::Deny, Some(Verdict::Ask)) => return Ok(Proviso::UnsureAsk),
        (_, None) => ("`if allowed` is only for an `ask`", "remove it, or make this an `ask`"),
        (Verdict::Deny, _) => {
            ("only `ask` may follow `if unsure`", "write `if unsure ask`, or remove the `if`")
        }
        _ => ("`if unsure ask` is only for a `deny`", "remove it, or make this a `deny`"),
    };
    Err(Problem::new("syntax", span, message).help(help))
}

pub(super) fn channel(node: &Node<'_>, verdict: Verdict) -> Checked<Spanned<SmolStr>> {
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
