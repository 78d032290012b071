//! One `under` pattern.

use policy_lang::Root;
use policy_lang::tree::{Anchor, Component, PathPattern};
use smol_str::SmolStr;

use super::path::{below, first_component, fold};
use super::{Glob, Path, Place};
use crate::Truth;
use crate::request::Call;

pub(crate) struct Directory {
    pub(super) anchor: Anchor,
    exact: Route,
    /// Only where folding changes it.
    folded: Option<Box<Route>>,
}

/// The way from a pattern's anchor to the directories that it names.
enum Route {
    Plain(SmolStr),
    /// `None` is `**`.
    Wild(Box<[Option<Glob>]>),
}

/// The attribute that gives an anchor's directory.
pub(super) fn start_of(anchor: Anchor) -> Option<Root> {
    match anchor {
        Anchor::Cwd => Some(Root::Cwd),
        Anchor::Home => Some(Root::Home),
        Anchor::Root | Anchor::Anywhere => None,
    }
}

impl Directory {
    pub(crate) fn new(pattern: &PathPattern) -> Self {
        let parts = pattern.components.iter().map(|part| match part {
            Component::Name(name) => Some(Glob::new(name)),
            Component::AnyDepth => None,
        });
        Self::of_parts(pattern.anchor, parts)
    }

    /// A part is one component, or `None` for `**`.
    pub(crate) fn of_parts(anchor: Anchor, parts: impl Iterator<Item = Option<Glob>>) -> Self {
        let leading = (anchor == Anchor::Anywhere).then_some(None);
        let parts: Box<[_]> = leading.into_iter().chain(parts).collect();
        let folded: Box<[_]> = parts.iter().map(|it| Some(it.as_ref()?.respelt(fold))).collect();
        let folded = (folded != parts).then(|| Box::new(Route::new(folded)));
        Self { anchor, exact: Route::new(parts), folded }
    }

    pub(crate) fn of_path(path: &Path<'_>) -> Self {
        Self::of_parts(Anchor::Root, names(path.exact()))
    }

    /// Its components after the anchor, as a file system that ignores case sees them.
    pub(super) fn folded_parts(&self) -> Vec<Option<Glob>> {
        match self.folded.as_deref().unwrap_or(&self.exact) {
            Route::Plain(path) => names(path).collect(),
            Route::Wild(parts) => parts.to_vec(),
        }
    }

    /// The directory that testing `place` needs and the call lacks.
    pub(crate) fn lacks(&self, place: &Place<'_>, call: &dyn Call) -> Option<Root> {
        if !place.absolute && self.anchor != Anchor::Anywhere {
            return Some(Root::Cwd);
        }
        start_of(self.anchor).filter(|&root| Path::of_host(call, root).is_none())
    }

    #[inline]
    pub(crate) fn holds(&self, place: &Place<'_>, call: &dyn Call) -> Truth {
        if !place.absolute && self.anchor != Anchor::Anywhere {
            return Truth::Unsure;
        }
        let path = &place.path;
        let folded = self.folded.as_deref().unwrap_or(&self.exact);
        let Some(root) = start_of(self.anchor) else {
            let differs = path.changes_when_folded() || self.folded.is_some();
            return graded(self.exact.leads_to(path.exact()), || {
                differs && folded.leads_to(path.folded())
            });
        };
        let Some(start) = Path::of_host(call, root) else { return Truth::Unsure };
        let reaches = |route: &Route, path, start| {
            below(path, start).is_some_and(|rest| route.leads_to(rest))
        };
        graded(reaches(&self.exact, path.exact(), start.exact()), || {
            reaches(folded, path.folded(), start.folded())
        })
    }
}

pub(super) fn names(path: &str) -> impl Iterator<Item = Option<Glob>> {
    path.split('/').filter(|name| !name.is_empty()).map(|name| Some(Glob::of_pieces([name])))
}

impl Place<'_> {
    pub(crate) fn is_under(&self, directory: &Path<'_>) -> Truth {
        if !self.absolute {
            return Truth::Unsure;
        }
        graded(below(self.path.exact(), directory.exact()).is_some(), || {
            below(self.path.folded(), directory.folded()).is_some()
        })
    }
}

/// A match only after folding depends on the file system.
#[inline]
fn graded(exactly: bool, when_folded: impl FnOnce() -> bool) -> Truth {
    if exactly {
        Truth::True
    } else if when_folded() {
        Truth::Unsure
    } else {
        Truth::False
    }
}

impl Route {
    fn new(parts: Box<[Option<Glob>]>) -> Self {
        let names = parts.iter().map(|part| {
            part.as_ref().filter(|glob| glob.pieces.is_empty()).map(|glob| glob.prefix.as_str())
        });
        match names.collect::<Option<Vec<_>>>() {
            Some(names) => Self::Plain(names.join("/").into()),
            None => Self::Wild(parts),
        }
    }

    /// Whether `path`, or a directory above it, is at the end of this route.
    #[inline]
    fn leads_to(&self, path: &str) -> bool {
        match self {
            Self::Plain(directory) => below(path, directory).is_some(),
            Self::Wild(parts) => wild_route_leads_to(parts, path),
        }
    }
}

/// Each run between two `**` takes its earliest match, so no choice is ever undone.
fn wild_route_leads_to(parts: &[Option<Glob>], path: &str) -> bool {
    fn after<'p>(run: &[Option<Glob>], path: &'p str) -> Option<&'p str> {
        run.iter().flatten().try_fold(path, |path, glob| {
            first_component(path).filter(|(name, _)| glob.matches(name)).map(|(_, rest)| rest)
        })
    }
    let mut runs = parts.split(Option::is_none);
    let Some(rest) = runs.next().and_then(|first| after(first, path)) else { return false };
    runs.try_fold(rest, |mut rest, run| {
        loop {
            match after(run, rest) {
                Some(rest) => return Some(rest),
                None => rest = first_component(rest)?.1,
            }
        }
    })
    .is_some()
}
