//! Whether a handler that forwards its call has sent it.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering},
};

/// Whether a call may have reached whoever runs it. Clones share the answer, which starts as yes.
///
/// A run that ends while its call is held has the outcome `not_run`.
#[derive(Debug, Clone, Default)]
pub struct Delivery {
    is_held: Arc<AtomicBool>,
}

impl Delivery {
    /// Says that the call has not been sent on, or is known never to have arrived.
    pub fn hold(&self) {
        self.is_held.store(true, Ordering::SeqCst);
    }

    /// Says that the call may have arrived.
    pub fn send(&self) {
        self.is_held.store(false, Ordering::SeqCst);
    }

    /// Final only once the handler's future is dropped, since that may withdraw the call.
    pub fn is_held(&self) -> bool {
        self.is_held.load(Ordering::SeqCst)
    }
}
