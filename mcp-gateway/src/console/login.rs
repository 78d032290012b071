//! Logging in and out.

use std::time::{Duration, Instant, SystemTime};

use askama::Template;
use axum::{
    Extension, Form,
    extract::{Query, State},
    http::{StatusCode, header::RETRY_AFTER},
    response::{AppendHeaders, Html, IntoResponse, Redirect, Response},
};
use serde::Deserialize;
use subtle::ConstantTimeEq;

use super::{
    Console,
    approvals::is_id,
    gate::Admitted,
    page::{Failure, Visit},
    sessions::{LIFETIME, random_secret},
    throttle::{Failed, WINDOW},
};

const REMEMBERED: Duration = Duration::from_secs(30 * 24 * 3600);

#[derive(Template)]
#[template(path = "login.html")]
struct Page<'a> {
    csrf: &'a str,
    user: &'a str,
    problem: Option<&'a str>,
    approval: Option<&'a str>,
}

#[derive(Deserialize)]
pub(super) struct Credentials {
    user: String,
    secret: String,
}

/// Where the login leads. It is an id and never an address, so it cannot lead out of the console.
#[derive(Deserialize)]
pub(super) struct Destination {
    approval: Option<String>,
}

impl Destination {
    fn approval(&self) -> Option<&str> {
        self.approval.as_deref().filter(|id| is_id(id))
    }
}

/// To the login, which goes on to an approval's own page if `path` is one, in any session or none.
pub(super) fn on_the_way_to(path: &str) -> Redirect {
    match path.rsplit_once("/approvals/").filter(|(_, id)| is_id(id)) {
        Some((_, id)) => Redirect::to(&format!("/login?approval={id}")),
        None => Redirect::to("/login"),
    }
}

pub(super) async fn form(
    State(console): State<Console>,
    Extension(Admitted { browser, .. }): Extension<Admitted>,
    Query(destination): Query<Destination>,
) -> Result<Response, Failure> {
    let value = browser.value.clone().map_or_else(random_secret, Ok)?;
    let cookie = browser.value.is_none().then(|| [browser.set(&value, "/", REMEMBERED)]);
    let csrf = &console.0.sessions.derive("login", &value);
    let page = Page { csrf, user: "", problem: None, approval: destination.approval() };
    Ok((cookie, Html(page.render()?)).into_response())
}

pub(super) async fn log_in(
    State(console): State<Console>,
    Extension(admitted): Extension<Admitted>,
    Query(destination): Query<Destination>,
    Form(typed): Form<Credentials>,
) -> Result<Response, Failure> {
    let (settings, sessions) = (console.settings(), &console.0.sessions);
    let browser = admitted.browser.value.as_deref().ok_or(Failure::STALE_FORM)?;
    let csrf = &sessions.derive("login", browser);
    admitted.require_token(csrf)?;

    let (user, approval) = (typed.user.trim(), destination.approval());
    // A browser in which this user has logged in is counted apart, so no stranger locks it out.
    let known = sessions.derive("known", user);
    let is_known: bool = known.as_bytes().ct_eq(browser.as_bytes()).into();
    // As typed first, since a name or a secret may have been configured with spaces around it.
    let check = || {
        let exact = settings.users.find(&typed.user, &typed.secret);
        exact.or(settings.users.find(user, typed.secret.trim())).cloned()
    };
    let again = |problem| Page { csrf, user, problem: Some(problem), approval }.render().map(Html);
    Ok(match console.0.throttle.attempt((user, is_known), Instant::now(), check) {
        Ok(found) => {
            let cookie = sessions.begin(found, SystemTime::now())?;
            let root = sessions.root(&cookie);
            let session = admitted.session.set(&cookie, &root, LIFETIME);
            let cookies = AppendHeaders([session, admitted.browser.set(&known, "/", REMEMBERED)]);
            let page = approval.map(|id| format!("approvals/{id}")).unwrap_or_default();
            (cookies, Redirect::to(&format!("{root}{page}"))).into_response()
        }
        Err(Failed::Wrong) => {
            (StatusCode::FORBIDDEN, again("That user and secret do not match.")?).into_response()
        }
        Err(Failed::TooOften) => {
            let page = again("Too many tries have failed. Wait ten seconds.")?;
            (StatusCode::TOO_MANY_REQUESTS, [(RETRY_AFTER, WINDOW.as_secs())], page).into_response()
        }
    })
}

pub(super) async fn log_out(
    Extension(admitted): Extension<Admitted>,
    Extension(visit): Extension<Visit>,
) -> impl IntoResponse {
    visit.console.0.sessions.end(&visit.session);
    ([admitted.session.set("", &visit.root, Duration::ZERO)], Redirect::to("/login"))
}
