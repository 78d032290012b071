//! Gives a request the server's token, and deals with a refusal of it.

use policy_guard::{Delivery, Token};
use reqwest::{
    RequestBuilder, Response, StatusCode,
    header::{HeaderMap, WWW_AUTHENTICATE},
};

use super::exchange::{Exchanges, is_stream, send};
use crate::{
    error::Error,
    json::Json,
    login::Challenge,
    protocol::message::{Message, Request},
    upstream::inbox::Options,
};

/// What decides which token a request gets, and whether it may be sent again.
pub(super) struct Sending<'r> {
    /// The call's own token, which the request bears already.
    token: Option<&'r Token>,
    delivery: Option<&'r Delivery>,
    /// Whether no harm comes of its running twice.
    is_repeatable: bool,
}

impl<'r> Sending<'r> {
    pub(super) fn request(request: &Request, options: &'r Options) -> Self {
        let method = &*request.method;
        let is_repeatable = method.ends_with("/list")
            || matches!(method, "initialize" | "server/discover" | "ping" | "subscriptions/listen");
        Self { token: options.token.as_ref(), delivery: Some(&options.delivery), is_repeatable }
    }

    /// For a stream, a notification or an answer.
    pub(super) fn repeatable(token: Option<&'r Token>) -> Self {
        Self { token, delivery: None, is_repeatable: true }
    }
}

enum Attempt {
    Answered(Response),
    Unauthorized { may_repeat: bool },
}

impl Exchanges {
    /// After a 401 the token is renewed, and the request is sent once more unless it may have run.
    pub(super) async fn send(
        &self,
        request: RequestBuilder,
        sending: Sending<'_>,
    ) -> Result<Response, Error> {
        let Some(source) = self.server.token_source().filter(|_| sending.token.is_none()) else {
            return match self.attempt(request, None, &sending).await? {
                Attempt::Answered(response) => Ok(response),
                Attempt::Unauthorized { .. } => Err(Error::Status(401)),
            };
        };
        let token = source.token(None).await?;
        let spare = token.as_ref().and_then(|_| request.try_clone());
        let mut attempt = self.attempt(request, token.as_ref(), &sending).await?;
        if let (Attempt::Unauthorized { may_repeat }, Some(old)) = (&attempt, &token) {
            let new = match source.token(Some(old)).await {
                // The caller must hear what became of the request, and the next one tries again.
                Err(_) if !*may_repeat => None,
                new => new?.filter(|new| new.expose() != old.expose()),
            };
            match (new, spare.filter(|_| *may_repeat)) {
                (Some(new), Some(spare)) => {
                    attempt = self.attempt(spare, Some(&new), &sending).await?;
                }
                (Some(_), None) => return Err(Error::Cut("it gave HTTP status 401".into())),
                (None, _) => {}
            }
        }
        match (attempt, source.stored_login()) {
            (Attempt::Unauthorized { .. }, Some(_)) => Err(Error::LoginNeeded),
            (Attempt::Unauthorized { .. }, None) => Err(Error::Status(401)),
            (Attempt::Answered(response), Some(login))
                if response.status() == StatusCode::FORBIDDEN =>
            {
                let Some(scopes) = Challenge::read(response.headers()).lacking() else {
                    return Ok(response);
                };
                login.want(scopes).await?;
                Err(Error::ScopeNeeded)
            }
            (Attempt::Answered(response), _) => Ok(response),
        }
    }

    async fn attempt(
        &self,
        mut request: RequestBuilder,
        token: Option<&Token>,
        sending: &Sending<'_>,
    ) -> Result<Attempt, Error> {
        if token.is_some() {
            request =
                request.headers(self.server.headers(token)?.into_iter().collect::<HeaderMap>());
        }
        let hold = || sending.delivery.into_iter().for_each(Delivery::hold);
        sending.delivery.into_iter().for_each(Delivery::send);
        let response = send(request).await.inspect_err(|error| {
            if matches!(error, Error::Unreachable(_)) {
                hold();
            }
        })?;
        if response.status() != StatusCode::UNAUTHORIZED {
            return Ok(Attempt::Answered(response));
        }
        token.or(sending.token).into_iter().for_each(Token::reject);
        let may_repeat = sending.is_repeatable || self.was_turned_away(response).await;
        if may_repeat {
            hold();
        }
        Ok(Attempt::Unauthorized { may_repeat })
    }

    /// A tool that has run can give a 401 of its own. What guards a server sends a challenge, and
    /// does not answer the request by its id.
    async fn was_turned_away(&self, response: Response) -> bool {
        if !response.headers().contains_key(WWW_AUTHENTICATE) || is_stream(&response) {
            return false;
        }
        match self.body(response).whole().await.map(Message::read) {
            Ok(Ok(Message::Response(answer))) => !answer.id.is_given(),
            Ok(Err(malformed)) => !malformed.id.is_given(),
            Ok(Ok(_)) | Err(_) => false,
        }
    }

    pub(super) fn scrub(&self, message: Json) -> Json {
        let message = self.call_tokens.scrub(message);
        match self.server.token_source() {
            Some(source) => source.sent.scrub(message),
            None => message,
        }
    }
}
