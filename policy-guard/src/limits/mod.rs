//! Enforces `limit`: what a call adds to which totals, and whether they have room for it.

mod amount;
mod expiry;
mod rate;
mod total;
mod usage;

use std::collections::BTreeMap;

use bigdecimal::BigDecimal;
use hmac::Mac;
use policy_eval::{Call, Charge, Policy, Verdict};
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub(crate) use self::expiry::tend;
use self::total::{Label, Total};
pub use self::{rate::RateLimit, usage::LimitUsage};
use crate::{
    Store, StoreError, audit,
    ids::hex,
    rule_ref::RuleRef,
    store::{Key, Table, Transaction},
};

/// What one call adds to which totals.
#[derive(Default)]
pub(crate) struct Charges {
    limits: Vec<Limit>,
    /// By the total's key, so that a call adds once to a total that several limits share.
    additions: BTreeMap<String, Addition>,
}

struct Limit {
    bound: BigDecimal,
    keys: Vec<String>,
    /// What a call past it is told.
    excess: Excess,
}

struct Addition {
    amount: BigDecimal,
    /// In milliseconds.
    period: Option<u64>,
}

/// What a call has added to one total.
#[derive(Serialize, Deserialize)]
pub(crate) struct Reservation {
    total: String,
    amount: BigDecimal,
    ends: u64,
}

impl Reservation {
    pub(crate) fn refund(&self, records: &mut dyn Transaction, now: u64) -> Result<(), StoreError> {
        let Some(mut total) = records.get::<Total>(Table::Totals, &self.total)? else {
            return Ok(());
        };
        total.remove(&self.amount, self.ends, now);
        records.put(Table::Totals, &self.total, &total)
    }
}

/// A limit that a call would pass.
#[derive(Clone)]
pub(crate) struct Excess {
    pub(crate) verdict: Verdict,
    pub(crate) rule: RuleRef,
    pub(crate) reason: Option<String>,
    /// When the call would fit every limit with this verdict, if ever.
    pub(crate) retry_at: Option<u64>,
    /// Why the call cannot be counted.
    pub(crate) problem: Option<String>,
}

impl Charges {
    pub(crate) fn of(policy: &Policy, call: &impl Call, store: &Store) -> Self {
        let mut charges = Self::default();
        for charge in policy.charges(call) {
            let keys = keys(&charge, store);
            let period = charge.period().map(|it| it.as_millis().try_into().unwrap_or(u64::MAX));
            if let Some(amount) = charge.amount().as_ref().and_then(decimal) {
                let addition =
                    |key: &String| (key.clone(), Addition { amount: amount.clone(), period });
                charges.additions.extend(keys.iter().map(addition));
            }
            let rule = charge.rule();
            let excess = Excess {
                verdict: rule.verdict(),
                rule: rule.into(),
                reason: rule.reason().map(str::to_owned),
                retry_at: None,
                problem: charge.problem(),
            };
            let bound = decimal(&charge.bound()).unwrap_or_default();
            charges.limits.push(Limit { bound, keys, excess });
        }
        charges
    }

    pub(crate) fn keys(&self) -> impl Iterator<Item = Key> {
        self.additions.keys().map(|key| (Table::Totals, key.clone()))
    }

    /// Whether some limit says `else ask`.
    pub(crate) fn may_ask(&self) -> bool {
        self.limits.iter().any(|limit| limit.excess.verdict == Verdict::Ask)
    }

    /// The first of the strictest limits that the call would pass.
    pub(crate) fn check(
        &self,
        records: &mut dyn Transaction,
        now: u64,
    ) -> Result<Option<Excess>, StoreError> {
        for verdict in [Verdict::Deny, Verdict::Ask] {
            let mut found: Option<Excess> = None;
            for limit in self.limits.iter().filter(|limit| limit.excess.verdict == verdict) {
                let fits_at = self.fits_at(limit, records, now)?;
                if fits_at != Some(now) {
                    let first = || Excess { retry_at: fits_at, ..limit.excess.clone() };
                    let excess = found.get_or_insert_with(first);
                    excess.retry_at = latest(excess.retry_at, fits_at);
                    excess.problem = excess.problem.take().or_else(|| limit.excess.problem.clone());
                }
            }
            if found.is_some() {
                return Ok(found);
            }
        }
        Ok(None)
    }

    /// The first time, from `now` on, when each of the limit's totals has room for the call.
    fn fits_at(
        &self,
        limit: &Limit,
        records: &mut dyn Transaction,
        now: u64,
    ) -> Result<Option<u64>, StoreError> {
        if limit.excess.problem.is_some() {
            return Ok(None);
        }
        let mut fits_at = Some(now);
        for key in &limit.keys {
            let Some(addition) = self.additions.get(key) else { return Ok(None) };
            let total: Total = records.get(Table::Totals, key)?.unwrap_or_default();
            fits_at = latest(fits_at, total.falls_to(&limit.bound - &addition.amount, now));
        }
        Ok(fits_at)
    }

    /// Adds the call to its totals, even past their bounds: it may have been approved.
    pub(crate) fn reserve(
        &self,
        records: &mut dyn Transaction,
        now: u64,
        (user, tenant): (Option<&str>, Option<&str>),
    ) -> Result<Vec<Reservation>, StoreError> {
        let mut reserved = Vec::new();
        for (key, Addition { amount, period }) in &self.additions {
            let stored: Option<Total> = records.get(Table::Totals, key)?;
            let ends = period.map_or(total::NEVER, |period| now.saturating_add(period));
            if stored.is_none() {
                expiry::schedule(records, key, ends)?;
            }
            let mut total = stored.unwrap_or_default();
            total.add(amount, ends, now);
            let limits = self.limits.iter().filter(|limit| limit.keys.contains(key));
            let show =
                |it: &Limit| (audit::rule_text(&it.excess.rule.text).into(), it.bound.clone());
            let [user, tenant] = [user, tenant].map(|it| it.map(|it| audit::name(it).into()));
            total.label = Some(Label { limits: limits.map(show).collect(), user, tenant });
            records.put(Table::Totals, key, &total)?;
            reserved.push(Reservation { total: key.clone(), amount: amount.clone(), ends });
        }
        Ok(reserved)
    }
}

/// `None` is never.
fn latest(first: Option<u64>, second: Option<u64>) -> Option<u64> {
    Some(first?.max(second?))
}

/// A double is read as the shortest decimal that stands for it, which is what its writer typed.
fn decimal(number: &Value) -> Option<BigDecimal> {
    number.to_string().parse().ok()
}

/// One for each of the call's groups. They are keyed digests, so the store holds no group's value.
fn keys(charge: &Charge<'_>, store: &Store) -> Vec<String> {
    let digest = |purpose: &str, text: &str| {
        store.mac().chain_update(purpose).chain_update(text).finalize().into_bytes()
    };
    let limit = store.mac().chain_update("total").chain_update(digest("limit", charge.identity()));
    let key = |group: Vec<_>| {
        hex(&group.iter().fold(limit.clone(), Mac::chain_update).finalize().into_bytes())
    };
    charge.groups(|value| digest("group", value)).into_iter().map(key).collect()
}
