//! Observing: every byte goes on as it came, for as long as the two sides share an era.

use std::{
    cell::{Cell, RefCell},
    future::pending,
    sync::Arc,
    time::Duration,
};

use bytes::Bytes;
use futures::future::OptionFuture;
use policy_guard::Caller;
use tokio::{
    sync::{Mutex, Notify},
    time::{sleep, timeout},
};

use super::{
    hints::OWN_ID,
    observer::{Observer, uncounted},
    opening::{Opening, Step},
};
use crate::{
    error::Error,
    json::Json,
    protocol::{
        lines::{Lines, Piece},
        message::{CANCELLED, Era, Message, Response},
    },
    proxy::server::ProxiedServer,
    transport::{
        client::Client,
        stdio::{LINGER, Stdio},
    },
    upstream::{
        PROBE_PATIENCE,
        children::{Child, Input, Life},
        link::LAST_WORDS,
    },
};

/// How long a client has to list the tools after its first call's answer, as some do.
const LIST_GRACE: Duration = Duration::from_millis(200);

/// How long counts wait for that answer, and then for the list.
const LIST_PATIENCE: Duration = Duration::from_secs(2);

pub(super) enum Ending {
    Done(Result<(), Error>),
    /// The server speaks this era, and the client the other. It comes back if it still runs.
    OtherEra(Era, Option<Child>),
}

/// The server's era, and the client's request to serve again.
type Handover = (Era, Option<Bytes>);

struct Passthrough<'p> {
    client: &'p Client,
    input: Mutex<Option<Input>>,
    life: &'p Life,
    observer: RefCell<Observer>,
    opening: RefCell<Opening>,
    /// A request has been sent or answered.
    changed: Notify,
    /// What the client got last has no line end.
    is_mid_line: Cell<bool>,
    /// Likewise for the server.
    is_mid_request: Cell<bool>,
    has_asked: Cell<bool>,
    has_stopped: Cell<bool>,
}

pub(super) async fn run(
    stdio: &mut Stdio,
    child: Child,
    server: &Arc<ProxiedServer>,
    caller: &Arc<Caller>,
) -> Ending {
    let (Child { mut output, input, life }, client) = (child, Arc::clone(&stdio.client));
    let (observer, input) = (RefCell::new(Observer::new(server, caller)), Mutex::new(Some(input)));
    let (opening, changed, is_mid_line, is_mid_request, has_asked, has_stopped) =
        Default::default();
    let this = Passthrough {
        client: &client,
        input,
        life: &life,
        observer,
        opening,
        changed,
        is_mid_line,
        is_mid_request,
        has_asked,
        has_stopped,
    };
    let ending = tokio::select! {
        biased;
        handover = this.pass_answers(&mut output) => Ok(handover),
        outcome = this.pass_requests(&mut stdio.input) => Err(outcome),
        handover = this.time_discovery() => Ok(handover),
        never = this.find_hints() => never,
    };
    let (mut observer, input) = (this.observer.into_inner(), this.input.into_inner());
    observer.give_up();
    observer.hints.settle();
    observer.counting.close();
    observer.counting.wait().await;
    match ending {
        Ok((era, opener)) => {
            opener.into_iter().for_each(|line| stdio.input.put_back(line));
            let input = input.filter(|_| !life.ending.is_cancelled());
            if input.is_none() {
                life.close().await;
            }
            Ending::OtherEra(era, input.map(|input| Child { output, input, life }))
        }
        Err(outcome) => Ending::Done(outcome),
    }
}

impl Passthrough<'_> {
    /// Runs until the client has left and the server has gone.
    async fn pass_requests(&self, lines: &mut Lines) -> Result<(), Error> {
        let backlog = Arc::clone(&self.observer.borrow().backlog);
        while let Some(piece) =
            self.client.hung_up.run_until_cancelled(lines.next()).await.flatten()
        {
            // First, so that the server works while gavel counts.
            self.write(piece.bytes()).await;
            self.note_from_client(piece);
            if self.has_stopped.get() {
                self.fail_open_requests();
                self.client.outbox.room().await;
            }
            backlog.down_to(Observer::MAX_BACKLOG).await;
            tokio::task::consume_budget().await;
        }
        // Some servers drop their open requests when their input ends.
        let _ = timeout(LINGER, self.until(|| self.observer.borrow().is_idle())).await;
        self.until(|| !self.observer.borrow().hints.is_awaited() || self.has_stopped.get()).await;
        let outcome = if self.life.ending.is_cancelled() { Err(Error::Stopped) } else { Ok(()) };
        // What becomes of the server from here on says nothing of its era.
        self.opening.replace(Opening::Settled);
        self.life.close().await;
        self.until(|| self.has_stopped.get()).await;
        outcome
    }

    fn note_from_client(&self, piece: Piece) {
        let mut observer = self.observer.borrow_mut();
        let (unreadable, why) = match piece {
            Piece::Part(_, None) => return,
            Piece::Part(_, Some(outline)) => {
                (Message::outlined(outline), "it is larger than 16 MiB")
            }
            Piece::Line(line) if line.trim_ascii().is_empty() => return,
            Piece::Line(line) => match Message::read(Json::new(line.clone())) {
                Ok(Message::Request(request)) => {
                    if !self.opening.borrow().is_settled() {
                        self.opening.borrow_mut().request(&request, &line);
                    }
                    self.changed.notify_waiters();
                    return observer.request(&request);
                }
                Ok(Message::Notification(it)) if it.method == CANCELLED => {
                    return observer.ended(&it.params.get("requestId"), None);
                }
                // Some servers run a call that has no id.
                Ok(Message::Notification(it)) => return observer.request(&it),
                Ok(Message::Response(_)) => return,
                Err(unreadable) => (unreadable, "it is not one JSON-RPC message"),
            },
        };
        uncounted(why);
        if !unreadable.is_answer {
            observer.unreadable_request(&unreadable.id);
        }
    }

    /// Returns only if the eras differ.
    async fn pass_answers(&self, lines: &mut Lines) -> Handover {
        let reading = async {
            while let Some(piece) = lines.next().await {
                if let Some(handover) = self.take(self.note_from_server(piece)).await {
                    return Some(handover);
                }
                self.life.ending.run_until_cancelled(self.client.outbox.room()).await;
                tokio::task::consume_budget().await;
            }
            None
        };
        let ended = async {
            self.life.ending.cancelled().await;
            self.input.lock().await.take();
            self.life.gone.cancelled().await;
            sleep(LAST_WORDS).await;
        };
        let handover = tokio::select! {
            biased;
            handover = reading => handover,
            () = ended => None,
        };
        if let Some(handover) = handover {
            return handover;
        }
        self.life.ending.cancel();
        self.input.lock().await.take();
        if let Some(handover) = self.give_up_discovery().await {
            return handover;
        }
        self.has_stopped.set(true);
        self.fail_open_requests();
        pending().await
    }

    fn note_from_server(&self, piece: Piece) -> Step {
        let (bytes, mut observer) = (piece.bytes().clone(), self.observer.borrow_mut());
        let message = match piece {
            _ if !observer.has_open()
                && !self.has_asked.get()
                && self.opening.borrow().is_settled() =>
            {
                return Step::Pass(bytes);
            }
            Piece::Part(_, None) => return Step::Pass(bytes),
            Piece::Part(_, Some(outline)) => Message::read(outline),
            Piece::Line(line) => Message::read(Json::new(line)),
        };
        self.changed.notify_waiters();
        match message {
            Ok(Message::Response(page)) if self.has_asked.get() && page.id == OWN_ID => {
                self.has_asked.set(false);
                let cursor = observer.learn(page.result.as_ref().ok());
                let next = cursor.and_then(|cursor| self.page_request(&observer, cursor));
                return next.map_or(Step::Pass(Bytes::new()), Step::Probe);
            }
            Ok(Message::Response(response)) => {
                observer.ended(&response.id, Some(&response));
                return self.opening.borrow_mut().response(&response, bytes);
            }
            Err(unreadable) if unreadable.is_answer => observer.ended(&unreadable.id, None),
            _ => {}
        }
        Step::Pass(bytes)
    }

    async fn take(&self, step: Step) -> Option<Handover> {
        match step {
            Step::Pass(bytes) => self.pass(bytes),
            Step::Probe(request) => self.write(&[request.bytes(), &b"\n"[..]].concat()).await,
            Step::Translate(era, opener) => {
                return Some((era, opener.map_err(|refusal| self.pass(refusal)).ok()));
            }
        }
        None
    }

    /// Without its tool's hints a call would be counted as a write. Never returns.
    async fn find_hints<T>(&self) -> T {
        let is_awaited = || self.observer.borrow().hints.is_awaited();
        self.until(is_awaited).await;
        let _ = timeout(LIST_PATIENCE, self.until(|| self.observer.borrow().is_idle())).await;
        sleep(LIST_GRACE).await;
        let request = self.page_request(&self.observer.borrow(), Json::ABSENT);
        let asking = OptionFuture::from(request.map(|it| self.take(Step::Probe(it))));
        let listed = async {
            if timeout(LIST_PATIENCE, self.until(|| !is_awaited())).await.is_err() {
                tracing::warn!("the server has listed no tools yet, so calls count as writes");
            }
            self.observer.borrow().hints.settle();
            self.changed.notify_waiters();
        };
        tokio::join!(asking, listed);
        pending().await
    }

    fn page_request(&self, observer: &Observer, cursor: Json) -> Option<Json> {
        let request = observer.hints.request(cursor).filter(|_| !self.is_mid_request.get())?;
        self.has_asked.set(true);
        Some(request)
    }

    /// Returns only if silence shows that the eras differ.
    async fn time_discovery(&self) -> Handover {
        self.until(|| {
            self.opening.borrow().awaits_discovery() || self.opening.borrow().is_settled()
        })
        .await;
        if !self.opening.borrow().is_settled() {
            sleep(PROBE_PATIENCE).await;
        }
        match self.give_up_discovery().await {
            Some(handover) => handover,
            None => pending().await,
        }
    }

    async fn give_up_discovery(&self) -> Option<Handover> {
        self.opening.borrow().awaits_discovery().then_some(())?;
        let step = self.opening.borrow_mut().give_up();
        self.take(step).await
    }

    /// A server that takes no more has stopped, as its client is told.
    async fn write(&self, bytes: &[u8]) {
        self.is_mid_request.set(!bytes.ends_with(b"\n"));
        let writing = async { self.input.lock().await.as_mut()?.write(bytes).await.ok() };
        if self.life.ending.run_until_cancelled(writing).await.flatten().is_none() {
            self.life.ending.cancel();
        }
    }

    fn pass(&self, bytes: Bytes) {
        if let Some(last) = bytes.last() {
            self.is_mid_line.set(*last != b'\n');
            self.client.outbox.pass(bytes);
        }
    }

    fn fail_open_requests(&self) {
        for id in self.observer.borrow_mut().give_up() {
            let line_end: &[u8] = if self.is_mid_line.get() { b"\n" } else { b"" };
            let error = Response::from(Error::Stopped).write(id);
            self.pass([line_end, error.bytes(), b"\n"].concat().into());
        }
        self.changed.notify_waiters();
    }

    async fn until(&self, holds: impl Fn() -> bool) {
        while !holds() {
            self.changed.notified().await;
        }
    }
}
