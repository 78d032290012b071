//! A tool that is an HTTP POST.

use reqwest::header::{CONTENT_TYPE, HeaderMap};

use super::output::{Failure, MAX_OUTPUT};
use crate::{
    json::Json,
    upstream::{
        endpoint::{ServerUrl, describe},
        inbox::Options,
    },
};

/// Sends `input` once, and follows no redirect.
pub(super) async fn run(
    url: &ServerUrl,
    input: Json,
    options: &Options,
) -> Result<Vec<u8>, Failure> {
    let headers: HeaderMap = url.headers(options.token.as_ref())?.into_iter().collect();
    let request = url.client()?.post(&*url.expose()).headers(headers);
    let request = request.header(CONTENT_TYPE, "application/json").body(input.bytes().clone());
    options.delivery.send();
    let sent = request.send().await;
    if sent.as_ref().is_err_and(reqwest::Error::is_connect) {
        options.delivery.hold();
    }
    let mut response = sent.map_err(explain)?;
    let mut output = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(explain)? {
        if output.len() + chunk.len() > MAX_OUTPUT {
            return Err(Failure::TooLarge);
        }
        output.extend_from_slice(&chunk);
    }
    match response.status() {
        status if status.is_success() => Ok(output),
        status => Err(Failure::Status(status.as_u16(), output)),
    }
}

fn explain(error: reqwest::Error) -> Failure {
    let cause = describe(&error);
    if error.is_connect() { Failure::Unreachable(cause) } else { Failure::Cut(cause) }
}
