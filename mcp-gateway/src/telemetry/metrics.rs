//! Prometheus metrics. Every label's value is one of gavel's own words, or an upstream's name.

use std::sync::LazyLock;

use policy_guard::Event;
use prometheus::{
    GaugeVec, HistogramOpts, HistogramVec, IntCounterVec, Opts, Registry, TextEncoder,
    exponential_buckets,
};

use super::reloads::note_policy_reload;

/// `None` only if a name here is malformed.
static METRICS: LazyLock<Option<Metrics>> = LazyLock::new(|| Metrics::new().ok());

struct Metrics {
    registry: Registry,
    calls: IntCounterVec,
    decisions: HistogramVec,
    runs: HistogramVec,
    reloads: IntCounterVec,
    rejections: IntCounterVec,
}

/// A value that is read when the metrics are: its name, its help, and its values by upstream.
pub(crate) type Gauge = (&'static str, &'static str, Vec<(Option<String>, f64)>);

impl Metrics {
    fn new() -> prometheus::Result<Self> {
        let registry = Registry::new();
        let counter = |name: &str, help: &str, labels: &[&str]| {
            let counter = IntCounterVec::new(Opts::new(name, help), labels)?;
            registry.register(Box::new(counter.clone())).map(|()| counter)
        };
        let histogram = |name: &str, help: &str, least, labels: &[&str]| {
            let options =
                HistogramOpts::new(name, help).buckets(exponential_buckets(least, 2.5, 14)?);
            let histogram = HistogramVec::new(options, labels)?;
            registry.register(Box::new(histogram.clone())).map(|()| histogram)
        };
        Ok(Self {
            calls: counter("gavel_calls_total", "Calls decided.", &["verdict", "status", "cause"])?,
            decisions: histogram(
                "gavel_decision_duration_seconds",
                "Time to decide a call and record it in the store.",
                0.000_05,
                &[],
            )?,
            runs: histogram(
                "gavel_call_duration_seconds",
                "Time that a cleared call ran.",
                0.001,
                &["outcome"],
            )?,
            reloads: counter("gavel_reloads_total", "Reloads tried.", &["of", "result"])?,
            rejections: counter(
                "gavel_http_rejections_total",
                "HTTP requests refused before they were decided.",
                &["code"],
            )?,
            registry,
        })
    }
}

/// For [`GuardBuilder::on_event`](policy_guard::GuardBuilder::on_event).
pub fn note_event(event: Event<'_>) {
    let Some(metrics) = &*METRICS else { return };
    let (labels, latency) = match event {
        Event::Cleared { verdict, latency, .. } => ([verdict.as_str(), "cleared", "none"], latency),
        Event::Refused { refusal, latency, .. } => {
            let verdict = refusal.verdict().map_or("none", |it| it.as_str());
            ([verdict, refusal.status().as_str(), refusal.cause().as_str()], latency)
        }
        Event::Finished { outcome, duration: Some(duration), .. } => {
            return metrics
                .runs
                .with_label_values(&[outcome.as_str()])
                .observe(duration.as_secs_f64());
        }
        Event::Reloaded { .. } => return note_policy_reload(&[]),
        Event::ReloadFailed { errors, .. } => return note_policy_reload(errors),
        _ => return,
    };
    metrics.calls.with_label_values(&labels).inc();
    metrics.decisions.with_label_values::<&str>(&[]).observe(latency.as_secs_f64());
}

pub(super) fn count_reload(of: &str, has_worked: bool) {
    let labels = [of, if has_worked { "ok" } else { "failed" }];
    METRICS.iter().for_each(|metrics| metrics.reloads.with_label_values(&labels).inc());
}

pub(crate) fn note_rejection(code: &str) {
    METRICS.iter().for_each(|metrics| metrics.rejections.with_label_values(&[code]).inc());
}

pub(crate) fn render(gauges: Vec<Gauge>) -> prometheus::Result<String> {
    let now = Registry::new();
    for (name, help, values) in gauges {
        let has_upstreams = values.iter().any(|(upstream, _)| upstream.is_some());
        let labels = Vec::from_iter(has_upstreams.then_some("upstream"));
        let gauge = GaugeVec::new(Opts::new(name, help), &labels)?;
        for (upstream, value) in values {
            gauge.get_metric_with_label_values(upstream.as_slice())?.set(value);
        }
        now.register(Box::new(gauge))?;
    }
    let counted = METRICS.iter().flat_map(|metrics| metrics.registry.gather());
    TextEncoder::new().encode_to_string(&Vec::from_iter(counted.chain(now.gather())))
}
