//! The first step: bounds, schema, policy and hooks. It uses nothing up.

use policy_eval::{Decision, Verdict};

use super::run::{Run, entry};
use crate::{
    Cause, HookCall, Invocation, Mode, Refusal,
    audit::Kind,
    call::bounds,
    quote::quote,
    safeguards::{schema, validation},
};

/// A call that has the policy's decision. Unless that is a deny, it has passed every check.
pub(super) struct Checked<'g> {
    pub(super) call: Invocation,
    pub(super) decision: Decision<'g>,
}

impl<'g> Run<'g> {
    pub(super) async fn check(&self, mut call: Invocation) -> Result<Checked<'g>, Refusal> {
        call.split = (!call.shell.is_unset()).then(Default::default);
        if self.guard.mode() == Mode::Observe {
            let decision = self.loaded.policy.decide(&call.request());
            return Ok(Checked { call, decision });
        }
        let refusal = match self.examine(&mut call).await {
            Ok(decision) => return Ok(Checked { call, decision }),
            Err(refusal) => refusal,
        };
        if self.record(&refusal, entry(self.guard, self.loaded, &call, Kind::Decision)).await {
            self.loaded.recorder.iter().for_each(|it| it.undecided(&self.action));
        }
        Err(self.refused(refusal))
    }

    /// The decision on the call as the before hooks leave it.
    async fn examine(&self, call: &mut Invocation) -> Result<Decision<'g>, Refusal> {
        if let Some(flat) = call.flat.clone() {
            let decision = self.apply_policy(call)?;
            if decision.verdict() == Verdict::Deny {
                return Ok(decision);
            }
            call.set_tree(&flat).map_err(|why| self.refusal(Cause::InvalidCall, &why))?;
        }
        call.read_strictly(&self.loaded.policy);
        let (mut decision, hooks) = (self.validate(call)?, &self.safeguards.hooks);
        if decision.verdict() != Verdict::Deny && !hooks.before.is_empty() && !call.is_hooked {
            Box::pin(self.run_before_hooks(call)).await?;
            decision = self.validate(call)?;
        }
        if decision.verdict() == Verdict::Deny {
            return Ok(decision);
        }
        if let Some(why) = self.obstacle(call) {
            return Err(self.refusal(Cause::Configuration, why));
        }
        for authorizer in &hooks.authorizers {
            let why = match Box::pin(authorizer.run(HookCall(call.clone()))).await {
                Some(true) => continue,
                Some(false) => "the caller may not act on this resource",
                None => "access to the resource could not be checked",
            };
            return Err(self.refusal(Cause::Authorizer, why));
        }
        Ok(decision)
    }

    async fn run_before_hooks(&self, call: &mut Invocation) -> Result<(), Refusal> {
        for hook in &self.safeguards.hooks.before {
            let stopped =
                || self.refusal(Cause::Hook, &format!("the hook {} stopped it", quote(&hook.name)));
            let args = hook.run(HookCall(call.clone())).await.ok_or_else(stopped)?;
            // Arguments that a hook leaves alone keep their digits.
            if call.digits.is_none() || args != call.args {
                call.set_args(args);
            }
        }
        call.is_hooked = true;
        Ok(())
    }

    /// The policy's decision, if the call is fit to have one.
    pub(super) fn apply_policy(&self, call: &Invocation) -> Result<Decision<'g>, Refusal> {
        if let Some(refusal) = &call.bar {
            return Err(refusal.clone());
        }
        bounds::check(&call.args).map_err(|why| self.refusal(Cause::InvalidCall, &why))?;
        let (policy, request) = (&self.loaded.policy, call.request());
        let decision = policy.decide(&request);
        if let Some(schema) = &call.schema
            && !self.safeguards.allows_undeclared.unwrap_or(self.guard.shared.allows_undeclared)
            && let Err(fault) = schema::check(schema, &call.args)
            // Whoever can never use the tool is told that, and nothing of its schema.
            && (decision.verdict() != Verdict::Deny || policy.could_run(&request))
        {
            return Err(self.refusal(Cause::InvalidCall, &fault.to_string()));
        }
        Ok(decision)
    }

    /// Like [`apply_policy`](Self::apply_policy), and holds a call that may run to its schema.
    fn validate(&self, call: &mut Invocation) -> Result<Decision<'g>, Refusal> {
        let decision = self.apply_policy(call)?;
        if let Some(schema) = &call.schema
            && decision.verdict() != Verdict::Deny
            && self.safeguards.validates_input != Some(false)
        {
            let unusable =
                || self.refusal(Cause::Configuration, "the tool's input schema does not compile");
            let validator = self.guard.shared.validators.get(schema).ok_or_else(unusable)?;
            validation::check_args(&validator, &mut call.args)
                .map_err(|why| self.refusal(Cause::InvalidCall, &why))?;
        }
        Ok(decision)
    }

    /// What would keep a safeguard from being applied, found before the call has any effect.
    fn obstacle(&self, call: &Invocation) -> Option<&'static str> {
        let schema = self.output_schema(call);
        if schema.is_some_and(|schema| self.guard.shared.validators.get(schema).is_none()) {
            Some("the tool's output schema does not compile")
        } else if self.guard.missing_connection(&self.safeguards).is_some() {
            Some("its connection is not configured")
        } else if !call.is_screened && self.needs_screen(call) {
            Some("its result has safeguards, so the host must run it with `run_json`")
        } else {
            None
        }
    }

    pub(super) fn refusal(&self, cause: Cause, why: &str) -> Refusal {
        Refusal::undecided(&self.action, cause, why)
    }
}
