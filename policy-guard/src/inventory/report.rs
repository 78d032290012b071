//! What a store has recorded, as reports read it.

use std::time::{Duration, SystemTime};

use policy_eval::Verdict;
use serde::{Serialize, Serializer};

use super::{ArgumentSummary, ShadowSummary};

/// What has been called, how, and what the policy made of it; see [`Store`](crate::Store).
///
/// Names of actions, keys and rules are other people's text: escape them wherever they are shown.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Inventory {
    pub(super) calls: u64,
    pub(super) observed_calls: u64,
    pub(super) policy_given: bool,
    pub(super) calls_without_policy: u64,
    pub(super) actions: Vec<ActionSummary>,
    pub(super) never_called: Vec<String>,
    pub(super) never_fired: Vec<RuleSummary>,
    pub(super) cut: Cut,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) shadows: Vec<ShadowSummary>,
}

impl Inventory {
    /// Every recorded call, those of dropped actions included.
    pub fn calls(&self) -> u64 {
        self.calls
    }

    /// The calls for which nothing was enforced.
    pub fn observed_calls(&self) -> u64 {
        self.observed_calls
    }

    /// Whether any guard that recorded here had a policy.
    pub fn policy_given(&self) -> bool {
        self.policy_given
    }

    /// The calls that count as denied only because their guard had no policy.
    pub fn calls_without_policy(&self) -> u64 {
        self.calls_without_policy
    }

    /// The actions that were called, by name.
    pub fn actions(&self) -> &[ActionSummary] {
        &self.actions
    }

    /// The actions of tools that were listed but never called, by name.
    pub fn never_called(&self) -> &[String] {
        &self.never_called
    }

    /// The rules that fired for no call, in the policy last loaded under each file name. A rule
    /// that fired and was outranked is not among them, and neither is a `default`.
    pub fn never_fired(&self) -> &[RuleSummary] {
        &self.never_fired
    }

    /// Each shadow policy that was tried, the latest first.
    pub fn shadows(&self) -> &[ShadowSummary] {
        &self.shadows
    }

    /// What was left out to keep the inventory bounded.
    pub fn cut(&self) -> &Cut {
        &self.cut
    }
}

/// The calls of one action.
#[derive(Debug, Clone, Serialize)]
pub struct ActionSummary {
    pub(super) action: String,
    pub(super) name_shortened: bool,
    pub(super) calls: u64,
    #[serde(serialize_with = "rfc3339")]
    pub(super) first_seen: u64,
    #[serde(serialize_with = "rfc3339")]
    pub(super) last_seen: u64,
    pub(super) verdicts: Verdicts,
    #[serde(skip_serializing_if = "is_zero")]
    pub(super) undecided: u64,
    pub(super) rules: Vec<RuleSummary>,
    pub(super) failures: u64,
    pub(super) users: u64,
    pub(super) read_only: bool,
    pub(super) arguments: Vec<ArgumentSummary>,
    pub(super) arguments_cut: bool,
}

#[derive(Debug, Clone, Copy, Serialize)]
pub(super) struct Verdicts {
    pub(super) allow: u64,
    pub(super) ask: u64,
    pub(super) deny: u64,
}

impl ActionSummary {
    /// The action's name.
    pub fn action(&self) -> &str {
        &self.action
    }

    /// Whether [`action`](Self::action) is only the start of one or more longer names.
    pub fn name_shortened(&self) -> bool {
        self.name_shortened
    }

    /// How often it was called.
    pub fn calls(&self) -> u64 {
        self.calls
    }

    /// When it was first called, to the second.
    pub fn first_seen(&self) -> SystemTime {
        time(self.first_seen)
    }

    /// When it was last called, to the second.
    pub fn last_seen(&self) -> SystemTime {
        time(self.last_seen)
    }

    /// How many calls got `verdict`, from a rule, a limit or a safeguard, as the audit log has it.
    pub fn verdicts(&self, verdict: Verdict) -> u64 {
        match verdict {
            Verdict::Allow => self.verdicts.allow,
            Verdict::Ask => self.verdicts.ask,
            Verdict::Deny => self.verdicts.deny,
        }
    }

    /// How many calls were refused before they had a verdict, such as those that were invalid.
    pub fn undecided(&self) -> u64 {
        self.undecided
    }

    /// The statements that decided its calls, the busiest first.
    pub fn rules(&self) -> &[RuleSummary] {
        &self.rules
    }

    /// How many calls ran and failed.
    pub fn failures(&self) -> u64 {
        self.failures
    }

    /// An estimate of how many distinct users called it; 0 when no call had a user.
    pub fn users(&self) -> u64 {
        self.users
    }

    /// Whether it was read-only in every call and every listing.
    pub fn read_only(&self) -> bool {
        self.read_only
    }

    /// Its arguments, each followed by those nested in it.
    pub fn arguments(&self) -> &[ArgumentSummary] {
        &self.arguments
    }

    /// Whether some arguments were too many or too deep to record.
    pub fn arguments_cut(&self) -> bool {
        self.arguments_cut
    }
}

/// A statement of a policy.
#[derive(Debug, Clone, Serialize)]
pub struct RuleSummary {
    pub(super) file: String,
    pub(super) line: u32,
    pub(super) text: String,
    pub(super) calls: u64,
}

impl RuleSummary {
    /// The name of its file.
    pub fn file(&self) -> &str {
        &self.file
    }

    /// The line where it last stood.
    pub fn line(&self) -> u32 {
        self.line
    }

    /// Its text; a very long one ends in `…`.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// How many calls of the action it decided; 0 for a rule that never fired.
    pub fn calls(&self) -> u64 {
        self.calls
    }
}

/// What an [`Inventory`] left out.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct Cut {
    pub(super) calls: u64,
    pub(super) names: u64,
    pub(super) arguments: u64,
    pub(super) listings: u64,
    pub(super) decisions: u64,
    pub(super) rules: u64,
}

impl Cut {
    /// Whether nothing was left out.
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// Calls of actions that did not fit. Unless this is 0, the list of actions is incomplete.
    pub fn calls(&self) -> u64 {
        self.calls
    }

    /// Calls recorded under a shortened name.
    pub fn names(&self) -> u64 {
        self.names
    }

    /// Actions whose arguments are not all recorded.
    pub fn arguments(&self) -> u64 {
        self.arguments
    }

    /// Times that a listed tool did not fit.
    pub fn listings(&self) -> u64 {
        self.listings
    }

    /// Calls whose deciding rule did not fit.
    pub fn decisions(&self) -> u64 {
        self.decisions
    }

    /// Rules of which it is not recorded whether they fired.
    pub fn rules(&self) -> u64 {
        self.rules
    }
}

fn is_zero(count: &u64) -> bool {
    *count == 0
}

/// Clamped to the year 9999, the last that RFC 3339 can write.
fn time(seconds: u64) -> SystemTime {
    SystemTime::UNIX_EPOCH + Duration::from_secs(seconds.min(253_402_300_799))
}

pub(super) fn rfc3339<S: Serializer>(seconds: &u64, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&humantime::format_rfc3339_seconds(time(*seconds)))
}
