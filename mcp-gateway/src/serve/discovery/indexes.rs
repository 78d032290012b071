//! Keeps an index for as long as the servers' lists stay as they are.

use std::{
    collections::{HashSet, VecDeque},
    sync::Arc,
};

use rmcp::{ErrorData, model::Tool};
use tokio::sync::Mutex;

use super::OwnTool;
use crate::{search::Index, serve::route::Routes, unmatched::action_of};

/// Sessions with servers of their own may be offered different tools.
const MAX_KEPT: usize = 8;

/// The most recently used comes first.
#[derive(Default)]
pub(in crate::serve) struct Indexes(Mutex<VecDeque<Arc<Edition>>>);

/// Its lists are in the order of the routes.
pub(super) struct Edition {
    listed: Vec<Arc<[Tool]>>,
    /// The tools that a call can reach by name.
    pub(super) searchable: Vec<Vec<Tool>>,
    pub(super) index: Index,
}

impl Indexes {
    pub(super) async fn of(
        &self,
        routes: &Routes,
        listed: Vec<Arc<[Tool]>>,
    ) -> Result<Arc<Edition>, ErrorData> {
        // Held while indexing, so that concurrent searches share the work.
        let mut kept = self.0.lock().await;
        let is_same = |edition: &Arc<Edition>| {
            edition.listed.iter().zip(&listed).all(|(a, b)| Arc::ptr_eq(a, b) || a == b)
        };
        let edition = match kept.iter().position(is_same).and_then(|place| kept.remove(place)) {
            Some(edition) => edition,
            None => Arc::new(Edition::new(routes, listed).await?),
        };
        kept.push_front(Arc::clone(&edition));
        kept.truncate(MAX_KEPT);
        Ok(edition)
    }
}

impl Edition {
    async fn new(routes: &Routes, listed: Vec<Arc<[Tool]>>) -> Result<Self, ErrorData> {
        let (mut searchable, mut entries) = (Vec::new(), Vec::new());
        // Of two tools with one name the first counts, and gavel's own come before all.
        let mut taken = HashSet::from(OwnTool::ALL.map(|tool| tool.name().to_owned()));
        for (route, tools) in routes.all.iter().zip(&listed) {
            let mut tools = tools.to_vec();
            tools.retain(|tool| taken.insert(route.prefix.name(&tool.name)));
            entries.extend(tools.iter().map(|tool| {
                let action = action_of(&route.actions, &route.name, &tool.name);
                (action, route.prefix.name(&tool.name), tool.clone())
            }));
            searchable.push(tools);
        }
        let index = tokio::task::spawn_blocking(|| Index::new(entries)).await;
        let failed = |_| ErrorData::internal_error("gavel: the tools could not be indexed", None);
        Ok(Self { listed, searchable, index: index.map_err(failed)? })
    }
}
