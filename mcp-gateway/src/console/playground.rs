//! Explains a decision or a search. It runs no tool, and records nothing.

use std::sync::Arc;

use askama::Template;
use axum::{Extension, Form};
use policy_eval::{Request, RequestError, Root, request_from_assignments};
use policy_guard::Invocation;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    ConsoleSnapshot, Listing, Standing,
    page::{Page, Visit},
    snapshot::Offer,
    text::shown,
};
use crate::search::{Index, MAX_QUERY_CHARS};

const MAX_RESULTS: usize = 10;

/// What the gateway works out from a tool and its arguments, and takes from nobody.
const OF_THE_TOOL: [&str; 5] = ["scope", "tool", "resource", "command", "workdir"];

/// The fields of both forms, so that neither loses its input. It is posted, so that no argument
/// lands in a URL.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Question {
    action: String,
    /// `ATTR=VALUE`, one a line.
    attributes: String,
    query: String,
    /// As `attributes`, for a search.
    caller: String,
    /// Set by the search's button, whose answer then comes first.
    search: Option<String>,
}

enum Answer<'a> {
    Mistake(String),
    /// One for each tool that has the action.
    Decisions(Vec<Decision>),
    Search {
        found: Vec<Found<'a>>,
        unavailable: Vec<&'a str>,
    },
}

struct Decision {
    action: String,
    /// `SERVER.TOOL`, if a server lists it.
    tool: Option<String>,
    verdict: String,
    details: Vec<String>,
    /// Why the gateway would refuse the call, whatever its verdict.
    obstacle: Option<String>,
    /// Those of [`OF_THE_TOOL`] that the question gave.
    overridden: Vec<&'static str>,
}

struct Found<'a> {
    offer: &'a Offer,
    score: String,
    matched: String,
    /// Why the caller would not be offered it.
    obstacle: Option<&'static str>,
}

#[derive(Template)]
#[template(path = "playground.html")]
struct Playground<'a> {
    question: &'a Question,
    answers: Vec<Answer<'a>>,
    is_observing: bool,
    csrf: &'a str,
}

pub(super) async fn blank(Extension(visit): Extension<Visit>) -> Page {
    let content = |visit: &Visit| {
        let user = visit.user();
        let tenant: String =
            user.tenant.iter().map(|it| format!("tenant={}\n", json!(it))).collect();
        let caller = format!("user={}\n{tenant}roles={}\n", json!(user.name), json!(user.roles));
        let question = &Question { attributes: caller.clone(), caller, ..Question::default() };
        let (answers, csrf) = (Vec::new(), &visit.csrf);
        Ok(Playground { question, answers, is_observing: false, csrf }.render()?)
    };
    visit.page("Playground", content).await
}

pub(super) async fn explain(
    Extension(visit): Extension<Visit>,
    Form(question): Form<Question>,
) -> Page {
    let content = move |visit: &Visit| {
        let (snapshot, question) = (visit.snapshot(), &question);
        let servers = (snapshot.servers)();
        // Enter presses the first button from either half, so each that is filled in is answered.
        let is_given = |field: &str| !field.trim().is_empty();
        let mut answers = [
            is_given(&question.action).then(|| decide(visit, &snapshot, &servers, question)),
            is_given(&question.query).then(|| search(visit, &snapshot, &servers, question)),
        ];
        if question.search.is_some() {
            answers.reverse();
        }
        let mut answers: Vec<_> = answers
            .into_iter()
            .flatten()
            .map(|it| it.unwrap_or_else(|why| Answer::Mistake(why.to_string())))
            .collect();
        if answers.is_empty() {
            answers.push(Answer::Mistake(
                "give an action to decide, or a request to search for".into(),
            ));
        }
        let is_observing = snapshot.is_observing();
        Ok(Playground { question, answers, is_observing, csrf: &visit.csrf }.render()?)
    };
    visit.page("Playground", content).await
}

type Answered<'a> = Result<Answer<'a>, Box<dyn std::error::Error>>;

/// A valid request, with what the configuration says of every caller.
fn read_request(visit: &Visit, action: &str, lines: &str) -> Result<Value, RequestError> {
    let lines = lines.lines().map(str::trim).filter(|line| !line.is_empty());
    let mut json = request_from_assignments(action, &Vec::from_iter(lines))?;
    let everyone = &visit.settings.surroundings;
    fill(&mut json, &json!({ "cwd": everyone.cwd, "context": everyone.context }));
    Request::from_value(&json)?;
    Ok(json)
}

fn fill(given: &mut Value, defaults: &Value) {
    let Some((given, defaults)) = given.as_object_mut().zip(defaults.as_object()) else { return };
    for (key, default) in defaults {
        fill(given.entry(key).or_insert_with(|| default.clone()), default);
    }
}

/// The request that the guard would make of `call`, but for what `given` says otherwise.
fn request<'a>(call: &'a Invocation, given: &'a Value) -> Request<'a> {
    let given = given.as_object().into_iter().flatten();
    let given = given.filter_map(|(key, value)| Some((Root::from_name(key)?, value)));
    given.fold(call.request(), |request, (root, value)| request.with(root, value))
}

fn offers<'a>(
    servers: impl IntoIterator<Item = &'a Listing>,
) -> impl Iterator<Item = (&'a Listing, &'a Offer)> {
    servers.into_iter().flat_map(|it| it.tools.iter().map(move |offer| (it, offer)))
}

fn decide<'a>(
    visit: &Visit,
    snapshot: &ConsoleSnapshot,
    servers: &[Listing],
    question: &Question,
) -> Answered<'a> {
    let action = question.action.trim();
    let (given, policy) =
        (read_request(visit, action, &question.attributes)?, snapshot.guard.policy());
    let explain = |request: &Request<'_>| {
        let text = (visit.settings.wording.decision)(&policy, request)?;
        let mut lines = text.lines().map(|line| line.strip_prefix("  ").unwrap_or(line).to_owned());
        Ok::<_, std::io::Error>(Decision {
            action: action.to_owned(),
            tool: None,
            verdict: lines.next().unwrap_or_default(),
            details: lines.collect(),
            obstacle: None,
            overridden: Vec::new(),
        })
    };
    let of_tool = |listing: &Listing, offer: &Offer, tool| {
        let args = given.get("args").cloned().unwrap_or_default();
        let calls = listing.server.calls(&Arc::default());
        let call =
            calls.tool_call(&offer.tool.name, Ok(offer.tool.definition()), |it| it.args(args));
        explain(&request(&call, &given)).map(|decision| Decision {
            action: offer.action.clone(),
            tool: Some(tool),
            obstacle: obstacle(listing, offer, &call).filter(|_| !snapshot.is_observing()),
            overridden: OF_THE_TOOL.into_iter().filter(|it| given.get(it).is_some()).collect(),
            ..decision
        })
    };
    let mut decisions = Vec::new();
    for (listing, offer) in offers(servers) {
        let tool = listing.server.guarded.actions.own(&offer.tool.name);
        if offer.action == action || tool == action || offer.name.as_deref() == Some(action) {
            decisions.push(of_tool(listing, offer, tool)?);
        }
    }
    if decisions.is_empty() {
        decisions.push(explain(&Request::from_value(&given)?)?);
    }
    Ok(Answer::Decisions(decisions))
}

fn obstacle(listing: &Listing, offer: &Offer, call: &Invocation) -> Option<String> {
    if let Standing::Down(cause) = &listing.standing {
        Some(format!("Its server is down: {cause}."))
    } else if let Some(difference) = offer.difference {
        Some(format!("Its pin withholds it: {difference}."))
    } else if offer.name.is_none() {
        Some("Another tool was given its name.".to_owned())
    } else {
        call.bar().map(|refusal| refusal.message().to_owned())
    }
}

fn search<'a>(
    visit: &Visit,
    snapshot: &ConsoleSnapshot,
    servers: &'a [Listing],
    Question { query, caller, .. }: &Question,
) -> Answered<'a> {
    if query.chars().count() > MAX_QUERY_CHARS {
        return Err(format!("a request has at most {MAX_QUERY_CHARS} characters").into());
    }
    let (given, policy) = (read_request(visit, "gavel.search", caller)?, snapshot.guard.policy());
    let (unavailable, available): (Vec<_>, Vec<_>) =
        servers.iter().partition(|it| it.standing.is_unavailable());
    let all: Vec<_> = offers(available).filter(|(_, offer)| offer.name.is_some()).collect();
    let index = Index::new(all.iter().map(|(_, offer)| {
        (offer.action.clone(), offer.name.clone().unwrap_or_default(), offer.tool.clone())
    }));
    let obstacle = |at: usize| {
        let (listing, offer) = all.get(at).filter(|_| !snapshot.is_observing())?;
        let calls = listing.server.calls(&Arc::default());
        let call = calls.tool(&offer.tool.name, offer.tool.definition());
        if offer.difference.is_some() {
            Some("withheld by its pin")
        } else if call.bar().is_some() {
            Some("withheld for its name")
        } else {
            (!policy.could_run(&request(&call, &given))).then_some("hidden by the policy")
        }
    };
    // First just what the caller would get, then what would have fitted but is kept from them.
    let offered = index.search(query, MAX_RESULTS, |at| obstacle(at).is_none());
    let mut hidden = index.search(query, MAX_RESULTS, |_| true);
    hidden.retain(|hit| obstacle(hit.position).is_some());
    let found = offered.into_iter().chain(hidden).filter_map(|hit| {
        Some(Found {
            offer: all.get(hit.position)?.1,
            score: format!("{:.2}", hit.score),
            matched: hit.matched.join(", "),
            obstacle: obstacle(hit.position),
        })
    });
    let unavailable = unavailable.into_iter().map(Listing::name).collect();
    Ok(Answer::Search { found: found.collect(), unavailable })
}
