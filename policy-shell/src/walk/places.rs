//! The directories that a line may be in.

use std::rc::Rc;

use super::Walker;
use crate::table::Style;
use crate::word::Word;
use crate::{Command, Kind, Unknown, glob, path};

/// Any more places are one that is not known.
const MOST_PLACES: usize = 32;

/// `None` is a directory that is not known.
type Directory = Option<Rc<str>>;

#[derive(Clone, Default, PartialEq)]
struct Place {
    current: Directory,
    /// Where `cd -` goes.
    previous: Directory,
    /// Where `popd` goes, last first.
    stack: Vec<Directory>,
}

/// There are none after `exit`.
#[derive(Clone, Default, PartialEq)]
pub(super) struct Places(Vec<Place>);

impl Places {
    pub(super) fn at(directory: Option<String>) -> Self {
        Self(vec![Place { current: directory.map(Rc::from), ..Place::default() }])
    }

    pub(super) fn len(&self) -> usize {
        self.0.len()
    }

    pub(super) fn add(&mut self, other: &Self) {
        other.0.iter().for_each(|place| self.insert(place));
    }

    fn insert(&mut self, place: &Place) {
        let is_full = self.0.len() >= MOST_PLACES;
        match self.0.iter_mut().find(|it| it.current == place.current) {
            Some(same) => {
                same.previous.take_if(|it| Some(&*it) != place.previous.as_ref());
                if same.stack != place.stack {
                    same.stack.clear();
                }
            }
            None if is_full && place.current.is_some() => self.insert(&Place::default()),
            None => self.0.push(place.clone()),
        }
    }

    pub(super) fn directories(&self) -> impl Iterator<Item = Option<&str>> {
        self.0.iter().map(|place| place.current.as_deref())
    }

    /// The directory, if there is one and it is absolute.
    pub(super) fn only(&self) -> Option<&str> {
        let [only] = &*self.0 else { return None };
        only.current.as_deref().filter(|it| it.starts_with('/'))
    }

    /// Where each goes with `cd TARGET`.
    pub(super) fn moved(&self, target: &Word) -> Self {
        let readings = path::readings(&target.text).filter(|_| target.is_known());
        let only = readings.as_deref().and_then(|it| it.first().filter(|_| it.len() == 1));
        self.map(|place| {
            let from = place.current.as_deref().or(target.text.starts_with('/').then_some("/"));
            let joined = from.zip(only).and_then(|(from, target)| path::join(from, target));
            // Its wildcards are directories, which a later `..` must not be taken to undo.
            joined.filter(|it| !it.contains(glob::BETWEEN)).map(Rc::from)
        })
    }

    fn map(&self, go: impl Fn(&mut Place) -> Directory) -> Self {
        let mut moved = Self::default();
        for mut place in self.0.iter().cloned() {
            let next = go(&mut place);
            place.previous = std::mem::replace(&mut place.current, next);
            moved.insert(&place);
        }
        moved
    }
}

/// Where a line may be after a command that succeeds, and after one that fails.
#[derive(Clone, Default)]
pub(super) struct Outcome {
    pub(super) success: Places,
    pub(super) failure: Places,
}

impl Outcome {
    pub(super) fn either(mut self) -> Places {
        self.success.add(&self.failure);
        self.success
    }
}

impl Walker<'_> {
    pub(super) fn stay(&self) -> Outcome {
        Outcome { success: self.places.clone(), failure: self.places.clone() }
    }

    /// Goes on from `places`. Code that seems out of reach is still judged, from anywhere.
    pub(super) fn go(&mut self, places: Places) {
        self.places = if places.len() == 0 { self.facts.places.clone() } else { places };
        if self.facts.drifts {
            self.places.add(&self.facts.places);
            self.places.add(&Places::at(None));
        }
    }

    /// `cd`, `pushd` or `popd`, with its operands.
    pub(super) fn change_directory(
        &mut self,
        command: &std::sync::Arc<Command>,
        operands: &[&Word],
    ) -> Outcome {
        let reading = &command.reading;
        let is_odd = reading.options.iter().any(|it| it.switch.is_none())
            || operands.iter().any(|it| it.text.starts_with('+'));
        let searches =
            |it: &Word| !["/", "./", "../"].iter().any(|start| it.text.starts_with(start));
        let mut before = self.places.clone();
        if reading.is(Style::Pushd) {
            before.0.iter_mut().for_each(|it| it.stack.push(it.current.clone()));
        }
        let success = match operands {
            _ if is_odd || !self.trusts("DIRSTACK") => {
                before.map(|it| it.stack.drain(..).next_back().and(None))
            }
            [] if reading.is(Style::Popd) => before.map(|it| it.stack.pop().flatten()),
            [] if reading.is(Style::Cd) => before.moved(&self.home()),
            [only] if only.text == "-" => {
                let is_trusted = self.trusts("OLDPWD") && self.trusts("PWD");
                before.map(|it| it.previous.clone().filter(|_| is_trusted))
            }
            [only] if !searches(only) || self.trusts("CDPATH") => before.moved(only),
            _ => before.map(|it| it.stack.drain(..).next_back().and(None)),
        };
        for directory in success.directories() {
            let unknown = directory.is_none().then(|| match operands {
                [only] if !only.is_known() => Unknown::word(only),
                _ => Unknown::text(command.shown(), "goes to a directory that is not known"),
            });
            let path = directory.map_or_else(|| glob::UNKNOWN.into(), str::to_owned);
            self.push(Kind::Read, path, command, unknown);
        }
        self.facts.places.add(&success);
        self.facts.drifts |= self.is_deferred;
        self.visited.add(&success);
        Outcome { success, failure: self.places.clone() }
    }
}
