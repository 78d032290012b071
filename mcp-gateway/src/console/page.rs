//! What every page has in common, and the page that says why there is none.

use std::{borrow::Cow, io, sync::Arc};

use askama::Template;
use axum::{
    Extension,
    http::StatusCode,
    response::{Html, IntoResponse, Response},
};
use policy_guard::{Store, StoreError};

use super::{
    Console, ConsoleSettings, ConsoleSnapshot, sessions::Login, settings::User, text::shown,
};

const TABS: [(&str, &str); 7] = [
    ("Approvals", ""),
    ("Grants", "grants"),
    ("Activity", "activity"),
    ("Inventory", "inventory"),
    ("Tools", "tools"),
    ("Policy", "policy"),
    ("Playground", "playground"),
];

pub(super) type Page = Result<Html<String>, Failure>;

/// A request from somebody who is logged in.
#[derive(Clone)]
pub(super) struct Visit {
    pub(super) console: Console,
    pub(super) settings: Arc<ConsoleSettings>,
    pub(super) session: Arc<Login>,
    /// The path of the session's first page. Pages beside that one link to others relatively.
    pub(super) root: String,
    pub(super) csrf: String,
}

#[derive(Template)]
#[template(path = "frame.html")]
struct Frame<'a> {
    tab: &'a str,
    tabs: &'a [(&'a str, &'a str)],
    user: &'a User,
    root: &'a str,
    csrf: &'a str,
    faults: &'a str,
    content: &'a str,
}

impl Visit {
    pub(super) fn user(&self) -> &User {
        &self.session.user
    }

    pub(super) fn snapshot(&self) -> ConsoleSnapshot {
        (self.console.0.snapshot)()
    }

    pub(super) fn store(&self) -> Result<&Store, Failure> {
        self.settings.store.as_ref().ok_or(Failure::NO_STORE)
    }

    /// Stores block, and no call through the gateway should wait for a page.
    pub(super) async fn apart<T: Send + 'static>(
        self,
        work: impl FnOnce(&Self) -> Result<T, Failure> + Send + 'static,
    ) -> Result<T, Failure> {
        tokio::task::spawn_blocking(move || work(&self)).await.map_err(|_| Failure::BROKEN)?
    }

    /// A page under `tab`, around the HTML that `content` renders.
    pub(super) async fn page(
        self,
        tab: &'static str,
        content: impl FnOnce(&Self) -> Result<String, Failure> + Send + 'static,
    ) -> Page {
        self.apart(move |visit| {
            let (user, csrf, content) = (visit.user(), &visit.csrf, &content(visit)?);
            let faults = &super::faults::banner()?;
            Ok(Html(
                Frame { tab, tabs: &TABS, user, root: &visit.root, csrf, faults, content }
                    .render()?,
            ))
        })
        .await
    }
}

/// It never repeats what the request held.
#[derive(Clone, Template)]
#[template(path = "failure.html")]
pub(super) struct Failure {
    status: StatusCode,
    text: Cow<'static, str>,
    /// The session's first page, for a request that has shown that it knows it.
    root: Option<String>,
}

impl Failure {
    pub(super) const HOST: Self = Self::fixed(
        StatusCode::FORBIDDEN,
        "This Host is not allowed: see public_url under [console].",
    );
    pub(super) const ORIGIN: Self = Self::fixed(
        StatusCode::FORBIDDEN,
        "This request did not come from the console's own pages, so nothing was changed.",
    );
    pub(super) const STALE_FORM: Self = Self::fixed(
        StatusCode::FORBIDDEN,
        "This form is out of date, so nothing was changed. Load its page again.",
    );
    pub(super) const LOGGED_OUT: Self = Self::fixed(
        StatusCode::FORBIDDEN,
        "You are not logged in, so nothing was changed. Log in again.",
    );
    pub(super) const TOO_LARGE: Self =
        Self::fixed(StatusCode::PAYLOAD_TOO_LARGE, "The form is larger than 64 KiB.");
    pub(super) const TOO_SLOW: Self =
        Self::fixed(StatusCode::REQUEST_TIMEOUT, "The form did not arrive in full.");
    pub(super) const NOT_FOUND: Self = Self::fixed(StatusCode::NOT_FOUND, "There is no such page.");
    pub(super) const NO_APPROVAL: Self = Self::fixed(
        StatusCode::NOT_FOUND,
        "No such approval is on record for you. Its link may be cut short, or it may have ended \
         long ago.",
    );
    const NO_STORE: Self = Self::fixed(
        StatusCode::SERVICE_UNAVAILABLE,
        "The store could not be opened, and nothing is being recorded. The log says why.",
    );
    const BROKEN: Self =
        Self::fixed(StatusCode::INTERNAL_SERVER_ERROR, "The page could not be made.");

    const fn fixed(status: StatusCode, text: &'static str) -> Self {
        Self { status, text: Cow::Borrowed(text), root: None }
    }

    pub(super) fn new(status: StatusCode, text: String) -> Self {
        Self { status, text: text.into(), root: None }
    }

    fn heading(&self) -> &'static str {
        match self.status {
            StatusCode::FORBIDDEN => "That is not allowed",
            StatusCode::NOT_FOUND => "Nothing is here",
            StatusCode::CONFLICT => "Things have changed",
            StatusCode::SERVICE_UNAVAILABLE => "The store is out of reach",
            status if status.is_client_error() => "The request could not be read",
            _ => "Something went wrong",
        }
    }

    pub(super) fn leading_back_to(self, root: String) -> Self {
        Self { root: Some(root), ..self }
    }
}

impl From<StoreError> for Failure {
    fn from(error: StoreError) -> Self {
        tracing::warn!("the console could not use the store: {error}");
        Self::fixed(StatusCode::SERVICE_UNAVAILABLE, "The store failed. The log says why.")
    }
}

impl From<askama::Error> for Failure {
    fn from(_: askama::Error) -> Self {
        Self::BROKEN
    }
}

impl From<io::Error> for Failure {
    fn from(_: io::Error) -> Self {
        Self::BROKEN
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        let page = Html(self.render().unwrap_or_default());
        // The gate, which knows the way back, finds it there.
        (self.status, Extension(self), page).into_response()
    }
}
