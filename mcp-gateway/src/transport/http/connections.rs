//! Accepts connections. `axum::serve` would wait for ever for a request's headers, so anybody
//! could hold a connection without a token.

use std::{
    collections::BTreeMap,
    net::SocketAddr,
    pin::pin,
    sync::{Arc, Mutex},
    time::Duration,
};

use axum::{Router, body::Body, serve::Listener};
use http_body_util::BodyExt;
use hyper::{
    server::conn::http1,
    service::{Service, service_fn},
};
use hyper_util::{
    rt::{TokioIo, TokioTimer},
    service::TowerToHyperService,
};
use tokio::net::TcpListener;
use tokio_util::{sync::CancellationToken, task::TaskTracker};

use crate::{error::Error, log::dropped, output::WriteTimeout, sync::lock};

/// How long a client may read nothing of what waits for it.
const WRITE_SECONDS: u32 = 30;

const FULL: &[u8] = b"HTTP/1.1 503 Service Unavailable\r\nConnection: close\r\nRetry-After: 1\r\n\
    Content-Length: 25\r\n\r\ntoo many open connections";

/// It also ends an idle connection, so it outlasts the minute for which proxies commonly keep one.
pub(crate) const HEADER_PATIENCE: Duration = Duration::from_secs(75);

pub(crate) async fn bind(address: SocketAddr) -> Result<TcpListener, Error> {
    let bound = TcpListener::bind(address).await;
    bound.map_err(|error| Error::Listen { address, source: Arc::new(error) })
}

/// The connections that have no request under way, longest idle first.
#[derive(Default)]
struct Idle {
    last_place: u64,
    waiting: BTreeMap<u64, CancellationToken>,
}

/// One connection's place among the idle ones.
struct Activity {
    idle: Arc<Mutex<Idle>>,
    place: Mutex<u64>,
    evicted: CancellationToken,
}

/// Keeps a connection from being evicted while a request is served on it.
struct Busy(Arc<Activity>);

impl Activity {
    fn rest(&self) {
        let mut idle = lock(&self.idle);
        idle.last_place += 1;
        let place = idle.last_place;
        idle.waiting.remove(&std::mem::replace(&mut lock(&self.place), place));
        idle.waiting.insert(place, self.evicted.clone());
    }

    fn leave(&self) {
        lock(&self.idle).waiting.remove(&lock(&self.place));
    }
}

impl Drop for Activity {
    fn drop(&mut self) {
        self.leave();
    }
}

impl Drop for Busy {
    fn drop(&mut self) {
        self.0.rest();
    }
}

/// Servers, their pipes and the store need files too, and must get them under any load.
pub(super) fn within_file_limit(connections: usize) -> usize {
    #[cfg(unix)]
    if let Some(files) = rustix::process::getrlimit(rustix::process::Resource::Nofile).current {
        return connections.min(usize::try_from(files - files / 4).unwrap_or(usize::MAX));
    }
    connections
}

/// Serves until `stop`, and then until the requests in flight are answered. `most` gives the cap.
pub(crate) async fn serve(
    mut listener: TcpListener,
    routes: Router,
    patience: Duration,
    most: impl Fn() -> usize,
    stop: CancellationToken,
) {
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(patience);
    let (open, idle) = (TaskTracker::new(), Arc::<Mutex<Idle>>::default());
    // axum's `accept` waits out an error, such as too many open files.
    while let Some((stream, _)) = stop.run_until_cancelled(Listener::accept(&mut listener)).await {
        if open.len() >= within_file_limit(most()) {
            let Some((_, longest_idle)) = lock(&idle).waiting.pop_first() else {
                dropped(format_args!(
                    "a connection: all {} are in use; see `max_connections`",
                    open.len()
                ));
                tokio::spawn(refuse(stream));
                continue;
            };
            dropped(format_args!("an idle connection, to stay within `max_connections`"));
            longest_idle.cancel();
        }
        // Without it, each small write of an event stream would wait for an acknowledgement.
        let _ = stream.set_nodelay(true);
        let evicted = CancellationToken::new();
        let activity =
            Activity { idle: Arc::clone(&idle), place: Mutex::new(0), evicted: evicted.clone() };
        activity.rest();
        let (activity, routes) = (Arc::new(activity), TowerToHyperService::new(routes.clone()));
        let service = service_fn(move |request| {
            activity.leave();
            let (busy, answer) = (Busy(Arc::clone(&activity)), routes.call(request));
            // The body keeps `busy` until it has been sent.
            let hold = move |body: Body| {
                body.map_frame(move |frame| {
                    let _ = &busy;
                    frame
                })
            };
            Box::pin(async move { answer.await.map(|response| response.map(hold)) })
        });
        let stream = TokioIo::new(WriteTimeout::new(stream, WRITE_SECONDS));
        let (mut connection, stop) =
            (Box::pin(http.serve_connection(stream, service)), stop.clone());
        open.spawn(async move {
            let serving = pin!(async {
                if stop.run_until_cancelled(connection.as_mut()).await.is_none() {
                    connection.as_mut().graceful_shutdown();
                    let _ = connection.await;
                }
            });
            evicted.run_until_cancelled(serving).await;
        });
    }
    drop(listener);
    open.close();
    open.wait().await;
}

/// Closing with the request unread would reset the connection before the client sees the status.
async fn refuse(mut stream: tokio::net::TcpStream) {
    use tokio::io::{AsyncWriteExt, copy, sink};

    let refusing = async {
        stream.write_all(FULL).await?;
        stream.shutdown().await?;
        copy(&mut stream, &mut sink()).await
    };
    let _ = tokio::time::timeout(Duration::from_millis(200), refusing).await;
}

#[cfg(test)]
mod tests {
    use axum::routing::get;
    use tokio::{
        io::{AsyncReadExt, AsyncWriteExt},
        net::TcpStream,
    };

    use super::*;

    #[tokio::test]
    async fn unfinished_headers_end_a_connection_and_a_slow_answer_does_not() {
        let patience = Duration::from_millis(500);
        let slow = get(move || async move {
            tokio::time::sleep(2 * patience).await;
            "done"
        });
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let address = listener.local_addr().unwrap();
        tokio::spawn(serve(
            listener,
            Router::new().route("/", slow),
            patience,
            || 9,
            <_>::default(),
        ));
        let exchange = async |request: &str| {
            let (mut stream, mut heard) =
                (TcpStream::connect(address).await.unwrap(), String::new());
            stream.write_all(request.as_bytes()).await.unwrap();
            let read = tokio::time::timeout(HEADER_PATIENCE, stream.read_to_string(&mut heard));
            read.await.unwrap().unwrap();
            heard
        };
        assert_eq!(exchange("").await, "");
        assert_eq!(exchange("GET / HTTP/1.1\r\n").await, "");
        assert!(exchange("GET / HTTP/1.1\r\nHost: a\r\n\r\n").await.ends_with("done"));
    }
}
