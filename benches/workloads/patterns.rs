//! Every rule on one action, each with another directory or host.

use fastrand::Rng;

use super::request::{Request, file_below};
use super::rule::{Action, Effect, Rule, Test};

const ACTION: &str = "files.download";

pub(super) fn rule(index: usize) -> Rule {
    let test = if index.is_multiple_of(2) {
        Test::PathUnder(directory("project", index))
    } else {
        Test::UrlAt(host("api", index))
    };
    Rule {
        effect: Effect::of_rule(index),
        action: Action::Exact(ACTION.to_owned()),
        tests: vec![test],
    }
}

/// Every request has both a path and a URL. One that misses is a sibling of one that hits.
pub(super) fn request(index: usize, hit: bool, rng: &mut Rng) -> Request {
    let (directory, host) = match rule(index).tests.pop() {
        Some(Test::PathUnder(directory)) if hit => (directory, host("cdn", index)),
        Some(Test::UrlAt(host)) if hit => (directory("scratch", index), host),
        _ => (directory("scratch", index), host("cdn", index)),
    };
    let mut request = Request::new(ACTION, rng);
    request.args.path = Some(file_below(&directory, rng));
    request.args.url = Some(format!("https://{host}/v1/items/{}", rng.u32(..100_000)));
    request
}

fn directory(kind: &str, index: usize) -> String {
    format!("/srv/team{}/{kind}{index}", index % 50)
}

fn host(kind: &str, index: usize) -> String {
    format!("{kind}{index}.vendor{}.example", index % 50)
}
