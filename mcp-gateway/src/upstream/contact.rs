//! What all the connections to one server have learnt of it. It outlasts each of them.

use std::{
    sync::{Arc, Mutex},
    time::SystemTime,
};

use crate::{error::Error, protocol::tool::ToolList, sync::lock};

#[derive(Default)]
pub(crate) struct Contact(Mutex<Latest>);

#[derive(Clone, Default)]
pub(crate) struct Latest {
    /// When it answered a request.
    pub(crate) answered: Option<SystemTime>,
    pub(crate) tools: Option<Arc<ToolList>>,
    /// Why a connection failed or ended, unless one has been made since.
    pub(crate) failure: Option<Error>,
}

impl Contact {
    pub(crate) fn latest(&self) -> Latest {
        lock(&self.0).clone()
    }

    pub(super) fn note_answer(&self) {
        lock(&self.0).answered = Some(SystemTime::now());
    }

    pub(super) fn note_tools(&self, tools: &Arc<ToolList>) {
        lock(&self.0).tools = Some(Arc::clone(tools));
    }

    pub(super) fn note_failure(&self, failure: Option<&Error>) {
        lock(&self.0).failure = failure.cloned();
    }
}
