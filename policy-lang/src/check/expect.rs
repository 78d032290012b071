//! The `expect` statement.

use super::declarations::Kind;
use super::names::Definition;
use super::request::{self, RequestBuilder};
use super::statement::{action, channel, verdict};
use super::{Checker, attribute, literal};
use crate::problem::{Checked, Problem};
use crate::syntax::{Children, Syntax};
use crate::tree::Expect;

impl Checker<'_> {
    pub(super) fn expect(&mut self, mut parts: Children<'_>) -> Checked<Expect> {
        let verdict = verdict(&parts.required()?);
        let node = parts.required()?;
        let is_pattern = node.syntax() == Syntax::pattern && node.text().contains('*');
        if is_pattern || node.syntax() == Syntax::reference {
            let help =
                "name an action that the pattern covers, or use quotes if its name holds a `*`";
            let message = "`expect` tests one action, not a pattern";
            return Err(Problem::new("bad-action", node.span(), message).help(help));
        }
        let action = action(literal::text(&node)?, node.span())?;
        // Only what a `$name` gave may be overridden, so what is written out is also kept apart.
        let (mut request, mut written) =
            (RequestBuilder::new(&action.value), RequestBuilder::new(""));
        let mut given = Vec::new();
        for node in parts.optional(Syntax::with_clause).into_iter().flat_map(|it| it.children()) {
            if node.syntax() == Syntax::assignment {
                let mut sides = node.children();
                let attribute = attribute::resolve(&sides.required()?)?;
                sides.optional(Syntax::equals);
                let value =
                    request::value(&attribute.value, &sides.required()?, Some(&mut self.names))?;
                written.insert(&attribute, ().into())?;
                request.replace(&attribute.value, value);
                given.push(attribute);
            } else if let Definition::Request(part, size) =
                self.names.look_up(&node, Kind::Request)?
            {
                self.names.expand(size + part.len(), node.span())?;
                for (attribute, value) in part.iter() {
                    let attribute = node.spanned(attribute.clone());
                    written.require_vacant(&attribute).map_err(|problem| {
                        problem.help("put the `$name` first: what follows it overrides it")
                    })?;
                    request.replace(&attribute.value, value.clone());
                    given.push(attribute);
                }
            }
        }
        let channels = parts.optional(Syntax::channels_clause).map(|clause| {
            clause.children().map(|it| Ok(channel(&it, verdict)?.value)).collect::<Checked<_>>()
        });
        Ok(Expect {
            verdict,
            request: request.finish(),
            action,
            given,
            channels: channels.transpose()?,
        })
    }
}
