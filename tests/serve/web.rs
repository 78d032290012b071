//! An HTTP server on loopback that notes each request, and answers with whatever bytes it is told.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};

use serde_json::Value;

#[derive(Clone, Debug)]
pub(crate) struct Seen {
    pub(crate) verb: String,
    pub(crate) target: String,
    pub(crate) headers: BTreeMap<String, String>,
    pub(crate) body: Value,
    /// The body as it came.
    pub(crate) bytes: Vec<u8>,
}

/// Dropping it closes the port.
pub(crate) struct Web {
    address: SocketAddr,
    seen: Arc<Mutex<Vec<Seen>>>,
    is_stopped: Arc<AtomicBool>,
    acceptor: Option<JoinHandle<()>>,
}

impl Web {
    pub(crate) fn start(answer: impl Fn(&Seen) -> String + Send + Sync + 'static) -> Self {
        Self::streaming(move |request, _| answer(request))
    }

    /// `answer` may keep a clone of the connection, to write more later.
    pub(crate) fn streaming(
        answer: impl Fn(&Seen, &TcpStream) -> String + Send + Sync + 'static,
    ) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap();
        let (seen, is_stopped) = (Arc::<Mutex<Vec<_>>>::default(), Arc::<AtomicBool>::default());
        let (answer, noted, stop) = (Arc::new(answer), seen.clone(), is_stopped.clone());
        let acceptor = thread::spawn(move || {
            for stream in listener.incoming().take_while(|_| !stop.load(Ordering::SeqCst)) {
                let (mut stream, answer, noted) = (stream.unwrap(), answer.clone(), noted.clone());
                thread::spawn(move || {
                    let request = read(&stream)?;
                    noted.lock().unwrap().push(request.clone());
                    let text = answer(&request, &stream);
                    stream.write_all(text.as_bytes()).ok()
                });
            }
        });
        Self { address, seen, is_stopped, acceptor: Some(acceptor) }
    }

    /// It holds a secret, which gavel must never show.
    pub(crate) fn url(&self) -> String {
        format!("http://{}/mcp?key=hunter2", self.address)
    }

    pub(crate) fn seen(&self) -> Vec<Seen> {
        self.seen.lock().unwrap().clone()
    }
}

impl Drop for Web {
    fn drop(&mut self) {
        self.is_stopped.store(true, Ordering::SeqCst);
        drop(TcpStream::connect(self.address));
        drop(self.acceptor.take().map(JoinHandle::join));
    }
}

fn read(stream: &TcpStream) -> Option<Seen> {
    let mut input = BufReader::new(stream);
    let mut lines = input.by_ref().lines().map_while(Result::ok).take_while(|it| !it.is_empty());
    let start = lines.next()?;
    let mut words = start.split(' ').map(str::to_owned);
    let (verb, target) = (words.next()?, words.next()?);
    let headers: BTreeMap<_, _> = lines
        .filter_map(|line| line.split_once(": ").map(|(k, v)| (k.to_lowercase(), v.to_owned())))
        .collect();
    let mut bytes = vec![0; headers.get("content-length").map_or(0, |it| it.parse().unwrap())];
    input.read_exact(&mut bytes).ok()?;
    Some(Seen {
        verb,
        target,
        headers,
        body: serde_json::from_slice(&bytes).unwrap_or_default(),
        bytes,
    })
}

/// Each of `headers` ends in CR LF.
pub(crate) fn reply(status: u16, headers: &str, body: impl std::fmt::Display) -> String {
    format!("HTTP/1.1 {status} X\r\nConnection: close\r\n{headers}\r\n{body}")
}
