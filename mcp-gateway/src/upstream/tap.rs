//! Keeps a server's messages in order.
//!
//! rmcp handles each notification in a task of its own, so progress could be shuffled or trail its
//! result. The tap takes notifications off the transport, and delivers each before reading on.

use std::{collections::HashMap, sync::Arc};

use futures::future::BoxFuture;
use rmcp::{
    Peer, RoleClient, RoleServer,
    model::{
        ClientJsonRpcMessage, ClientNotification, GetExtensions, GetMeta, JsonRpcMessage,
        ProgressToken, RequestId, ServerJsonRpcMessage, ServerNotification,
    },
    transport::Transport,
};
use tokio::sync::{Notify, mpsc};

use super::{Listener, tools::ToolCache};

/// Where the notifications about one request go. It rides in the request's extensions, so that it
/// is in place before the server can answer.
#[derive(Clone)]
pub(crate) enum Route {
    /// Progress goes to this client, under the token that it chose.
    Progress(Peer<RoleServer>, ProgressToken),
    /// The same through a queue, so that the server's other clients do not wait for this one.
    QueuedProgress(mpsc::Sender<ServerNotification>, ProgressToken),
    /// This is woken when a subscription is acknowledged.
    Acknowledgement(Arc<Notify>),
}

pub(super) struct Tap<T> {
    inner: T,
    listener: Arc<dyn Listener>,
    tools: Arc<ToolCache>,
    routes: HashMap<RequestId, Route>,
    /// Kept here, since rmcp drops `receive` whenever it has something else to do.
    delivery: Option<BoxFuture<'static, ()>>,
}

impl<T> Tap<T> {
    pub(super) fn new(inner: T, listener: Arc<dyn Listener>, tools: Arc<ToolCache>) -> Self {
        Self { inner, listener, tools, routes: HashMap::new(), delivery: None }
    }

    fn note_sent(&mut self, message: &mut ClientJsonRpcMessage) {
        match message {
            JsonRpcMessage::Request(sent) => {
                let route = sent.request.extensions_mut().remove::<Route>();
                let meta = sent.request.get_meta_mut();
                // rmcp asks for progress on every request; the server should see it only if wanted.
                match route {
                    Some(Route::Progress(..) | Route::QueuedProgress(..)) => {
                        meta.set_progress_token(ProgressToken(sent.id.clone()));
                    }
                    _ => drop(meta.remove("progressToken")),
                }
                self.routes.extend(route.map(|route| (sent.id.clone(), route)));
            }
            JsonRpcMessage::Notification(sent) => {
                if let ClientNotification::CancelledNotification(cancelled) = &sent.notification
                    && let Some(id) = &cancelled.params.request_id
                {
                    self.routes.remove(id);
                }
            }
            _ => {}
        }
    }

    fn deliver(&mut self, notification: ServerNotification) -> Option<BoxFuture<'static, ()>> {
        let subscription = notification.get_meta().subscription_id();
        match notification {
            ServerNotification::ProgressNotification(mut progress) => {
                let token = &mut progress.params.progress_token;
                match self.routes.get(&token.0)?.clone() {
                    Route::Progress(client, theirs) => {
                        *token = theirs;
                        let sent = async move { client.send_notification(progress.into()).await };
                        return Some(Box::pin(async { drop(sent.await) }));
                    }
                    Route::QueuedProgress(queue, theirs) => {
                        *token = theirs;
                        drop(queue.try_send(progress.into()));
                    }
                    Route::Acknowledgement(_) => {}
                }
                None
            }
            ServerNotification::SubscriptionsAcknowledgedNotification(_) => {
                if let Route::Acknowledgement(waiter) = self.routes.get(&subscription?)? {
                    waiter.notify_one();
                }
                None
            }
            other => {
                // Before the client hears of it, so that no call is judged by the old list.
                if matches!(other, ServerNotification::ToolListChangedNotification(_)) {
                    self.tools.forget();
                }
                Some(Arc::clone(&self.listener).notified(other))
            }
        }
    }
}

impl<T: Transport<RoleClient>> Transport<RoleClient> for Tap<T> {
    type Error = T::Error;

    fn send(
        &mut self,
        mut message: ClientJsonRpcMessage,
    ) -> impl Future<Output = Result<(), Self::Error>> + Send + 'static {
        self.note_sent(&mut message);
        self.inner.send(message)
    }

    async fn receive(&mut self) -> Option<ServerJsonRpcMessage> {
        loop {
            if let Some(delivery) = &mut self.delivery {
                delivery.await;
                self.delivery = None;
            }
            let message = match self.inner.receive().await? {
                JsonRpcMessage::Notification(sent)
                    if !matches!(
                        sent.notification,
                        ServerNotification::CancelledNotification(_)
                    ) =>
                {
                    self.delivery = self.deliver(sent.notification);
                    continue;
                }
                message => message,
            };
            let answered = match &message {
                JsonRpcMessage::Response(response) => Some(&response.id),
                JsonRpcMessage::Error(error) => error.id.as_ref(),
                _ => None,
            };
            if let Some(id) = answered {
                self.routes.remove(id);
            }
            return Some(message);
        }
    }

    async fn close(&mut self) -> Result<(), Self::Error> {
        self.inner.close().await
    }
}
