//! A request on its way, in either direction.

use rmcp::{
    Peer, ServiceError,
    model::ProgressToken,
    service::{PeerRequestOptions, RequestHandle, ServiceRole},
};

/// Dropping it unanswered cancels the request.
pub(crate) struct Pending<R: ServiceRole>(Option<RequestHandle<R>>);

impl<R: ServiceRole> Pending<R> {
    /// rmcp's typed methods would cache results, and answer `input_required` themselves.
    pub(crate) async fn send(peer: &Peer<R>, request: R::Req) -> Result<Self, ServiceError> {
        let handle = peer.send_request_with_option(request, PeerRequestOptions::no_options());
        Ok(Self(Some(handle.await?)))
    }

    /// The token that rmcp put on the request.
    pub(crate) fn progress_token(&self) -> Option<ProgressToken> {
        self.0.as_ref().map(|handle| handle.progress_token.clone())
    }

    pub(crate) async fn answer(&mut self) -> Result<R::PeerResp, ServiceError> {
        let handle = self.0.as_mut().ok_or(ServiceError::TransportClosed)?;
        let answer = (&mut handle.rx).await;
        self.0 = None;
        answer.unwrap_or(Err(ServiceError::TransportClosed))
    }
}

impl<R: ServiceRole> Drop for Pending<R> {
    fn drop(&mut self) {
        if let Some(handle) = self.0.take()
            && let Ok(runtime) = tokio::runtime::Handle::try_current()
        {
            runtime.spawn(handle.cancel(None));
        }
    }
}
