//! A step's path that is a glob, a whole directory, or not known.

use policy_lang::tree::Anchor;

use super::directory::{names, start_of};
use super::{Directory, Path, Place};
use crate::Truth;
use crate::request::Call;
use crate::shell::bash::glob::{self, BETWEEN, WHOLE};

/// The path, if it is one plain path for every test but `under`.
pub(crate) fn plain(gaps: &str) -> Option<&str> {
    gaps.strip_suffix(WHOLE).filter(|path| glob::is_literal(path))
}

/// One path that it may be, with each wildcard as a character that only a wildcard matches.
pub(crate) fn sample(gaps: &str) -> Option<&str> {
    glob::is_known(gaps).then(|| gaps.trim_end_matches(WHOLE))
}

/// What `under` these directories comes to for every name that it can match.
pub(crate) fn is_under(gaps: &str, directories: &[Directory], call: &dyn Call) -> Truth {
    let Some(path) = sample(gaps) else { return Truth::Unsure };
    let shallow = path.replace(BETWEEN, "");
    let (Ok(place), Ok(shallow)) = (Place::of(path, call), Place::of(&shallow, call)) else {
        return Truth::Unsure;
    };
    Truth::any(directories.iter().map(|directory| {
        match (directory.holds(&place, call), directory.holds(&shallow, call)) {
            (Truth::True, Truth::True) => Truth::True,
            (Truth::False, Truth::False)
                if !may_reach(directory, &place, gaps.ends_with(WHOLE), call) =>
            {
                Truth::False
            }
            _ => Truth::Unsure,
        }
    }))
}

fn may_reach(directory: &Directory, place: &Place<'_>, is_whole: bool, call: &dyn Call) -> bool {
    let start = start_of(directory.anchor).and_then(|root| Path::of_host(call, root));
    let mut parts: Vec<_> = start.iter().flat_map(|it| names(it.folded())).collect();
    parts.extend(directory.folded_parts());
    while parts.pop_if(|part| part.is_none()).is_some() {}
    // The places in the pattern that the components so far can lead to, ascending.
    let mut reached = vec![0];
    for name in place.path.folded().split('/').filter(|it| !it.is_empty()) {
        let mut next = Vec::new();
        for mut at in reached {
            if name == BETWEEN {
                // These directories are not judged, but lead on to the pattern's last name.
                next.extend(at..parts.len());
                break;
            }
            while let Some(None) = parts.get(at) {
                next.push(at);
                at += 1;
            }
            let Some(Some(part)) = parts.get(at) else { return true };
            next.extend(glob::meets(name, part.texts()).then_some(at + 1));
        }
        next.sort_unstable();
        next.dedup();
        if next.last() == Some(&parts.len()) {
            return true;
        }
        reached = next;
    }
    is_whole && directory.anchor != Anchor::Anywhere && !reached.is_empty()
}
