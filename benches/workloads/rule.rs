//! A rule, in terms that every engine can express.

pub(crate) struct Rule {
    pub(crate) effect: Effect,
    pub(crate) action: Action,
    /// All must hold.
    pub(crate) tests: Vec<Test>,
}

#[derive(Clone, Copy)]
pub(crate) enum Effect {
    Allow,
    Ask,
    Deny,
}

pub(crate) enum Action {
    Exact(String),
    Prefix(String),
}

/// A request that reaches a test always has the field that it reads, well typed and normalised.
pub(crate) enum Test {
    ScopeIs(&'static str),
    TenantIs(String),
    UserIs(String),
    UserIn(Vec<String>),
    AmountAtLeast(i64),
    AmountBelow(i64),
    /// `args.path` is this directory or lies below it.
    PathUnder(String),
    /// The host of `args.url` is this one.
    UrlAt(String),
}

impl Effect {
    /// Five allows, an ask and a deny in every seven: a period that no kind of rule shares.
    pub(super) fn of_rule(index: usize) -> Self {
        match index % 7 {
            2 => Self::Ask,
            5 => Self::Deny,
            _ => Self::Allow,
        }
    }
}
