//! `gavel wrap`: one client on our stdio, one server on a child's.

mod connection;

use std::{borrow::Cow, sync::Arc};

use mcp_binding::{Binding, Guarded};
use rmcp::{
    ErrorData, RoleServer, Service,
    model::{ClientNotification, ClientRequest, ProtocolVersion, ServerConfig, ServerResult},
    service::{NotificationContext, RequestContext},
};
use tokio::sync::OnceCell;
use tokio_util::sync::CancellationToken;

use self::connection::Connection;
use crate::{
    Enforced, Error, ServerCommand, forward::Forwarder, runtime, stdio,
    unmatched::warn_of_unmatched, upstream::Greeting,
};

/// Serves the client on standard input and output from `command`, through `binding`, until the
/// input ends or a signal arrives. `enforced` is `None` when observing.
///
/// # Errors
/// When the server could not be started, or stopped before the client left.
pub fn wrap(
    command: ServerCommand,
    binding: &Binding,
    name: &str,
    enforced: Option<Enforced>,
) -> Result<(), Error> {
    runtime::run_session(async |children| {
        let hung_up = CancellationToken::new();
        let connection =
            Connection::launch(command, children, hung_up.clone(), enforced.is_some())?;
        if let Some(enforced) = &enforced {
            tokio::spawn(connection.clone().announce(enforced.reloads.0.subscribe()));
        }
        let session = Session(Arc::new(Shared {
            binding: binding.clone(),
            connection: connection.clone(),
            name: name.to_owned(),
            enforced,
            rules_checked: OnceCell::new(),
        }));
        let served = stdio::lingering(&hung_up, session.run(hung_up.clone())).await;
        connection.health().and(served)
    })
}

/// Connects to the server before the guarded handler sees a request: the first one tells the
/// client's era, and `get_info` and `get_tool` cannot wait.
#[derive(Clone)]
struct Session(Arc<Shared>);

struct Shared {
    binding: Binding,
    connection: Connection,
    name: String,
    enforced: Option<Enforced>,
    rules_checked: OnceCell<()>,
}

impl Session {
    fn guarded(&self) -> Guarded<Forwarder> {
        self.0.binding.wrap(self.0.connection.forwarder())
    }

    async fn run(self, hung_up: CancellationToken) -> Result<(), Error> {
        stdio::serve(self.clone(), hung_up).await?;
        // However short the session was, the warnings are given.
        if self.0.enforced.is_some() {
            self.0.connection.connect(Greeting::own()).await?;
            self.check_rules().await;
        }
        Ok(())
    }

    async fn check_rules(self) {
        let Shared { connection, name, enforced: Some(enforced), rules_checked, .. } = &*self.0
        else {
            return;
        };
        let check = async || {
            let tools = connection.upstream()?.list_tools().await?;
            warn_of_unmatched(&enforced.policy, &enforced.actions, name, &tools);
            Ok::<_, Error>(())
        };
        if let Err(error) = rules_checked.get_or_try_init(check).await {
            tracing::warn!("cannot check the policy against the server's tools: {error}");
        }
    }

    async fn prepare(
        &self,
        request: &ClientRequest,
        context: &RequestContext<RoleServer>,
    ) -> Result<(), Error> {
        let connection = &self.0.connection;
        if connection.greet(request, context).await? {
            tokio::spawn(self.clone().check_rules());
        }
        if matches!(request, ClientRequest::CallToolRequest(_)) {
            connection.upstream()?.know_tools().await;
        }
        Ok(())
    }
}

impl Service<RoleServer> for Session {
    async fn handle_request(
        &self,
        request: ClientRequest,
        context: RequestContext<RoleServer>,
    ) -> Result<ServerResult, ErrorData> {
        self.prepare(&request, &context).await?;
        // Boxed, or every task would be as large as all the handler's methods together.
        Box::pin(self.guarded().handle_request(request, context)).await
    }

    async fn handle_notification(
        &self,
        notification: ClientNotification,
        context: NotificationContext<RoleServer>,
    ) -> Result<(), ErrorData> {
        self.guarded().handle_notification(notification, context).await
    }

    fn get_info(&self) -> ServerConfig {
        self.guarded().get_info()
    }

    fn supported_protocol_versions(&self) -> Cow<'static, [ProtocolVersion]> {
        self.guarded().supported_protocol_versions()
    }
}
