//! Accepts connections. `axum::serve` would wait for ever for a request's headers, so anybody
//! could hold a connection without a token.

use std::{net::SocketAddr, pin::pin, sync::Arc, time::Duration};

use axum::{Router, serve::Listener};
use hyper::server::conn::http1;
use hyper_util::{
    rt::{TokioIo, TokioTimer},
    service::TowerToHyperService,
};
use tokio::net::TcpListener;
use tokio_util::{sync::CancellationToken, task::TaskTracker};

use crate::Error;

/// It also ends an idle connection, so it outlasts the minute for which proxies commonly keep one.
pub(crate) const HEADER_PATIENCE: Duration = Duration::from_secs(75);

pub(crate) async fn bind(address: SocketAddr) -> Result<TcpListener, Error> {
    let bound = TcpListener::bind(address).await;
    bound.map_err(|error| Error::Listen { address, source: Arc::new(error) })
}

/// Serves until `stop`, and then until the requests in flight are answered.
pub(crate) async fn serve(
    mut listener: TcpListener,
    routes: Router,
    patience: Duration,
    stop: CancellationToken,
) {
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(patience);
    let open = TaskTracker::new();
    // axum's `accept` waits out an error, such as too many open files.
    while let Some((stream, _)) = stop.run_until_cancelled(Listener::accept(&mut listener)).await {
        // Without it, each small write of an event stream would wait for an acknowledgement.
        let _ = stream.set_nodelay(true);
        let service = TowerToHyperService::new(routes.clone());
        let (connection, stop) =
            (http.serve_connection(TokioIo::new(stream), service), stop.clone());
        open.spawn(async move {
            let mut connection = pin!(connection);
            if stop.run_until_cancelled(connection.as_mut()).await.is_none() {
                connection.as_mut().graceful_shutdown();
                let _ = connection.await;
            }
        });
    }
    drop(listener);
    open.close();
    open.wait().await;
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
        tokio::spawn(serve(listener, Router::new().route("/", slow), patience, <_>::default()));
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
