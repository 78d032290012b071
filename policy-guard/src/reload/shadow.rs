//! A second policy, which is decided beside the one in force and changes nothing.

use std::{
    io,
    path::PathBuf,
    sync::{Arc, PoisonError, RwLock},
};

use policy_eval::Policy;

use super::{Watcher, files::WatchedFiles, watch::compile};
use crate::{Guard, background::Repeating, inventory::Shadow};

/// Shared by each policy that a guard has in force.
#[derive(Clone, Default)]
pub(crate) struct ShadowSlot(Arc<RwLock<Option<Arc<Shadow>>>>);

impl ShadowSlot {
    pub(crate) fn get(&self) -> Option<Arc<Shadow>> {
        self.0.read().unwrap_or_else(PoisonError::into_inner).clone()
    }

    pub(crate) fn set(&self, shadow: Option<Shadow>) {
        *self.0.write().unwrap_or_else(PoisonError::into_inner) = shadow.map(Arc::new);
    }
}

impl Guard {
    /// Decides each call by `policy` too, or with `None` stops that. Where the two differ is kept
    /// in the [inventory](crate::Inventory::shadows), so the guard needs a store.
    pub fn set_shadow(&self, policy: impl Into<Option<Policy>>) {
        self.loaded().shadow.set(policy.into().map(Shadow::new));
    }

    /// Loads the shadow from `layers`, its files in order, now and whenever they change. While
    /// they are missing or broken that is logged, and the inventory says that calls were missed.
    ///
    /// # Errors
    /// When no thread can be started.
    pub fn watch_shadow(
        &self,
        layers: impl IntoIterator<Item = impl Into<PathBuf>>,
    ) -> io::Result<Watcher> {
        let (slot, mut files) = (self.loaded().shadow.clone(), WatchedFiles::default());
        files.watch(layers.into_iter().map(Into::into).collect());
        slot.set(Some(load(&files, None)));
        let round = move || {
            if files.poll() {
                slot.set(Some(load(&files, None)));
            }
        };
        let interval = WatchedFiles::INTERVAL;
        Ok(Watcher { _thread: Repeating::start("gavel-shadow", interval, interval, round)? })
    }

    /// The same once, with a `last` layer, by name and text, that is in no file.
    #[doc(hidden)]
    pub fn load_shadow(&self, layers: Vec<PathBuf>, last: Option<(&str, &str)>) {
        let mut files = WatchedFiles::default();
        files.watch(layers);
        self.loaded().shadow.set(Some(load(&files, last)));
    }
}

fn load(files: &WatchedFiles, last: Option<(&str, &str)>) -> Shadow {
    compile(files, last).map_or_else(
        |errors| {
            let fault = errors.into_iter().next().unwrap_or_default();
            tracing::error!("THE SHADOW POLICY IS NOT BEING TRIED: {fault}");
            let names = files.texts().map(|(path, _)| path.display().to_string());
            Shadow::broken(names.chain(last.map(|(name, _)| name.to_owned())), fault)
        },
        Shadow::new,
    )
}
