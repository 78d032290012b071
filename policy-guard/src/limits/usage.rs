//! The totals, for people to read.

use std::{ops::ControlFlow, time::SystemTime};

use bigdecimal::{BigDecimal, ToPrimitive, Zero};

use super::{
    expiry::REMINDERS,
    total::{Label, NEVER, Total},
};
use crate::{
    Clock, Store, StoreError, clock,
    store::{Access, Table, decode},
};

/// One total, against one limit that it is held to.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct LimitUsage {
    /// Tells the total from the others. Its group's values are not kept.
    pub id: String,
    /// The limit's text as of its latest call. `None` if that was under version 0.1.0.
    pub limit: Option<String>,
    /// What counts now, as an exact decimal.
    pub used: String,
    /// The limit's bound, as an exact decimal.
    pub bound: Option<String>,
    /// `used` divided by `bound`.
    pub share: Option<f64>,
    /// The user of its latest call. A request rate keeps none.
    pub user: Option<String>,
    /// The tenant of its latest call. A request rate keeps none.
    pub tenant: Option<String>,
    /// When it will be back at zero, unless the limit has no period.
    pub clears_at: Option<SystemTime>,
}

impl Store {
    /// Every total that still counts, fullest first. This blocks.
    ///
    /// # Errors
    /// When the store cannot be read.
    pub fn limit_usage(&self) -> Result<Vec<LimitUsage>, StoreError> {
        let (now, mut all) = (Clock::system().now(), Vec::new());
        self.transact(Access::Read, |records| {
            records.visit(Table::Totals, "", &mut |key, text| {
                if key.starts_with(REMINDERS) {
                    return Ok(ControlFlow::Break(()));
                }
                all.extend(usage(key, decode(Table::Totals, text)?, now));
                Ok(ControlFlow::Continue(()))
            })
        })?;
        all.sort_by(|a, b| b.share.unwrap_or(0.0).total_cmp(&a.share.unwrap_or(0.0)));
        Ok(all)
    }
}

fn usage(key: &str, total: Total, now: u64) -> Vec<LimitUsage> {
    let (used, ends) = (total.at(now), total.ends());
    let Label { limits, user, tenant } = total.label.unwrap_or_default();
    let plain = |number: &BigDecimal| number.normalized().to_plain_string();
    let against = |limit: Option<&(String, BigDecimal)>| LimitUsage {
        id: key.chars().take(8).collect(),
        limit: limit.map(|(text, _)| text.clone()),
        used: plain(&used),
        bound: limit.map(|(_, bound)| plain(bound)),
        share: limit.and_then(|(_, it)| Some(used.to_f64()? / it.to_f64().filter(|it| *it > 0.0)?)),
        user: user.clone(),
        tenant: tenant.clone(),
        clears_at: (ends != NEVER).then(|| clock::system_time(ends)),
    };
    match &*limits {
        _ if used.is_zero() => Vec::new(),
        [] => vec![against(None)],
        limits => limits.iter().map(Some).map(against).collect(),
    }
}
