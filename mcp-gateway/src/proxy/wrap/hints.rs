//! What an observer knows of the tools: from the lists that go by or, for a client that calls
//! without ever listing, from one list of its own.

use std::{collections::HashMap, sync::Arc};

use tokio::sync::watch;

use crate::{
    json::Json,
    protocol::{
        greeting::{CAPABILITIES, VERSION},
        message::Request,
        tool::{Tool, ToolList},
    },
};

/// Past this, tools are not kept track of. Their calls still pass.
const MAX_TOOLS: usize = 10_000;

pub(super) const OWN_ID: Json = Json::literal("\"gavel-tools\"");

#[derive(Default)]
pub(super) struct Hints {
    known: watch::Sender<Known>,
    client_has_listed: bool,
    /// The parameters of a list request, once a call is waiting for one.
    wanted: Option<Json>,
}

#[derive(Default)]
struct Known {
    tools: HashMap<String, Arc<Tool>>,
    /// No call waits for a list any more.
    is_settled: bool,
}

impl Hints {
    /// The tool that `call` names, once a list has shown it or none is coming.
    pub(super) fn find(
        &mut self,
        name: String,
        call: &Request,
    ) -> impl Future<Output = Option<Arc<Tool>>> + use<> {
        if self.wanted.is_none() && !self.known.borrow().is_settled {
            let [version, capabilities] = call.meta().get_all([VERSION, CAPABILITIES]);
            let meta = version
                .is_given()
                .then(|| Json::EMPTY.with_all([(VERSION, version), (CAPABILITIES, capabilities)]));
            self.wanted = Some(Json::EMPTY.with("_meta", meta.unwrap_or_default()));
        }
        let mut known = self.known.subscribe();
        async move {
            let known = known.wait_for(|it| it.is_settled || it.tools.contains_key(&name)).await;
            known.ok()?.tools.get(&name).cloned()
        }
    }

    pub(super) fn note_client_list(&mut self) {
        self.client_has_listed = true;
    }

    pub(super) fn learn(&self, list: &ToolList) {
        self.known.send_modify(|Known { tools, .. }| {
            for tool in list.tools() {
                if tools.len() < MAX_TOOLS || tools.contains_key(&tool.name) {
                    tools.insert(tool.name.clone(), Arc::clone(tool));
                }
            }
        });
    }

    pub(super) fn is_awaited(&self) -> bool {
        self.wanted.is_some() && !self.known.borrow().is_settled
    }

    /// The request for a page, unless the client lists the tools itself.
    pub(super) fn request(&self, cursor: Json) -> Option<Json> {
        let params =
            self.wanted.as_ref().filter(|_| self.is_awaited() && !self.client_has_listed)?;
        Some(Request::new("tools/list", params.with("cursor", cursor)).write(OWN_ID))
    }

    pub(super) fn settle(&self) {
        self.known.send_modify(|known| known.is_settled = true);
    }
}
