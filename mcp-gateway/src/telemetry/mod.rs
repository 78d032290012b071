//! What the process tells its operators. Neither part holds an argument's value.

pub(crate) mod metrics;
mod otlp;
pub(crate) mod reloads;
pub(crate) mod span;

pub(crate) use self::otlp::Exporter;
