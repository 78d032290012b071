//! `gavel wrap`: one client on our stdio, one server on a child's.

use std::{borrow::Cow, sync::Arc, time::Duration};

use mcp_binding::{Binding, Guarded};
use rmcp::{
    ErrorData, RoleServer, Service, ServiceExt,
    model::{ClientNotification, ClientRequest, ProtocolVersion, ServerConfig, ServerResult},
    service::{NotificationContext, RequestContext, ServerInitializeError},
};
use tokio::{
    sync::OnceCell,
    time::{sleep, timeout},
};
use tokio_util::sync::CancellationToken;

use crate::{
    Enforced, Error, ServerCommand, forward::Forwarder, lines::Lines, runtime, stdio,
    unmatched::warn_of_unmatched, upstream::Greeting,
};

/// How long answers are still waited for once the client's input has ended.
const LINGER: Duration = Duration::from_secs(5);

/// How long a call waits for the tool list before the binding has to ask for it itself.
const LIST_PATIENCE: Duration = Duration::from_secs(5);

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
    let result = runtime::run(async |children| {
        let hung_up = CancellationToken::new();
        let forwarder = Forwarder::launch(command, children, hung_up.clone(), enforced.is_some())?;
        if let Some(enforced) = &enforced {
            tokio::spawn(forwarder.clone().announce(enforced.reloads.0.subscribe()));
        }
        let session = Session(Arc::new(Shared {
            guarded: binding.wrap(forwarder.clone()),
            forwarder: forwarder.clone(),
            name: name.to_owned(),
            enforced,
            rules_checked: OnceCell::new(),
        }));
        let gave_up = async {
            hung_up.cancelled().await;
            sleep(LINGER).await;
        };
        let served = tokio::select! {
            served = session.run(hung_up.clone()) => served,
            () = gave_up => Ok(()),
        };
        forwarder.health().and(served)
    });
    match result {
        // Clients end their servers this way.
        Err(Error::Interrupted) => Ok(()),
        other => other,
    }
}

/// Connects to the server before the guarded handler sees a request: the first one tells the
/// client's era, and `get_info` and `get_tool` cannot wait.
#[derive(Clone)]
struct Session(Arc<Shared>);

struct Shared {
    guarded: Guarded<Forwarder>,
    forwarder: Forwarder,
    name: String,
    enforced: Option<Enforced>,
    rules_checked: OnceCell<()>,
}

impl Session {
    async fn run(self, hung_up: CancellationToken) -> Result<(), Error> {
        let (input, output) = stdio::streams(hung_up)?;
        match self.clone().serve(Lines::new(input, output)).await {
            Ok(running) => drop(running.waiting().await),
            Err(ServerInitializeError::ConnectionClosed(_)) => {}
            Err(_) => return Err(Error::NoSession),
        }
        // However short the session was, the warnings are given.
        if self.0.enforced.is_some() {
            self.0.forwarder.connect(Greeting::own()).await?;
            self.check_rules().await;
        }
        Ok(())
    }

    async fn check_rules(self) {
        let Shared { forwarder, name, enforced: Some(enforced), rules_checked, .. } = &*self.0
        else {
            return;
        };
        let check = async || {
            let tools = forwarder.upstream()?.list_tools().await?;
            warn_of_unmatched(enforced, name, &tools);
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
        let forwarder = &self.0.forwarder;
        if forwarder.greet(request, context).await? {
            tokio::spawn(self.clone().check_rules());
        }
        if matches!(request, ClientRequest::CallToolRequest(_)) {
            let _ = timeout(LIST_PATIENCE, forwarder.upstream()?.know_tools()).await;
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
        Box::pin(self.0.guarded.handle_request(request, context)).await
    }

    async fn handle_notification(
        &self,
        notification: ClientNotification,
        context: NotificationContext<RoleServer>,
    ) -> Result<(), ErrorData> {
        self.0.guarded.handle_notification(notification, context).await
    }

    fn get_info(&self) -> ServerConfig {
        self.0.guarded.get_info()
    }

    fn supported_protocol_versions(&self) -> Cow<'static, [ProtocolVersion]> {
        self.0.guarded.supported_protocol_versions()
    }
}
