//! A guard for your own tests: in memory, with a clock that you set and approvers that you script.
//!
//! ```
//! use std::{convert::Infallible, time::Duration};
//!
//! use policy_guard::testing::{Answer, TestGuard};
//! use policy_guard::{Approver, Invocation};
//!
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let guard = TestGuard::new("ask refund via finance\nlimit refund to 1 per day")?;
//! let refund = || guard.run(Invocation::new("refund"), async |_| Ok::<_, Infallible>("paid"));
//!
//! guard.queue([Answer::Approve(Approver::new("bo"))]);
//! assert!(refund().await.is_err(), "it is pending, and bo approves it");
//! assert_eq!(refund().await?, "paid");
//! assert!(refund().await.unwrap_err().to_string().contains("Retry in 1day"));
//!
//! guard.clock().advance(Duration::from_secs(24 * 3600));
//! guard.answer_with(|_| vec![Answer::Reject(Approver::new("bo"), "not again".into())]);
//! assert!(refund().await.is_err(), "it is pending, and bo rejects it");
//! assert!(refund().await.unwrap_err().to_string().contains("not again"));
//! # Ok(())
//! # }
//! ```

use std::{
    collections::{BTreeSet, VecDeque},
    fmt, mem,
    ops::Deref,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use policy_eval::{CompileError, Rule};

use crate::{
    AnswerError, Approval, Approvals, Approver, BuildError, Channel, Clock, Guard, Policy,
    approvals::DEFAULT_CHANNEL, clock::system_time,
};

/// 2030-01-01T00:00:00Z.
const START: u64 = 1_893_456_000_000;

/// A [`Guard`], to which it dereferences. Its clock stands at the start of 2030, UTC.
///
/// Scripted answers are given as an approval opens. As with real ones, the call that opened it is
/// refused as pending, and its repeat runs or is rejected.
pub struct TestGuard {
    guard: Guard,
    script: SharedScript,
}

/// What a scripted approver says. It is held to the channel's terms like any other answer.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum Answer {
    /// This person approves.
    Approve(Approver),
    /// This person rejects, with a reason.
    Reject(Approver, String),
}

/// Why a [`TestGuard`] could not be made.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum SetupError {
    /// The policy does not compile.
    #[error(transparent)]
    Policy(#[from] CompileError),
    /// A channel cannot be used.
    #[error(transparent)]
    Guard(#[from] BuildError),
}

impl TestGuard {
    /// Guards with this policy. Each channel that it names is a plain [`Channel::new`].
    ///
    /// # Errors
    /// When the policy does not compile.
    pub fn new(policy: &str) -> Result<Self, SetupError> {
        Self::with_channels(policy, [])
    }

    /// Like [`new`](Self::new), with your own terms for some channels.
    ///
    /// # Errors
    /// Also when a channel cannot be used.
    pub fn with_channels(
        policy: &str,
        channels: impl IntoIterator<Item = Channel>,
    ) -> Result<Self, SetupError> {
        let policy =
            Policy::builder().host_enforces_limits().layer("test.policy", policy).build()?;
        let mut channels = Vec::from_iter(channels);
        let named = policy.rules().filter_map(Rule::channel).chain([DEFAULT_CHANNEL]);
        let mut missing = BTreeSet::from_iter(named);
        missing.retain(|name| channels.iter().all(|given| given.terms.name != *name));
        channels.extend(missing.into_iter().map(Channel::new));

        let script = SharedScript::default();
        let mut builder = Guard::builder(policy).clock(Clock::manual(system_time(START)));
        for channel in channels {
            let (script, name) = (script.clone(), channel.terms.name.clone());
            builder = builder.channel(channel.notify(move |approval, approvals| {
                // Each of an approval's channels is told, and the script is to be played once.
                if approval.channels().next().is_some_and(|first| first.name() == name) {
                    script.lock().play(approval, approvals);
                }
            }));
        }
        Ok(Self { guard: builder.build()?, script })
    }

    /// A clone of the guard, for the code under test.
    pub fn guard(&self) -> Guard {
        self.guard.clone()
    }

    /// Its clock.
    pub fn clock(&self) -> &Clock {
        &self.guard.shared.clock
    }

    /// Queues the answers for one approval that has yet to open. With none, it is left waiting.
    pub fn queue(&self, answers: impl IntoIterator<Item = Answer>) {
        let answers = Vec::from_iter(answers);
        self.script.lock().queued.push_back(answers);
    }

    /// Has `answers` answer each approval for which nothing is queued. It must not use the script.
    pub fn answer_with(&self, answers: impl FnMut(&Approval) -> Vec<Answer> + Send + 'static) {
        self.script.lock().otherwise = Some(Box::new(answers));
    }

    /// Takes the errors of the scripted answers that were not accepted.
    pub fn take_answer_errors(&self) -> Vec<AnswerError> {
        mem::take(&mut self.script.lock().errors)
    }
}

impl Deref for TestGuard {
    type Target = Guard;

    fn deref(&self) -> &Guard {
        &self.guard
    }
}

impl fmt::Debug for TestGuard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("TestGuard").field(&self.guard).finish()
    }
}

#[derive(Clone, Default)]
struct SharedScript(Arc<Mutex<Script>>);

impl SharedScript {
    fn lock(&self) -> MutexGuard<'_, Script> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

type Answerer = Box<dyn FnMut(&Approval) -> Vec<Answer> + Send>;

#[derive(Default)]
struct Script {
    queued: VecDeque<Vec<Answer>>,
    otherwise: Option<Answerer>,
    errors: Vec<AnswerError>,
}

impl Script {
    fn play(&mut self, approval: &Approval, approvals: &Approvals) {
        let answers = self.queued.pop_front().or_else(|| Some(self.otherwise.as_mut()?(approval)));
        for answer in answers.into_iter().flatten() {
            let taken = match &answer {
                Answer::Approve(who) => approvals.approve(approval.id(), who),
                Answer::Reject(who, reason) => approvals.reject(approval.id(), who, Some(reason)),
            };
            self.errors.extend(taken.err());
        }
    }
}
