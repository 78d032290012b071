//! The kinds of a path.

use std::sync::LazyLock;

use policy_lang::Root;
use policy_lang::tree::{Anchor, Component, PathPattern};

use super::Kinds;
use crate::matching::{DirectorySet, Path, PathDoubt, Place, gaps};
use crate::shell::bash::glob;
use crate::{Call, Truth};

/// The well-known secrets, as the starter policy bans them.
pub const SECRETS: [&str; 23] = [
    "**/.env",
    "**/.env.local",
    "**/.env.production",
    "**/.env.development",
    "**/.env.staging",
    "**/.env.test",
    "**/.env.*.local",
    "**/.ssh",
    "**/.aws",
    "**/.gnupg",
    "**/.netrc",
    "**/.git-credentials",
    "**/.npmrc",
    "**/.pypirc",
    "**/.kube/config",
    "**/.docker/config.json",
    "**/.config/gh",
    "**/.config/gcloud",
    "**/id_rsa",
    "**/id_ed25519",
    "**/*.pem",
    "/etc/shadow",
    "/proc/*/environ",
];

/// What git runs, and what says what an agent may do. The starter policy asks before each write.
pub const SETTINGS: [&str; 13] = [
    "**/.git",
    "./.git",
    "**/HEAD",
    "**/*.policy",
    "**/gavel.toml",
    "**/.mcp.json",
    "./.claude",
    "./.codex",
    "**/.cursor",
    "**/.gemini",
    "**/.copilot",
    "**/.github/hooks",
    "**/.github/copilot",
];

static SECRET_SET: LazyLock<DirectorySet> = LazyLock::new(|| set_of(&SECRETS));
static SETTINGS_SET: LazyLock<DirectorySet> = LazyLock::new(|| set_of(&SETTINGS));
static CWD: LazyLock<DirectorySet> = LazyLock::new(|| set_of(&["."]));
static HOME: LazyLock<DirectorySet> = LazyLock::new(|| set_of(&["~"]));

fn set_of(patterns: &[&str]) -> DirectorySet {
    let read = |text: &&str| {
        let mut parts = text.split('/');
        let anchor = match parts.next() {
            Some("**") => Anchor::Anywhere,
            Some(".") => Anchor::Cwd,
            Some("~") => Anchor::Home,
            _ => Anchor::Root,
        };
        PathPattern { anchor, components: parts.map(|it| Component::Name(it.into())).collect() }
    };
    DirectorySet::new(&Vec::from_iter(patterns.iter().map(read)))
}

pub(super) fn of_path(path: &str, call: &dyn Call) -> Kinds {
    match Place::of(path, call) {
        Ok(place) => {
            sort(|set| set.holds(&place, call), call) | Kinds::ABSOLUTE.when(path.starts_with('/'))
        }
        Err(PathDoubt::Needs(Root::Cwd)) => Kinds::NO_CWD | Kinds::UNCLEAR,
        Err(_) => Kinds::UNCLEAR,
    }
}

/// A step's path may be a glob, a whole directory, or not known.
pub(super) fn of_step(path: &str, call: &dyn Call) -> Kinds {
    if glob::is_literal(path) {
        return of_path(path, call);
    }
    sort(|set| gaps::is_under(path, set.directories(), call), call)
}

fn sort(is_under: impl Fn(&DirectorySet) -> Truth, call: &dyn Call) -> Kinds {
    let secret = match is_under(&SECRET_SET) {
        Truth::True => Kinds::SECRET,
        Truth::Unsure => Kinds::UNCLEAR,
        Truth::False => Kinds::NONE,
    };
    if Path::of_host(call, Root::Cwd).is_none() {
        return secret | Kinds::NO_CWD;
    }
    let place = match is_under(&CWD) {
        Truth::True => {
            Kinds::IN_CWD | Kinds::SETTINGS.when(is_under(&SETTINGS_SET) != Truth::False)
        }
        Truth::Unsure => Kinds::UNCLEAR,
        Truth::False if is_under(&HOME) == Truth::True => Kinds::IN_HOME,
        Truth::False => Kinds::OUTSIDE,
    };
    secret | place
}
