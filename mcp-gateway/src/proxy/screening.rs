//! Takes a server's answer through its call's screen, and changes only what a safeguard does.

use mcp_calls::results::{self, Envelope, malformed};
use policy_guard::{Screen, Withheld};
use serde_json::Value;

use crate::{bulk, json::Json, protocol::message::Response};

/// As for a call's arguments. Each takes some 600 bytes once it is parsed.
const MAX_OBJECTS: usize = 600_000;

/// What a result is.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Shape {
    /// What a call ends with.
    End(Envelope),
    /// A task's state, which may hold its end.
    Task,
    /// Anything else.
    Aside,
}

pub(super) async fn screened(
    mut response: Response,
    shape: Shape,
    screen: Option<&Screen>,
) -> Result<Response, Withheld> {
    let Some(screen) = screen else { return Ok(response) };
    let (said, shape) = match &mut response.result {
        Ok(result) => (result, shape),
        Err(error) => (error, Shape::End(Envelope::Error)),
    };
    let size = said.len();
    let work = apply(said.clone(), shape, screen.clone());
    *said = if bulk::is_large(size) {
        let _turn = bulk::turn(size).await;
        bulk::spawn(size, work).await.map_err(|_| malformed(screen))??
    } else {
        work.await?
    };
    Ok(if screen.alters() { response.bare() } else { response })
}

async fn apply(said: Json, shape: Shape, screen: Screen) -> Result<Json, Withheld> {
    if !screen.alters() && shape != Shape::Task {
        let [is_error, data] = said.get_all(["isError", "structuredContent"]);
        if shape == Shape::End(Envelope::Tool) && !is_error.is_true() {
            screen.validate(&if data.is_absent() {
                Value::Null
            } else {
                parse(&data.repaired(), &screen)?
            })?;
        }
        return Ok(said);
    }
    let said = said.repaired();
    let value = parse(&said, &screen)?;
    Ok(said.edited_to(match shape {
        Shape::End(envelope) => results::screen(value, envelope, &screen).await?,
        Shape::Task => results::screen_task(value, &screen).await?,
        Shape::Aside => results::screen_aside(value, &screen),
    }))
}

fn parse(json: &Json, screen: &Screen) -> Result<Value, Withheld> {
    let may_be_too_many = memchr::memchr_iter(b'{', json.bytes()).nth(MAX_OBJECTS).is_some();
    if may_be_too_many && !json.check().is_ok_and(|objects| objects <= MAX_OBJECTS) {
        return Err(screen
            .withhold(&format!("it holds more than {MAX_OBJECTS} objects, too many to check")));
    }
    json.parse()
        .ok_or_else(|| screen.withhold("it is not valid JSON, or nests too deeply to check"))
}
