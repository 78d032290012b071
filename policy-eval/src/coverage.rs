//! Finds the statements whose action patterns match an action.

use foldhash::HashMap;
use smol_str::SmolStr;

use crate::Rule;
use crate::matching::{Glob, GlobIndex, Hits, RequiredLiteral, Shelves};

/// A tree finds only statements that fire; this finds them all. `except` is not applied.
pub(crate) struct Coverage {
    named: HashMap<SmolStr, Vec<usize>>,
    index: GlobIndex,
    wildcards: Shelves<(Glob, usize)>,
}

impl Coverage {
    pub(crate) fn new(rules: &[Rule]) -> Self {
        let (mut index, mut wildcards) = (GlobIndex::default(), Shelves::new());
        let mut named: HashMap<SmolStr, Vec<usize>> = HashMap::default();
        for (place, rule) in rules.iter().enumerate() {
            for pattern in rule.actions().iter().map(|action| &action.value) {
                if pattern.contains('*') {
                    let glob = Glob::new(pattern);
                    let item = (glob.clone(), place);
                    wildcards.file(item, |fresh| index.insert(RequiredLiteral::of(&glob), fresh));
                } else {
                    named.entry(pattern.clone()).or_default().push(place);
                }
            }
        }
        index.finish(|slot| slot);
        Self { named, index, wildcards }
    }

    /// Their places, in the order of the file.
    pub(crate) fn find(&self, action: &str) -> Vec<usize> {
        let mut places = self.named.get(action).cloned().unwrap_or_default();
        let mut hits = Hits::default();
        self.index.find(action, &mut |slot| hits.add(slot));
        let candidates = hits.distinct().iter().flat_map(|&slot| self.wildcards.get(slot));
        places.extend(candidates.filter(|(glob, _)| glob.matches(action)).map(|(_, place)| place));
        places.sort_unstable();
        places.dedup();
        places
    }
}
