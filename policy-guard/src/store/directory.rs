//! Where approvers are listed, so that an answer can be held to who they are now.

use std::sync::Arc;

use super::Store;

pub(crate) type Directory = Arc<dyn Fn(&str, &str) -> Listing + Send + Sync>;

/// What a list of people says of one of them; see [`Store::directory`].
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Listing {
    /// This process cannot read that list, so their answers stand.
    Unknown,
    /// They are not on it.
    Removed,
    /// They are on it.
    Listed {
        /// The tenant that they are confined to.
        tenant: Option<String>,
        /// Their roles.
        roles: Vec<String>,
    },
}

impl Store {
    /// Checks each answer again before it counts. `find` gets the
    /// [source](crate::Approver::source) and the name of whoever gave it. It runs while the store
    /// is locked, so it must be quick and must not use the store.
    #[must_use]
    pub fn directory(self, find: impl Fn(&str, &str) -> Listing + Send + Sync + 'static) -> Self {
        Self { directory: Some(Arc::new(find)), ..self }
    }
}
