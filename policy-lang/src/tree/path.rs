//! Patterns for `under`.

use smol_str::SmolStr;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct PathPattern {
    pub anchor: Anchor,
    /// No empty or `.` component, and no `**` that is last, doubled or right after `Anywhere`.
    pub components: Vec<Component>,
}

/// Where a pattern starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Anchor {
    /// `/`
    Root,
    /// `**/`
    Anywhere,
    /// `./`
    Cwd,
    /// `~/`
    Home,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Component {
    /// One component, in which `*` matches any run of characters.
    Name(SmolStr),
    /// `**`
    AnyDepth,
}
