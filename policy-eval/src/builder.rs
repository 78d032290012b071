//! From policy text to a [`Policy`].

use std::fmt;

use policy_lang::tree::{Document, StatementKind};
use policy_lang::{Diagnostic, Severity};

use crate::Policy;
use crate::layer::Layer;

/// Gathers the layers of a [`Policy`].
///
/// Each layer is decided alone and the strictest verdict wins, so a layer can only narrow.
///
/// ```
/// use policy_eval::{Policy, Request, Verdict};
///
/// let policy = Policy::builder()
///     .layer("team.policy", "allow git.*")
///     .layer("org.policy", "default allow\ndeny git.push")
///     .build()?;
/// assert_eq!(policy.decide(&Request::new("git.log")).verdict(), Verdict::Allow);
/// assert_eq!(policy.decide(&Request::new("git.push")).verdict(), Verdict::Deny);
/// # Ok::<(), policy_eval::CompileError>(())
/// ```
#[derive(Debug, Default)]
#[must_use]
pub struct PolicyBuilder {
    layers: Vec<Result<Document, Vec<Diagnostic>>>,
    host_enforces_limits: bool,
}

impl PolicyBuilder {
    /// Adds a layer. `file` only names it in errors and decisions.
    pub fn layer(mut self, file: &str, text: &str) -> Self {
        self.layers.push(parse(file, text));
        self
    }

    /// Accepts `limit` statements, on your word that you enforce what [`Policy::charges`] returns.
    pub fn host_enforces_limits(mut self) -> Self {
        self.host_enforces_limits = true;
        self
    }

    /// Compiles the layers. With none, every call is denied.
    ///
    /// # Errors
    /// With every bad statement of every layer.
    pub fn build(self) -> Result<Policy, CompileError> {
        let (mut documents, mut diagnostics) = (Vec::new(), Vec::new());
        for layer in self.layers {
            match layer {
                Ok(document) => {
                    if !self.host_enforces_limits {
                        diagnostics.extend(unenforced_limits(&document));
                    }
                    documents.push(document);
                }
                Err(errors) => diagnostics.extend(errors),
            }
        }
        if !diagnostics.is_empty() {
            return Err(CompileError { diagnostics });
        }
        let layers = documents.into_iter().enumerate().map(|(at, it)| Layer::compile(it, at));
        Ok(Policy { layers: layers.collect() })
    }
}

/// Reads one file, and checks what `policy-lang` cannot.
pub(crate) fn parse(file: &str, text: &str) -> Result<Document, Vec<Diagnostic>> {
    let document = policy_lang::parse(file, text)?;
    let mut errors = crate::shell::bad_patterns(&document);
    errors.sort_by_key(|error| error.span().start);
    if errors.is_empty() { Ok(document) } else { Err(errors) }
}

fn unenforced_limits(document: &Document) -> impl Iterator<Item = Diagnostic> {
    let limits = document.statements.iter().filter(|it| matches!(it.kind, StatementKind::Limit(_)));
    limits.map(|limit| {
        let message = "a `limit` needs state, and nothing here would enforce it";
        Diagnostic::new(Severity::Error, "unenforced-limit", &document.source, limit.span, message)
            .with_help("remove it, or load the policy in a host that enforces limits")
    })
}

/// Why no policy was made. It displays as each error with its source underlined.
#[derive(Clone)]
pub struct CompileError {
    diagnostics: Vec<Diagnostic>,
}

impl CompileError {
    /// The errors, by layer and then by line. There is at least one.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }
}

impl fmt::Display for CompileError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (at, diagnostic) in self.diagnostics.iter().enumerate() {
            let gap = if at == 0 { "" } else { "\n\n" };
            write!(f, "{gap}{}", diagnostic.render(false).trim_end())?;
        }
        Ok(())
    }
}

/// The same as `Display`, since this is what a `main` that returns it prints.
impl fmt::Debug for CompileError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\n{self}")
    }
}

impl std::error::Error for CompileError {}
