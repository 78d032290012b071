//! Keeps an index for as long as the servers' lists stay as they are.

use std::{collections::VecDeque, sync::Arc};

use tokio::sync::Mutex;

use crate::{
    protocol::tool::{Tool, ToolList},
    search::Index,
};

/// Sessions with servers of their own may be offered different tools.
const MAX_KEPT: usize = 8;

/// An index, with the lists that it was made of.
type Kept = (Vec<Arc<ToolList>>, Arc<Index>);

/// The most recently used comes first.
#[derive(Default)]
pub(super) struct Indexes(Mutex<VecDeque<Kept>>);

impl Indexes {
    /// `entries` gives each tool of `listed`, with its action and the name that a client calls it by.
    pub(super) async fn of(
        &self,
        listed: &[Arc<ToolList>],
        entries: impl FnOnce() -> Vec<(String, String, Arc<Tool>)>,
    ) -> Option<Arc<Index>> {
        // Held while indexing, so that concurrent searches share the work.
        let mut kept = self.0.lock().await;
        let is_same = |(lists, _): &Kept| lists.iter().zip(listed).all(|(a, b)| a.is_same(b));
        let index = match kept.iter().position(is_same).and_then(|place| kept.remove(place)) {
            Some((_, index)) => index,
            None => {
                let entries = entries();
                Arc::new(tokio::task::spawn_blocking(|| Index::new(entries)).await.ok()?)
            }
        };
        kept.push_front((listed.to_vec(), Arc::clone(&index)));
        kept.truncate(MAX_KEPT);
        Some(index)
    }
}
