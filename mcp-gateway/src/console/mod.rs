//! The web console: pages rendered here, behind a login that no MCP token gives.
//!
//! Every request passes the `gate`. Whether an answer counts is for the store's approvals to say.

mod activity;
mod answers;
mod approvals;
mod card;
mod ending;
mod entries;
mod faults;
mod filter;
mod gate;
mod grants;
mod history;
mod login;
mod overview;
mod page;
mod playground;
mod sessions;
mod settings;
mod snapshot;
mod text;
mod throttle;

use std::sync::{Arc, Mutex};

use axum::{
    Router,
    extract::State,
    http::header::CONTENT_TYPE,
    middleware::{from_fn_with_state, map_response},
    response::IntoResponse,
    routing::{get, post},
};
use tokio_util::sync::CancellationToken;

pub(crate) use self::snapshot::Standing;
use self::{page::Failure, sessions::Logins, throttle::Throttle};
pub use self::{
    sessions::random_secret,
    settings::{ConsoleSettings, ConsoleUsers, Wording},
    snapshot::{ConsoleSnapshot, Listing},
};
use crate::{error::Error, runtime, sync::lock, transport::http::connections};

const MAX_CONNECTIONS: usize = 256;

/// A console, which keeps its sessions in memory. Clones share everything.
#[derive(Clone)]
pub struct Console(Arc<Shared>);

struct Shared {
    settings: Mutex<Arc<ConsoleSettings>>,
    snapshot: Box<dyn Fn() -> ConsoleSnapshot + Send + Sync>,
    sessions: Logins,
    throttle: Throttle,
}

impl Console {
    /// `snapshot` is asked for each page that shows the policy or the tools.
    pub fn new(
        settings: ConsoleSettings,
        snapshot: impl Fn() -> ConsoleSnapshot + Send + Sync + 'static,
    ) -> Result<Self, Error> {
        Ok(Self(Arc::new(Shared {
            settings: Mutex::new(Arc::new(settings)),
            snapshot: Box::new(snapshot),
            sessions: Logins::new()?,
            throttle: Throttle::default(),
        })))
    }

    /// Takes all but `listen`, and logs out each user who is gone or has changed.
    pub fn replace(&self, settings: ConsoleSettings) {
        let settings = Arc::new(settings);
        *lock(&self.0.settings) = Arc::clone(&settings);
        self.0.sessions.keep_only(&settings.users);
    }

    /// Serves by itself until a signal arrives. `listening` is called once the address is bound.
    pub fn run(&self, listening: impl FnOnce() -> std::io::Result<()>) -> Result<(), Error> {
        runtime::run_service(async |_, stop| {
            self.start(stop.clone()).await?;
            listening()?;
            stop.cancelled().await;
            Ok(())
        })
    }

    /// Binds the address, and serves in the background until `stop`.
    pub(crate) async fn start(&self, stop: CancellationToken) -> Result<(), Error> {
        let address = self.settings().listen;
        let listener = connections::bind(address).await?;
        tracing::info!("console on http://{}", listener.local_addr()?);
        let patience = connections::HEADER_PATIENCE;
        tokio::spawn(connections::serve(
            listener,
            self.routes(),
            patience,
            || MAX_CONNECTIONS,
            stop,
        ));
        Ok(())
    }

    fn settings(&self) -> Arc<ConsoleSettings> {
        Arc::clone(&lock(&self.0.settings))
    }

    fn routes(&self) -> Router {
        let script = |text| get(([(CONTENT_TYPE, "text/javascript; charset=utf-8")], text));
        Router::new()
            .route("/s/{key}/", get(approvals::list))
            .route("/s/{key}/waiting", get(approvals::waiting))
            .route("/s/{key}/approvals/{id}", get(approvals::one))
            .route("/s/{key}/approvals/{id}/approve", post(answers::approve))
            .route("/s/{key}/approvals/{id}/reject", post(answers::reject))
            .route("/s/{key}/faults", get(faults::alone))
            .route("/s/{key}/grants", get(grants::list))
            .route("/s/{key}/grants/{id}/revoke", post(grants::revoke))
            .route("/s/{key}/activity", get(activity::list))
            .route("/s/{key}/activity/{id}", get(activity::call))
            .route("/s/{key}/inventory", get(overview::inventory))
            .route("/s/{key}/tools", get(overview::tools))
            .route("/s/{key}/policy", get(overview::policy))
            .route("/s/{key}/playground", get(playground::blank).post(playground::explain))
            .route("/s/{key}/logout", post(login::log_out))
            .fallback(async || Failure::NOT_FOUND)
            .layer(from_fn_with_state(self.clone(), gate::require_login))
            .route("/login", get(login::form).post(login::log_in))
            .route("/console.css", get(style))
            .route("/console.js", script(include_str!("../../templates/console.js")))
            .route("/cards.js", script(include_str!("../../templates/cards.js")))
            .route("/times.js", script(include_str!("../../templates/times.js")))
            .layer(from_fn_with_state(self.clone(), gate::admit))
            .layer(map_response(gate::harden))
            .with_state(self.clone())
    }
}

async fn style(State(console): State<Console>) -> impl IntoResponse {
    let sheets = [console.settings().wording.style, include_str!("../../templates/console.css")];
    ([(CONTENT_TYPE, "text/css; charset=utf-8")], sheets.concat())
}
