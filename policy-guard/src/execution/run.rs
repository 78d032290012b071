//! The guard's steps on either side of a call's admission.

use std::sync::Arc;

use policy_eval::{Decision, Verdict, pattern_matches};
use serde_json::{Map, Value};

use super::{Deadline, HookCall, Safeguards, Screen, Withheld, screen::Steps, validation};
use crate::{
    Cleared, Continuation, Guard, Invocation, Mode, Refusal, RunError, Status, Token, enforce::Run,
    loaded::Loaded, refusal::quote,
};

impl Guard {
    /// The output schema to advertise for `tool`: its own, loosened to fit a redacted result.
    pub fn output_schema(&self, tool: &Invocation) -> Option<Arc<Map<String, Value>>> {
        let mut schema = tool.output_schema.clone()?;
        let redaction = self.safeguards(tool).redaction;
        if !redaction.is_empty() {
            redaction.loosen(Arc::make_mut(&mut schema));
        }
        Some(schema)
    }

    /// The connection that `safeguards` name, if this guard was not given it.
    #[doc(hidden)]
    pub fn missing_connection<'s>(&self, safeguards: &'s Safeguards) -> Option<&'s str> {
        safeguards.connection.as_deref().filter(|name| !self.shared.connections.has(name))
    }

    /// A channel that `safeguards` name and that this guard lacks. An observer needs none.
    #[doc(hidden)]
    pub fn missing_channel<'s>(&self, safeguards: &'s Safeguards) -> Option<&'s str> {
        let mut named = safeguards.channels.iter().filter(|_| self.mode() != Mode::Observe);
        named.find(|name| !self.shared.channels.contains_key(*name)).map(String::as_str)
    }

    /// All that apply to `call`, in this mode.
    pub(crate) fn safeguards(&self, call: &Invocation) -> Safeguards {
        let names = || [Some(&call.action), call.tool.as_ref()].into_iter().flatten();
        let matching = (self.shared.safeguards.iter())
            .filter(|(pattern, _)| names().any(|name| pattern_matches(pattern, name)));
        let own = call.safeguards.as_deref().cloned().unwrap_or_default();
        let mut all = matching.fold(own, |all, (_, more)| all.or(more));
        if self.mode() == Mode::Observe {
            let Safeguards { connection, scopes, .. } = all;
            return Safeguards { connection, scopes, ..Safeguards::new() }.validate_output(false);
        }
        all.hooks.drop_excluded();
        all
    }

    /// The decision on the call as the before hooks leave it. Unless it is a deny, the call has
    /// passed everything that comes before approvals and limits.
    pub(crate) async fn examine<'l>(
        &self,
        loaded: &'l Loaded,
        call: &mut Invocation,
        safeguards: &Safeguards,
    ) -> Result<Decision<'l>, Refusal> {
        let denied = |call: &Invocation, why: &str| {
            Err(Refusal::undecided(&call.action, Status::Denied, why))
        };
        if let Some(flat) = call.flat.clone() {
            let decision = self.decide(loaded, call, safeguards)?;
            if decision.verdict() == Verdict::Deny {
                return Ok(decision);
            }
            call.set_tree(&flat)
                .map_err(|why| Refusal::undecided(&call.action, Status::Invalid, &why))?;
        }
        call.read_strictly(&loaded.policy);
        let mut decision = self.decide_valid(loaded, call, safeguards)?;
        let hooks = &safeguards.hooks;
        if decision.verdict() != Verdict::Deny && !hooks.before.is_empty() && !call.is_hooked {
            for hook in &hooks.before {
                let Some(args) = Box::pin(hook.run(HookCall(call.clone()))).await else {
                    return denied(call, &format!("the hook {} stopped it", quote(&hook.name)));
                };
                // Arguments that a hook leaves alone keep their digits.
                let digits = call.digits.take().filter(|_| args == call.args);
                if digits.is_none() {
                    call.set_args(args);
                }
                call.digits = digits;
            }
            call.is_hooked = true;
            decision = self.decide_valid(loaded, call, safeguards)?;
        }
        if decision.verdict() == Verdict::Deny {
            return Ok(decision);
        }
        if let Some(why) = self.obstacle(call, safeguards) {
            return denied(call, why);
        }
        for authorizer in &hooks.authorizers {
            match Box::pin(authorizer.run(HookCall(call.clone()))).await {
                Some(true) => {}
                Some(false) => return denied(call, "the caller may not act on this resource"),
                None => return denied(call, "access to the resource could not be checked"),
            }
        }
        Ok(decision)
    }

    /// Runs the handler of a call that is cleared.
    pub(crate) async fn execute<T, E, F>(
        &self,
        mut call: Invocation,
        continuation: Option<Continuation>,
        safeguards: Safeguards,
        run: &mut Run<'_>,
        handler: impl FnOnce(Cleared) -> F,
    ) -> Result<T, RunError<E>>
    where
        F: Future<Output = Result<T, E>>,
    {
        let limit = safeguards.timeout.flatten();
        let deadline = Deadline::new(limit);
        let token = self.token(&call, &safeguards, &deadline).await.map_err(RunError::Refused)?;
        let screen = self.screen(&call, safeguards, token.clone());
        let args = std::mem::take(&mut call.args);
        let delivery = run.begin_handler();
        let cleared =
            Cleared { args, continuation, deadline: deadline.clone(), delivery, token, screen };
        // The handler's future is dropped by the end of this line, and may withdraw the call then.
        let result = deadline.limit(handler(cleared)).await;
        let limit = limit.unwrap_or_default();
        match result {
            Some(result) => result.map_err(RunError::Handler),
            None if run.is_held() => Err(RunError::Refused(Refusal::unsent(&call.action, limit))),
            None => Err(RunError::Withheld(Withheld::timed_out(&call.action, limit))),
        }
    }

    fn decide_valid<'l>(
        &self,
        loaded: &'l Loaded,
        call: &mut Invocation,
        safeguards: &Safeguards,
    ) -> Result<Decision<'l>, Refusal> {
        let decision = self.decide(loaded, call, safeguards)?;
        if let Some(schema) = &call.schema
            && decision.verdict() != Verdict::Deny
            && safeguards.validates_input != Some(false)
        {
            let refusal = |status, why: &str| Refusal::undecided(&call.action, status, why);
            let unusable = || refusal(Status::Denied, "the tool's input schema does not compile");
            let validator = self.shared.validators.get(schema).ok_or_else(unusable)?;
            validation::check_args(&validator, &mut call.args)
                .map_err(|why| refusal(Status::Invalid, &why))?;
        }
        Ok(decision)
    }

    /// What would keep a safeguard from being applied, found before the call has any effect.
    fn obstacle(&self, call: &Invocation, safeguards: &Safeguards) -> Option<&'static str> {
        let schema = schema_to_check(call, safeguards);
        if schema.is_some_and(|schema| self.shared.validators.get(schema).is_none()) {
            Some("the tool's output schema does not compile")
        } else if self.missing_connection(safeguards).is_some() {
            Some("its connection is not configured")
        } else if !call.is_screened && needs_screen(call, safeguards) {
            Some("its result has safeguards, so the host must run it with `run_json`")
        } else {
            None
        }
    }

    async fn token(
        &self,
        call: &Invocation,
        safeguards: &Safeguards,
        deadline: &Deadline,
    ) -> Result<Option<Token>, Refusal> {
        let Some(connection) = &safeguards.connection else { return Ok(None) };
        let scopes = safeguards.scopes.as_deref().unwrap_or_default();
        let fetch = self.shared.connections.token(connection, scopes, &call.caller);
        let error = match Box::pin(deadline.limit(fetch)).await {
            Some(Ok(token)) => return Ok(Some(token)),
            Some(Err(error)) => error.to_string(),
            None => "timed out".to_owned(),
        };
        tracing::warn!(connection = %quote(connection), %error, "could not get a token");
        if self.mode() == Mode::Observe { Ok(None) } else { Err(Refusal::no_token(&call.action)) }
    }

    fn screen(&self, call: &Invocation, all: Safeguards, token: Option<Token>) -> Option<Screen> {
        needs_screen(call, &all).then(|| {
            let validator =
                schema_to_check(call, &all).and_then(|it| self.shared.validators.get(it));
            let after = all.hooks.after;
            Screen(Arc::new(Steps {
                action: call.action.clone(),
                token,
                hooks: (!after.is_empty()).then(|| (HookCall(call.clone()), after)),
                has_schema: call.output_schema.is_some(),
                validator,
                redaction: all.redaction,
                max_bytes: all.max_result_bytes,
            }))
        })
    }
}

fn schema_to_check<'c>(
    call: &'c Invocation,
    safeguards: &Safeguards,
) -> Option<&'c Arc<Map<String, Value>>> {
    call.output_schema.as_ref().filter(|_| safeguards.validates_output != Some(false))
}

fn needs_screen(call: &Invocation, safeguards: &Safeguards) -> bool {
    schema_to_check(call, safeguards).is_some()
        || safeguards.connection.is_some()
        || safeguards.max_result_bytes.is_some()
        || !safeguards.redaction.is_empty()
        || !safeguards.hooks.after.is_empty()
}
