//! Sends spans to a collector, as OTLP's JSON over HTTP. No call waits for it.

use std::{
    env, mem,
    sync::{Mutex, OnceLock},
    time::Duration,
};

use percent_encoding::percent_decode_str;
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use serde_json::{Value, json};
use url::Url;

use super::span::attribute;
use crate::{
    http_client::{Redirects, client, is_loopback},
    sync::lock,
};

const INTERVAL: Duration = Duration::from_secs(1);
const TIMEOUT: Duration = Duration::from_secs(3);
const MAX_WAITING: usize = 8_192;
const BATCH: usize = 512;

static EXPORTER: OnceLock<Exporter> = OnceLock::new();

pub(crate) struct Exporter {
    url: Url,
    headers: HeaderMap,
    /// The spans to send, and how many more there was no room for.
    waiting: Mutex<(Vec<Value>, usize)>,
    /// Held while sending. It holds whether the last try failed.
    is_failing: tokio::sync::Mutex<bool>,
}

/// The variable for traces, or else the one for every signal.
fn setting(name: &str) -> Option<String> {
    variable(&format!("OTEL_EXPORTER_OTLP_TRACES_{name}"))
        .or_else(|| variable(&format!("OTEL_EXPORTER_OTLP_{name}")))
}

fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|it| !it.is_empty())
}

impl Exporter {
    /// Starts to export on this runtime, if the environment asks for it.
    pub(crate) fn start() {
        match Self::from_environment() {
            Ok(None) => {}
            Ok(Some(exporter)) => {
                let exporter = EXPORTER.get_or_init(|| exporter);
                tokio::spawn(async {
                    loop {
                        tokio::time::sleep(INTERVAL).await;
                        exporter.flush().await;
                    }
                });
            }
            Err(flaw) => tracing::error!("no span is exported: {flaw}"),
        }
    }

    pub(crate) fn current() -> Option<&'static Self> {
        EXPORTER.get()
    }

    fn from_environment() -> Result<Option<Self>, &'static str> {
        let is_off = variable("OTEL_SDK_DISABLED")
            .is_some_and(|it| it.eq_ignore_ascii_case("true"))
            || variable("OTEL_TRACES_EXPORTER").is_some_and(|it| it == "none");
        let base = || Some(setting("ENDPOINT")?.trim_end_matches('/').to_owned() + "/v1/traces");
        let url = variable("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT").or_else(base);
        let Some(url) = url.filter(|_| !is_off) else { return Ok(None) };
        if setting("PROTOCOL").is_some_and(|it| it == "grpc") {
            return Err("gavel speaks OTLP over HTTP, and OTEL_EXPORTER_OTLP_PROTOCOL says grpc");
        }
        let url = Url::parse(&url).ok().filter(|it| matches!(it.scheme(), "http" | "https"));
        let url = url.ok_or("OTEL_EXPORTER_OTLP_ENDPOINT is not an http or https URL")?;
        let header = |pair: &str| {
            let (name, value) = pair.split_once('=')?;
            let value = Vec::from_iter(percent_decode_str(value.trim()));
            HeaderName::try_from(name.trim()).ok().zip(HeaderValue::try_from(value).ok())
        };
        let headers = setting("HEADERS").unwrap_or_default();
        let headers = headers.split_terminator(',').map(header).collect::<Option<_>>();
        let headers = headers.ok_or("OTEL_EXPORTER_OTLP_HEADERS is not NAME=VALUE,…")?;
        Ok(Some(Self { url, headers, waiting: Mutex::default(), is_failing: false.into() }))
    }

    pub(super) fn push(&self, span: Value) {
        let (spans, lost) = &mut *lock(&self.waiting);
        if spans.len() < MAX_WAITING { spans.push(span) } else { *lost += 1 }
    }

    pub(crate) async fn flush(&self) {
        let mut was_failing = self.is_failing.lock().await;
        let (spans, lost) = mem::take(&mut *lock(&self.waiting));
        if lost > 0 {
            tracing::warn!("{lost} spans were dropped: the collector cannot keep up");
        }
        for batch in spans.chunks(BATCH) {
            let sent = self.send(batch).await;
            match (&sent, mem::replace(&mut *was_failing, sent.is_err())) {
                (Err(cause), false) => tracing::warn!("spans are being dropped: {cause}"),
                (Ok(()), true) => tracing::info!("spans are being exported again"),
                _ => {}
            }
            if sent.is_err() {
                break;
            }
        }
    }

    async fn send(&self, spans: &[Value]) -> Result<(), String> {
        let service = variable("OTEL_SERVICE_NAME").unwrap_or_else(|| "gavel".to_owned());
        let body = json!({"resourceSpans": [{
            "resource": {"attributes": [attribute("service.name", &service)]},
            "scopeSpans": [{
                "scope": {"name": "gavel", "version": env!("CARGO_PKG_VERSION")},
                "spans": spans,
            }],
        }]});
        let client =
            client(is_loopback(&self.url), Redirects::None).map_err(|it| it.to_string())?;
        let request = client.post(self.url.clone()).headers(self.headers.clone()).json(&body);
        match request.timeout(TIMEOUT).send().await {
            Ok(answer) if answer.status().is_success() => Ok(()),
            Ok(answer) => Err(format!("the collector answered {}", answer.status())),
            Err(error) => Err(format!("the collector cannot be reached: {}", error.without_url())),
        }
    }
}
