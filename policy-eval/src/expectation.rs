//! A policy's own tests.

use policy_lang::tree::{Expect, Span, StatementKind};
use policy_lang::{Source, Verdict};

use crate::{Policy, Request};

/// One `expect` statement.
#[derive(Clone, Debug)]
pub struct Expectation<'p> {
    source: &'p Source,
    span: Span,
    line: u32,
    expect: &'p Expect,
    request: Request<'p>,
}

impl Policy {
    /// Every `expect`, by layer and then by line.
    pub fn expectations(&self) -> impl Iterator<Item = Expectation<'_>> {
        self.layers.iter().flat_map(|layer| {
            let source = &layer.document.source;
            layer.document.statements.iter().filter_map(move |statement| {
                let StatementKind::Expect(expect) = &statement.kind else { return None };
                // The parser builds it from checked attributes, so it is always a request.
                let request = Request::from_value(&expect.request).ok()?;
                let (span, line) = (statement.span, statement.line);
                Some(Expectation { source, span, line, expect, request })
            })
        })
    }
}

impl<'p> Expectation<'p> {
    /// The name that its layer was compiled under.
    pub fn file(&self) -> &'p str {
        self.source.name()
    }

    /// The line that it starts on, counted from 1.
    pub fn line(&self) -> u32 {
        self.line
    }

    /// The statement on one line, without comments.
    pub fn text(&self) -> String {
        self.source.one_line(self.span)
    }

    /// The verdict that it expects.
    pub fn verdict(&self) -> Verdict {
        self.expect.verdict
    }

    /// The channels after its `via`, sorted as [`Policy::channels`] sorts them.
    pub fn channels(&self) -> Option<Vec<&'p str>> {
        let mut channels: Vec<_> = self.expect.channels.as_ref()?.iter().map(|it| &**it).collect();
        channels.sort_unstable();
        channels.dedup();
        Some(channels)
    }

    #[doc(hidden)]
    pub fn json(&self) -> &'p serde_json::Value {
        &self.expect.request
    }

    /// The call that it describes.
    pub fn request(&self) -> Request<'p> {
        self.request
    }
}
