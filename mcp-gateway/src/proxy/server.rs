//! One server as its clients see it: behind its guard and its pins, and with its tools' names.

use std::{collections::BTreeMap, sync::Arc};

use mcp_calls::{
    GET_PROMPT, GuardedServer, Invocations, READ_RESOURCE,
    reply::{INVALID_PARAMS, Reply},
};
use policy_eval::{pattern_matches, quote};
use policy_guard::{Caller, RunError};
use serde_json::Value;

use super::{
    pins::Pins,
    screening::{Shape, screened},
};
use crate::{
    json::Json,
    log::Once,
    protocol::{
        message::Response,
        tool::{Tool, ToolList},
    },
    upstream::{Upstream, Watch},
};

/// A subscription keeps its URI in memory.
const MAX_WATCHED_URI: usize = 8 << 10;

/// One server behind the proxy.
pub struct ProxiedServer {
    pub(crate) guarded: GuardedServer,
    pub(crate) pins: Option<Pins>,
    /// What clients call a tool, by the server's own name for it.
    renames: BTreeMap<String, String>,
    pub(crate) warnings: Once,
}

impl ProxiedServer {
    /// `renames` gives what clients call a tool, by the server's own name for it.
    pub fn new(
        guarded: GuardedServer,
        pins: Option<Pins>,
        renames: BTreeMap<String, String>,
    ) -> Arc<Self> {
        Arc::new(Self { guarded, pins, renames, warnings: Once::default() })
    }

    pub(crate) fn name(&self) -> &str {
        self.guarded.name()
    }

    pub(crate) fn calls(&self, caller: &Arc<Caller>) -> Invocations<'_> {
        Invocations::new(&self.guarded, Some(Arc::clone(caller)))
    }

    /// Whether lists reach the client as the server gives them.
    pub(crate) fn changes_no_list(&self) -> bool {
        self.guarded.is_observing() && self.renames.is_empty()
    }

    /// What clients call the tool, less any prefix. `None` if another tool was given its name.
    pub(crate) fn shown_name<'n>(&'n self, own: &'n str) -> Option<&'n str> {
        let is_taken = || self.renames.values().any(|shown| shown == own);
        self.renames.get(own).map(String::as_str).or_else(|| (!is_taken()).then_some(own))
    }

    /// The server's name for the tool that clients call `shown`.
    pub(crate) fn own_name<'n>(&'n self, shown: &'n str) -> &'n str {
        self.renames.iter().find(|(_, it)| *it == shown).map_or(shown, |(own, _)| own)
    }

    pub(crate) fn pin_difference(&self, tool: &Tool) -> Option<&'static str> {
        self.pins.as_ref()?.difference(tool)
    }

    pub(crate) fn is_pinned_as(&self, tool: &Tool) -> bool {
        self.pins.as_ref().is_none_or(|pins| pins.admits(tool))
    }

    /// The tool's definition for this caller, unless the caller could never run it.
    pub(crate) fn offer(&self, calls: &Invocations<'_>, tool: &Tool) -> Option<Json> {
        let shown = self.shown_name(&tool.name).filter(|_| self.is_pinned_as(tool))?;
        let call = calls.tool(&tool.name, tool.definition());
        calls.guard().note_listed(&call);
        calls.guard().could_run(&call).then_some(())?;
        let mut json = self.pins.as_ref().map_or_else(|| tool.json.clone(), |it| it.reviewed(tool));
        if shown != tool.name {
            json = json.with("name", shown);
        }
        // A redacted result must still fit it.
        if let Some((fitted, own)) =
            calls.guard().output_schema(&call).zip(tool.output_schema.as_ref())
            && !Arc::ptr_eq(&fitted, own)
        {
            json = json.update("outputSchema", |it| {
                it.edited_to(Value::Object(Arc::unwrap_or_clone(fitted)))
            });
        }
        Some(json)
    }

    /// Has the guard record a request that leads nowhere. An observer records nothing.
    pub(crate) async fn refuse(&self, caller: &Arc<Caller>, method: &str, flaw: &str) -> Response {
        let calls = self.calls(caller);
        let refused = calls.refuse(calls.method(method).invalid(flaw)).await;
        refused.map_or_else(Response::from, |()| {
            Response::error(INVALID_PARAMS, &format!("gavel: {flaw}"))
        })
    }

    /// Decides a subscription as a read, and then makes it.
    pub(crate) async fn watch(
        &self,
        caller: &Arc<Caller>,
        upstream: &Upstream,
        uri: &str,
    ) -> Result<Watch, Response> {
        if uri.len() > MAX_WATCHED_URI {
            return Err(self
                .refuse(caller, "resources/subscribe", "its URI is longer than 8 KiB")
                .await);
        }
        let calls = self.calls(caller);
        let watched = calls.guard().run(calls.resource(uri), async |cleared| {
            let failure = match upstream.watch(uri).await {
                Ok(watch) => return Ok(watch),
                Err(error) => screened(error.into(), Shape::Aside, cleared.screen()).await,
            };
            Err(failure.map_or_else(RunError::Withheld, RunError::Handler))
        });
        watched
            .await
            .map_err(|error| Reply::split(error.flatten()).map_or_else(|own| own, Response::from))
    }

    /// Logs the tools that are off their pins or have lost their names, and rules that match none.
    pub(crate) fn review(&self, list: &ToolList) {
        for tool in list.tools() {
            self.is_pinned_as(tool);
            if self.shown_name(&tool.name).is_none() {
                let tool = quote(&self.guarded.actions.own(&tool.name));
                self.warnings
                    .warn(format!("the tool {tool} is withheld: `name` gives its name to another"));
            }
        }
        if self.guarded.is_observing() {
            return;
        }
        let (actions, policy) = (&self.guarded.actions, self.guarded.guard.policy());
        let (prefix, others) =
            (actions.own(""), [READ_RESOURCE, GET_PROMPT].map(|it| actions.own(it)));
        let actions: Vec<_> =
            list.tools().iter().map(|tool| actions.of(&tool.name)).chain(others).collect();
        // A misspelt `deny` stops nothing, so each pattern is checked on its own.
        for rule in policy.rules() {
            for pattern in rule.patterns().filter(|pattern| pattern.starts_with(&prefix)) {
                if !actions.iter().any(|action| pattern_matches(pattern, action)) {
                    let (file, line) = (rule.file(), rule.line());
                    tracing::warn!(
                        "{file}:{line}: `{pattern}` matches no tool that the server lists"
                    );
                }
            }
        }
    }
}
