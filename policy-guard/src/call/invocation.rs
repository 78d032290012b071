//! One call, as the host hands it to the guard.

use std::{
    fmt,
    sync::{Arc, OnceLock},
    time::{Duration, Instant},
};

use policy_eval::{Effects, Policy, Request, Split, Value as Attribute};
use serde_json::Value;

use crate::{
    Caller, Cause, Hints, Object, Refusal, Safeguards,
    call::args_text::{ArgsText, NOT_AN_OBJECT},
    call::digits::Digits,
    call::shell::ShellArguments,
};

type FindResource = Arc<dyn Fn(&Object) -> Option<String> + Send + Sync>;

/// One call for a [`Guard`](crate::Guard) to decide. It owns its arguments, so that they cannot
/// change between the decision and the run.
#[derive(Clone)]
pub struct Invocation {
    pub(crate) action: String,
    pub(crate) tool: Option<String>,
    /// Only the top-level scalars, for as long as there is a `flat`.
    pub(crate) args: Object,
    /// Large arguments, until the call is known not to be denied.
    pub(crate) flat: Option<Arc<ArgsText>>,
    pub(crate) digits: Option<Digits>,
    /// The reading of a long number that did not decide, whose channels must approve too.
    pub(crate) other_reading: Option<Object>,
    pub(crate) schema: Option<Arc<Object>>,
    pub(crate) bar: Option<Refusal>,
    pub(crate) caller: Arc<Caller>,
    pub(crate) resource: Option<String>,
    pub(crate) shell: ShellArguments,
    /// The steps of its line, which are kept only within one run.
    pub(crate) split: Option<Arc<OnceLock<Option<Split>>>>,
    pub(crate) attended: bool,
    pub(crate) round: Round,
    pub(crate) scope: Option<String>,
    pub(crate) hints: Option<Hints>,
    pub(crate) output_schema: Option<Arc<Object>>,
    pub(crate) safeguards: Option<Arc<Safeguards>>,
    find_resource: Option<FindResource>,
    /// The arguments are those that the before hooks returned, in an earlier round.
    pub(crate) is_hooked: bool,
    pub(crate) is_screened: bool,
    pub(crate) host_waits: bool,
    pub(crate) host_prompts: bool,
    /// The end of the wait that an earlier round began.
    pub(crate) waits_until: Option<Instant>,
}

/// How a request follows from an earlier one for the same call.
#[derive(Clone)]
pub(crate) enum Round {
    First,
    Answer {
        ticket: String,
        accepted: bool,
        /// Zero means once.
        lasting: Duration,
    },
    Resume {
        ticket: String,
        state: Option<String>,
    },
    /// The call was read back from this approval.
    Held(String),
}

impl Invocation {
    /// A call of `action`, with no arguments, by a caller of whom nothing is known.
    pub fn new(action: impl Into<String>) -> Self {
        Self {
            action: action.into(),
            tool: None,
            args: Object::new(),
            flat: None,
            digits: None,
            other_reading: None,
            schema: None,
            bar: None,
            caller: Arc::default(),
            scope: None,
            resource: None,
            shell: ShellArguments::default(),
            hints: None,
            split: None,
            attended: false,
            round: Round::First,
            output_schema: None,
            safeguards: None,
            find_resource: None,
            is_hooked: false,
            is_screened: false,
            host_waits: false,
            host_prompts: false,
            waits_until: None,
        }
    }

    /// Names what would run, where that is not the action itself. Tools that share an action
    /// then do not share approvals. Approvers and the audit log see it; the policy does not.
    #[must_use]
    pub fn tool(mut self, name: impl Into<String>) -> Self {
        self.tool = Some(name.into());
        self
    }

    /// Sets the arguments: an object, or null for none. Anything else makes the call invalid.
    #[must_use]
    pub fn args(mut self, args: impl Into<Value>) -> Self {
        let args = match args.into() {
            Value::Object(args) => args,
            Value::Null => Object::new(),
            _ => return self.invalid(NOT_AN_OBJECT),
        };
        self.set_args(args);
        self
    }

    /// Sets the arguments from the JSON text that will be forwarded, and binds the call to its
    /// numbers as they are written. An observer's handler gets only the top-level scalars of a
    /// large text.
    #[doc(hidden)]
    #[must_use]
    pub fn args_text(mut self, json: &str) -> Self {
        let read = ArgsText::parse(json).and_then(|text| {
            if !text.is_large() {
                return self.set_tree(&text);
            }
            self.set_args(text.scalars());
            self.flat = Some(Arc::new(text));
            Ok(())
        });
        match read {
            Ok(()) => self,
            Err(why) => self.invalid(why),
        }
    }

    /// Sets who is acting.
    #[must_use]
    pub fn caller(mut self, caller: impl Into<Arc<Caller>>) -> Self {
        self.caller = caller.into();
        self
    }

    /// Sets `scope`, the kind of access.
    #[must_use]
    pub fn scope(mut self, scope: impl Into<String>) -> Self {
        self.scope = Some(scope.into());
        self
    }

    /// Sets `resource`, what is acted on.
    #[must_use]
    pub fn resource(mut self, resource: impl Into<String>) -> Self {
        (self.resource, self.find_resource) = (Some(resource.into()), None);
        self
    }

    /// Works out `resource` from the arguments, and again when a hook changes them. `None` leaves
    /// it unknown.
    #[must_use]
    pub fn resource_from(
        mut self,
        find: impl Fn(&serde_json::Map<String, Value>) -> Option<String> + Send + Sync + 'static,
    ) -> Self {
        self.resource = find(&self.args);
        self.find_resource = Some(Arc::new(find));
        self
    }

    /// Says that this top-level argument is a shell line, so that the call is decided as the
    /// line's [steps](Policy::steps). If it is missing or no string, the command is unknown.
    #[must_use]
    pub fn command_argument(mut self, name: impl Into<String>) -> Self {
        self.shell.command = Some(name.into());
        self
    }

    /// Says that this top-level argument, where it is given, is the directory in which the shell
    /// line starts. Otherwise that is the caller's `cwd`.
    #[must_use]
    pub fn workdir_argument(mut self, name: impl Into<String>) -> Self {
        self.shell.workdir = Some(name.into());
        self
    }

    /// Has the call decided as the steps of `effects`, which must follow from its arguments.
    #[doc(hidden)]
    #[must_use]
    pub fn effects(mut self, effects: Effects) -> Self {
        self.shell.effects = Some(Box::new(effects));
        self
    }

    /// Says that the host will put an ask to the caller's own user, and run the call only on a yes
    /// that the guard never hears of. Such a call is cleared with a [`prompt`](crate::Cleared::prompt).
    #[doc(hidden)]
    #[must_use]
    pub fn host_prompts(mut self) -> Self {
        self.host_prompts = true;
        self
    }

    /// Sets `tool.*`. Unless [`scope`](Self::scope) is set, it becomes `read` for a read-only
    /// tool and `write` for any other.
    #[must_use]
    pub fn hints(mut self, hints: Hints) -> Self {
        self.hints = Some(hints);
        self
    }

    /// Sets the JSON Schema that the arguments must fit. A key that it does not declare, at any
    /// depth, makes the call invalid too, unless that object invites extra keys or lists none.
    #[must_use]
    pub fn schema(mut self, schema: impl Into<Arc<serde_json::Map<String, Value>>>) -> Self {
        self.schema = Some(schema.into());
        self
    }

    /// Sets the JSON Schema that the result must fit.
    #[must_use]
    pub fn output_schema(mut self, schema: impl Into<Arc<serde_json::Map<String, Value>>>) -> Self {
        self.output_schema = Some(schema.into());
        self
    }

    /// Sets safeguards for this call, which [combine](Safeguards::or) with the guard's. They
    /// cannot be stored, so once approved the call must be repeated, not resumed.
    #[must_use]
    pub fn safeguards(mut self, safeguards: impl Into<Arc<Safeguards>>) -> Self {
        self.safeguards = Some(safeguards.into());
        self
    }

    /// Says that the handler itself passes its result and its errors through
    /// [`Cleared::screen`](crate::Cleared::screen). Otherwise [`run`](crate::Guard::run), which
    /// cannot see into a result, refuses a call whose result has safeguards.
    #[must_use]
    pub fn screened_by_handler(mut self) -> Self {
        self.is_screened = true;
        self
    }

    /// Says that the host can put a question to the caller's own user. An ask on the `default`
    /// channel alone then comes back as a [`Question`](crate::Question).
    #[must_use]
    pub fn attended(mut self) -> Self {
        self.attended = true;
        self
    }

    /// Gives the user's answer to the [`Question`](crate::Question) with this ticket. It counts
    /// once, and only for the same action, arguments and caller.
    #[must_use]
    pub fn answer(mut self, ticket: impl Into<String>, accepted: bool) -> Self {
        self.round = Round::Answer { ticket: ticket.into(), accepted, lasting: Duration::ZERO };
        self
    }

    /// Like an [`answer`](Self::answer) of yes, which also stands as the
    /// [grant](crate::Question::grant_offer) that was offered. Without an offer it counts once.
    #[must_use]
    pub fn answer_for(mut self, ticket: impl Into<String>, lasting: Duration) -> Self {
        self.round = Round::Answer { ticket: ticket.into(), accepted: true, lasting };
        self
    }

    /// For a call whose user was asked, and gave no answer.
    #[doc(hidden)]
    #[must_use]
    pub fn unattended(mut self) -> Self {
        self.attended = false;
        if matches!(self.round, Round::Answer { .. }) {
            self.round = Round::First;
        }
        self
    }

    /// Has the guard leave [`Refusal::wait`] to the host, which has progress to send.
    #[doc(hidden)]
    #[must_use]
    pub fn host_waits(mut self) -> Self {
        self.host_waits = true;
        self
    }

    /// For the repeat of a call that has waited.
    #[doc(hidden)]
    #[must_use]
    pub fn waiting_until(mut self, until: Instant) -> Self {
        self.waits_until = Some(until);
        self.unattended()
    }

    /// Goes on with a call whose handler stopped for input; see
    /// [`Continuation`](crate::Continuation). The policy decides again, but an approval holds and
    /// the call is not counted twice. Observe mode checks no ticket.
    #[must_use]
    pub fn continuing(mut self, ticket: impl Into<String>, state: Option<&str>) -> Self {
        self.round = Round::Resume { ticket: ticket.into(), state: state.map(str::to_owned) };
        self
    }

    /// Has the guard refuse the call as [`Status::Denied`](crate::Status::Denied), whatever the
    /// policy says. The model reads `why`, a clause such as "the caller could not be identified".
    #[must_use]
    pub fn denied(self, why: impl Into<String>) -> Self {
        self.barred(Cause::Host, &why.into())
    }

    /// Like [`denied`](Self::denied), for a call that is malformed:
    /// [`Status::Invalid`](crate::Status::Invalid).
    #[must_use]
    pub fn invalid(self, why: impl Into<String>) -> Self {
        self.barred(Cause::InvalidCall, &why.into())
    }

    /// Like [`denied`](Self::denied), for any cause. The first one that is given stands.
    #[doc(hidden)]
    #[must_use]
    pub fn barred(mut self, cause: Cause, why: &str) -> Self {
        self.bar.get_or_insert_with(|| Refusal::undecided(&self.action, cause, why));
        self
    }

    pub(crate) fn set_tree(&mut self, text: &ArgsText) -> Result<(), String> {
        let (args, digits) = text.tree()?;
        self.set_args(args);
        self.digits = digits;
        Ok(())
    }

    /// A server may round a long number, or may not. The reading with the stricter verdict stands.
    pub(crate) fn read_strictly(&mut self, policy: &Policy) {
        let Some(mut other) = self.digits.as_ref().and_then(|it| it.unround(&self.args)) else {
            return;
        };
        let verdict = |request| policy.decide(&request).verdict();
        if verdict(self.request().args(&other)) > verdict(self.request()) {
            std::mem::swap(&mut self.args, &mut other);
        }
        self.other_reading = Some(other);
    }

    pub(crate) fn set_args(&mut self, args: Object) {
        if let Some(find) = &self.find_resource {
            self.resource = find(&args);
        }
        (self.args, self.is_hooked) = (args, false);
        self.split = self.split.take().map(|_| Arc::default());
        (self.flat, self.digits, self.other_reading) = (None, None, None);
    }

    pub(crate) fn effective_scope(&self) -> Option<&str> {
        self.scope.as_deref().or(self.hints.as_ref().map(Hints::scope))
    }

    /// Why the guard will refuse it, whatever the policy says.
    #[doc(hidden)]
    pub fn bar(&self) -> Option<&Refusal> {
        self.bar.as_ref()
    }

    /// What the policy is asked.
    #[doc(hidden)]
    pub fn request(&self) -> Request<'_> {
        let args = self.flat.as_ref().map_or(Attribute::from(&self.args), |it| it.0.value_at(0));
        let request = Request::new(&self.action)
            .args(args)
            .resource(&self.resource)
            .scope(self.effective_scope().map_or(Attribute::NULL, Attribute::from))
            .tool(self.hints.as_ref().map_or(Attribute::NULL, Attribute::object));
        let request = self.caller.describe(self.shell.describe(request, args));
        let split =
            self.split.as_ref().and_then(|it| it.get_or_init(|| Split::of(&request)).as_ref());
        split.map_or(request, |split| request.command(split.as_command()))
    }
}

/// Shows only the action, so that arguments stay out of logs.
impl fmt::Debug for Invocation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Invocation").field("action", &self.action).finish_non_exhaustive()
    }
}
