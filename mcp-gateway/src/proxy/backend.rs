//! What runs a request that the guard has cleared.

use std::sync::Arc;

use mcp_calls::{Missing, reply::INVALID_PARAMS};
use policy_guard::Deadline;

use super::{forward::Forwarder, manifest::Manifest};
use crate::{
    error::Error,
    protocol::{
        message::{Request, Response},
        tool::Tool,
    },
    transport::client::Context,
    upstream::inbox::Options,
};

pub(super) enum Backend {
    Upstream(Forwarder),
    Manifest(Manifest),
    Down(Error),
    /// The request names no server.
    Nothing,
}

impl Backend {
    /// An observer makes do with the list that it has.
    pub(super) async fn find_tool(
        &self,
        server: &str,
        name: &str,
        is_observing: bool,
    ) -> Result<Arc<Tool>, Missing> {
        let list = match self {
            Self::Upstream(it) if !is_observing => return it.upstream.find_tool(name).await,
            Self::Upstream(it) => {
                it.upstream.know_tools().await;
                it.upstream.latest_tools().ok()
            }
            Self::Manifest(manifest) => Some(manifest.tools()),
            Self::Down(cause) => {
                return Err(Missing::Unavailable(format!("`{server}` is unavailable ({cause})")));
            }
            Self::Nothing => None,
        };
        list.and_then(|list| list.get(name).cloned()).ok_or(Missing::NotListed)
    }

    pub(super) async fn send(
        &self,
        request: Request,
        context: &Context,
        options: Options,
        deadline: Deadline,
    ) -> Response {
        match self {
            Self::Upstream(forwarder) => forwarder.send(request, context, options, deadline).await,
            Self::Manifest(manifest) => Box::pin(manifest.answer(&request, &options)).await,
            Self::Down(cause) => Response::failure(cause),
            Self::Nothing => {
                Response::error(INVALID_PARAMS, "gavel: it names nothing that the gateway lists")
            }
        }
    }
}
