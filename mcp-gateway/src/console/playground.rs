//! Explains a decision or a search. It runs no tool, and records nothing.

use askama::Template;
use axum::{Extension, Form};
use policy_eval::{Policy, Request, Value, request_from_assignments};
use policy_guard::{Hints, Mode};
use serde::Deserialize;
use serde_json::json;

use super::{
    ConsoleSnapshot,
    page::{Page, Visit},
    snapshot::Offer,
    text::shown,
};
use crate::search::{Index, MAX_QUERY_CHARS};

const MAX_RESULTS: usize = 10;

/// Posted, so that no argument lands in a URL.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Question {
    action: String,
    /// `ATTR=VALUE`, one a line.
    attributes: String,
    /// Only the form for a search has it.
    query: Option<String>,
}

enum Answer<'a> {
    Unasked,
    Mistake(String),
    Decision { verdict: String, details: Vec<String>, is_listed: bool },
    Search(Vec<Found<'a>>),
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
    answer: Answer<'a>,
    csrf: &'a str,
}

pub(super) async fn blank(Extension(visit): Extension<Visit>) -> Page {
    let content = |visit: &Visit| {
        let user = visit.user();
        let tenant: String =
            user.tenant.iter().map(|it| format!("tenant={}\n", json!(it))).collect();
        let attributes =
            format!("user={}\n{tenant}roles={}\n", json!(user.name), json!(user.roles));
        let question = &Question { attributes, ..Question::default() };
        Ok(Playground { question, answer: Answer::Unasked, csrf: &visit.csrf }.render()?)
    };
    visit.page("Playground", content).await
}

pub(super) async fn explain(
    Extension(visit): Extension<Visit>,
    Form(question): Form<Question>,
) -> Page {
    let content = move |visit: &Visit| {
        let snapshot = visit.snapshot();
        let answer = match &question.query {
            Some(query) => search(&snapshot, &question, query),
            None => decide(visit, &snapshot, &question),
        };
        let answer = answer.unwrap_or_else(|mistake| Answer::Mistake(mistake.to_string()));
        Ok(Playground { question: &question, answer, csrf: &visit.csrf }.render()?)
    };
    visit.page("Playground", content).await
}

type Answered<'a> = Result<Answer<'a>, Box<dyn std::error::Error>>;

impl Question {
    fn request(&self, action: &str) -> Result<serde_json::Value, policy_eval::RequestError> {
        let lines = self.attributes.lines().map(str::trim).filter(|line| !line.is_empty());
        request_from_assignments(action, &Vec::from_iter(lines))
    }
}

fn offers(snapshot: &ConsoleSnapshot) -> impl Iterator<Item = (&str, &Offer)> {
    snapshot.servers.iter().flat_map(|it| it.tools.iter().map(|offer| (&*it.name, offer)))
}

/// Adds what the gateway would know of the tool, unless the question says otherwise.
fn of_tool<'a>(
    json: &'a serde_json::Value,
    offer: &Offer,
    hints: &'a Hints,
) -> Result<Request<'a>, policy_eval::RequestError> {
    let mut request = Request::from_value(json)?;
    if json.get("scope").is_none() {
        request = request.scope(if offer.is_read_only() { "read" } else { "write" });
    }
    Ok(if json.get("tool").is_none() { request.tool(Value::object(hints)) } else { request })
}

fn decide<'a>(visit: &Visit, snapshot: &ConsoleSnapshot, question: &Question) -> Answered<'a> {
    let action = question.action.trim();
    let json = question.request(action)?;
    let listed =
        offers(snapshot).find(|(_, it)| it.action == action).map(|(_, it)| (it, it.hints()));
    let request = match &listed {
        Some((offer, hints)) => of_tool(&json, offer, hints)?,
        None => Request::from_value(&json)?,
    };
    let text = (visit.settings.wording.decision)(&snapshot.guard.policy(), &request)?;
    let mut lines = text.lines().map(|line| line.strip_prefix("  ").unwrap_or(line).to_owned());
    let verdict = lines.next().unwrap_or_default();
    Ok(Answer::Decision { verdict, details: lines.collect(), is_listed: listed.is_some() })
}

fn search<'a>(snapshot: &'a ConsoleSnapshot, question: &Question, query: &str) -> Answered<'a> {
    if query.chars().count() > MAX_QUERY_CHARS {
        return Err(format!("a request has at most {MAX_QUERY_CHARS} characters").into());
    }
    Request::from_value(&question.request("gavel.search")?)?;
    let (all, policy) = (Vec::from_iter(offers(snapshot)), snapshot.guard.policy());
    let index = Index::new(all.iter().map(|(server, offer)| {
        (offer.action.clone(), format!("{server}__{}", offer.tool.name), offer.tool.clone())
    }));
    let permitted = all.iter().map(|(_, offer)| could_run(&policy, question, offer));
    let permitted = permitted.collect::<Result<Vec<_>, _>>()?;
    let withholds = snapshot.guard.mode() != Mode::Observe || !snapshot.is_live;
    let obstacle = |at: usize| match (all.get(at)?.1.difference, permitted.get(at)?) {
        (Some(_), _) if withholds => Some("withheld by its pin"),
        (_, false) if withholds => Some("hidden by the policy"),
        _ => None,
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
    Ok(Answer::Search(found.collect()))
}

/// As for a list: with some arguments, and if need be with approval.
fn could_run(
    policy: &Policy,
    question: &Question,
    offer: &Offer,
) -> Result<bool, policy_eval::RequestError> {
    let (json, hints) = (question.request(&offer.action)?, offer.hints());
    Ok(policy.could_run(&of_tool(&json, offer, &hints)?))
}
