//! A second stage: a model chooses among the visible tools, where words alone are not enough.

use std::time::Duration;

use reqwest::header::{AUTHORIZATION, HeaderValue};
use serde_json::{Value, json};
use tokio::sync::Semaphore;
use url::Url;

use super::{Hit, Index, summary, words};
use crate::{
    error::Error,
    http_client::{Redirects, client, is_loopback},
    runtime,
};

/// A best score below this is low. The next is close if it has this share of the best.
const LOW_SCORE: f64 = 0.35;
const CLOSE_SHARE: f64 = 0.85;

/// How many of the best fits a model chooses among, and how many tools when none fits well.
const MAX_CLOSE: usize = 10;
const MAX_CANDIDATES: usize = 200;

const MAX_SUMMARY_CHARS: usize = 120;
const MAX_ANSWER_BYTES: usize = 64 << 10;
const MAX_AT_ONCE: usize = 8;

/// No tool has this name, since a name has no space.
const NO_TOOL: &str = "no tool";

/// A model behind an OpenAI-compatible endpoint.
pub struct Model {
    url: Url,
    name: String,
    authorization: Option<HeaderValue>,
    timeout: Duration,
    turns: Semaphore,
}

/// The result of a search with both stages.
pub struct Ranked {
    /// Best first.
    pub hits: Vec<Hit>,
    /// `model` if that chose the first, or else `words`.
    pub stage: &'static str,
    /// Why that stage stands. It quotes nothing that the model said.
    pub why: String,
}

impl Model {
    /// `base` is what comes before `/chat/completions`. `None` if the token cannot go in a header.
    pub fn new(
        mut base: Url,
        name: String,
        token: Option<&str>,
        timeout: Duration,
    ) -> Option<Self> {
        base.path_segments_mut().ok()?.pop_if_empty().extend(["chat", "completions"]);
        let header = token.map(|it| HeaderValue::try_from(format!("Bearer {it}")));
        let mut authorization = header.transpose().ok()?;
        authorization.iter_mut().for_each(|it| it.set_sensitive(true));
        Some(Self { url: base, name, authorization, timeout, turns: Semaphore::new(MAX_AT_ONCE) })
    }

    /// Searches all of `index`, and blocks.
    ///
    /// # Errors
    /// When it is interrupted.
    pub fn search_all(&self, index: &Index, query: &str, limit: usize) -> Result<Ranked, Error> {
        runtime::run(async |_| Ok(self.search(index, query, limit, |_| true).await))
    }

    /// Like [`Index::search`]. Whatever goes wrong, the ranking by words stands.
    pub(crate) async fn search(
        &self,
        index: &Index,
        query: &str,
        limit: usize,
        may_run: impl Fn(usize) -> bool,
    ) -> Ranked {
        let visible: Vec<_> = (0..index.entries.len()).filter(|it| may_run(*it)).collect();
        let mut hits =
            index.search(query, limit.max(MAX_CLOSE), |it| visible.binary_search(&it).is_ok());
        let best_fits = Vec::from_iter(hits.iter().take(MAX_CLOSE).map(|hit| hit.position));
        let (doubt, candidates) = match &hits[..] {
            [best, next, ..]
                if best.score >= LOW_SCORE && next.score >= best.score * CLOSE_SHARE =>
            {
                ("the best scores are close", best_fits)
            }
            [best, ..] if best.score >= LOW_SCORE => {
                ("the best score is high and clear", Vec::new())
            }
            _ if visible.len() > MAX_CANDIDATES => ("no score is high", best_fits),
            _ => ("no score is high", visible),
        };
        let chosen = match candidates.is_empty() {
            true => Ok(None),
            false => self.choose(index, &candidates, query).await.map(Some),
        };
        let (stage, why) = match chosen {
            Ok(None) => ("words", doubt.to_owned()),
            Ok(Some(position)) => {
                let known =
                    hits.iter().position(|hit| hit.position == position).map(|at| hits.remove(at));
                hits.insert(0, known.unwrap_or(Hit { position, score: 0.0, matched: Vec::new() }));
                ("model", doubt.to_owned())
            }
            Err(failure) => ("words", format!("{doubt}, but the model {failure}")),
        };
        hits.truncate(limit);
        Ranked { hits, stage, why }
    }

    /// One of `candidates`, or why not, as what the model did.
    async fn choose(
        &self,
        index: &Index,
        candidates: &[usize],
        query: &str,
    ) -> Result<usize, String> {
        let tools: Vec<_> =
            candidates.iter().filter_map(|at| Some((*at, index.entry(*at)?))).collect();
        let line = |(_, entry): &(_, &super::Entry)| {
            let summary = words::clip(summary(&entry.tool), MAX_SUMMARY_CHARS);
            format!("{}: {}\n", entry.name, summary.replace(char::is_control, " "))
        };
        // The query comes last, so that an endpoint can keep what comes before it.
        let task = format!(
            "Tools:\n{}\nChoose the one tool that does what the request asks, or \"{NO_TOOL}\" if \
             none does. Answer in JSON, as {{\"tool\": NAME}}.\n\nRequest: {query}",
            String::from_iter(tools.iter().map(line))
        );
        let names = Vec::from_iter(tools.iter().map(|(_, entry)| &*entry.name).chain([NO_TOOL]));
        let schema = json!({
            "type": "object",
            "properties": { "tool": { "type": "string", "enum": names } },
            "required": ["tool"],
            "additionalProperties": false,
        });
        let request = json!({
            "model": self.name,
            "temperature": 0,
            "messages": [{ "role": "user", "content": task }],
            "response_format": {
                "type": "json_schema",
                "json_schema": { "name": "choice", "strict": true, "schema": schema },
            },
        });
        let late = format!("did not answer within {}", humantime::format_duration(self.timeout));
        let name =
            tokio::time::timeout(self.timeout, self.ask(&request)).await.unwrap_or(Err(late));
        let chosen = name.and_then(|name| match tools.iter().find(|(_, it)| it.name == name) {
            None if name != NO_TOOL => Err("named a tool that it was not offered".to_owned()),
            found => Ok(found.map(|(position, _)| *position)),
        });
        let chosen = chosen.inspect_err(|failure| tracing::warn!("the search model {failure}"))?;
        chosen.ok_or_else(|| "found no tool that fits".to_owned())
    }

    /// No failure shows the URL, which may hold a key.
    async fn ask(&self, request: &Value) -> Result<String, String> {
        let _turn = self.turns.acquire().await;
        let unreached = || "could not be reached".to_owned();
        let client = client(is_loopback(&self.url), Redirects::None).map_err(|_| unreached())?;
        let post = client.post(self.url.clone()).json(request);
        let post = self.authorization.iter().fold(post, |post, it| post.header(AUTHORIZATION, it));
        let mut response = post.send().await.map_err(|_| unreached())?;
        if !response.status().is_success() {
            return Err(format!("answered with status {}", response.status().as_u16()));
        }
        let mut body = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(|_| unreached())? {
            body.extend_from_slice(&chunk);
            if body.len() > MAX_ANSWER_BYTES {
                return Err("answered with more than 64 KiB".to_owned());
            }
        }
        let name = || {
            let completion: Value = serde_json::from_slice(&body).ok()?;
            let content = completion.pointer("/choices/0/message/content")?.as_str()?;
            Some(serde_json::from_str::<Value>(content).ok()?.get("tool")?.as_str()?.to_owned())
        };
        name().ok_or_else(|| "gave an answer that is not the JSON that was asked for".to_owned())
    }
}
