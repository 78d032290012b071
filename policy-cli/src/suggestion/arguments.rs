//! What an action's arguments were, as far as rules can use it.

use policy_eval::kinds::{Kinds, Meaning};
use policy_guard::{ActionSummary, ArgumentSummary};

pub(super) struct Arguments<'a> {
    action: &'a ActionSummary,
    /// Those that held paths, and that a rule can name.
    paths: Vec<&'a ArgumentSummary>,
    /// Those that held paths under a key that was not kept.
    nameless: Vec<&'a ArgumentSummary>,
}

impl<'a> Arguments<'a> {
    pub(super) fn of(action: &'a ActionSummary) -> Self {
        // Of a call without kinds, only the key tells.
        let is_path = |argument: &&ArgumentSummary| {
            argument.kinds().count(|kinds| kinds.has(Kinds::PATH)) > 0
                || (action.calls_without_kinds() > 0 && means(argument, Meaning::Path))
        };
        let arguments = action.arguments().iter().filter(is_path);
        let (paths, nameless) = arguments.partition(|it| attribute(it).is_some());
        Self { action, paths, nameless }
    }

    /// The attributes that hold paths.
    pub(super) fn path_names(&self) -> Vec<String> {
        let mut names: Vec<_> = self.paths.iter().filter_map(|it| attribute(it)).collect();
        names.sort();
        names.dedup();
        names
    }

    /// How many of their values passed `test`.
    pub(super) fn paths(&self, test: impl Fn(Kinds) -> bool) -> u64 {
        self.paths.iter().map(|it| it.kinds().count(&test)).fold(0, u64::saturating_add)
    }

    /// Whether a value passed `test` where no rule can test it.
    pub(super) fn has_nameless(&self, test: impl Fn(Kinds) -> bool) -> bool {
        self.nameless.iter().any(|it| it.kinds().count(&test) > 0)
    }

    /// Whether every call had a path.
    pub(super) fn always_has_path(&self, calls: u64) -> bool {
        self.paths.iter().any(|it| it.present() >= calls && it.types() == ["string"])
    }

    /// Whether some paths went unseen, or may be absent or of a type that no test is sure of.
    pub(super) fn has_gaps(&self) -> bool {
        self.action.arguments_cut() || self.paths.iter().any(|path| self.is_irregular(path))
    }

    /// Whether a test on it may meet something other than the strings that were counted.
    fn is_irregular(&self, path: &ArgumentSummary) -> bool {
        let own = path.path().replace("[]", "");
        let misfits = |other: &ArgumentSummary| {
            let (name, is_item) = (other.path().replace("[]", ""), other.path().ends_with("[]"));
            let fits = |kind: &&str| match *kind {
                "string" => self.paths.iter().any(|it| it.path() == other.path()) && name == own,
                "object" => name != own,
                "array" | "null" => !is_item,
                _ => false,
            };
            let leads_to_it = name == own || own.starts_with(&format!("{name}."));
            leads_to_it && !other.types().iter().all(fits)
        };
        path.path().contains("[].") || self.action.arguments().iter().any(misfits)
    }

    /// The first that held a value of one of these kinds.
    pub(super) fn holding(&self, kinds: Kinds) -> Option<&'a ArgumentSummary> {
        self.action.arguments().iter().find(|it| it.kinds().count(|it| it.has(kinds)) > 0)
    }

    /// The first string whose key has this meaning.
    pub(super) fn meaning(&self, meaning: Meaning) -> Option<&'a ArgumentSummary> {
        self.action.arguments().iter().find(|it| means(it, meaning))
    }
}

fn means(argument: &ArgumentSummary, meaning: Meaning) -> bool {
    let key = argument.path().trim_end_matches("[]").rsplit('.').next().unwrap_or_default();
    argument.types().contains(&"string") && Meaning::of(key.trim_matches('"')) == meaning
}

/// The argument as a rule names it, unless a key was not kept or is an odd one.
pub(super) fn attribute(argument: &ArgumentSummary) -> Option<String> {
    let is_plain = |key: &str| {
        !key.is_empty() && key.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c))
    };
    let is_nameable = argument.path().split('.').all(|key| {
        let key = key.trim_end_matches("[]");
        is_plain(key.strip_prefix('"').and_then(|it| it.strip_suffix('"')).unwrap_or(key))
    });
    is_nameable.then(|| argument.path().replace("[]", ""))
}
