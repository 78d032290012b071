//! A bound on requests, for a host to apply before it reads them.

use std::{
    collections::HashMap,
    num::NonZeroU32,
    sync::{Arc, Mutex, PoisonError},
    time::Duration,
};

use bigdecimal::BigDecimal;
use hmac::Mac;

use super::{
    expiry,
    total::{Label, Total},
};
use crate::{
    Caller, Clock, Store, StoreError,
    clock::later,
    ids::hex,
    store::{Access, Table},
};

/// Admits so many requests from each tenant in any stretch of one period.
///
/// Callers with no tenant are counted by user, and those with neither are counted together.
/// Limits with the same store and period share their counts, across processes too. A
/// [`Guard`](crate::Guard) on that store clears up the counts that have run out.
#[derive(Debug, Clone)]
pub struct RateLimit {
    store: Store,
    requests: NonZeroU32,
    period: Duration,
    clock: Clock,
    /// Until when each key is full. No process can empty it sooner, so a refusal needs no store.
    full: Arc<Mutex<HashMap<String, u64>>>,
}

impl RateLimit {
    /// Admits `requests` in each `period`, which is at least a millisecond.
    pub fn new(store: Store, requests: NonZeroU32, period: Duration) -> Self {
        let period = period.max(Duration::from_millis(1));
        Self { store, requests, period, clock: Clock::system(), full: Arc::default() }
    }

    /// Sets the clock, for a test.
    #[must_use]
    pub fn clock(mut self, clock: Clock) -> Self {
        self.clock = clock;
        self
    }

    /// Counts a request, or gives as the inner error how long the caller must wait. A request that
    /// has to wait is not counted.
    ///
    /// # Errors
    /// When the store cannot be used. Refuse the request then.
    pub async fn admit(&self, caller: &Caller) -> Result<Result<(), Duration>, StoreError> {
        let (key, period, clock) = (self.key(caller), self.period, self.clock.clone());
        let full = || self.full.lock().unwrap_or_else(PoisonError::into_inner);
        let now = clock.now();
        if let Some(until) = full().get(&key).filter(|until| now < **until) {
            return Ok(Err(Duration::from_millis(until - now)));
        }
        let (requests, own_key) = (self.requests.get(), key.clone());
        let room = BigDecimal::from(requests - 1);
        let scope = self.store.scope(Access::Write, || vec![(Table::Totals, key.clone())]);
        let admitted = self.store.submit(scope, move |records| {
            let now = clock.now();
            let ends = later(now, period);
            let stored: Option<Total> = records.get(Table::Totals, &key)?;
            if stored.is_none() {
                expiry::schedule(records, &key, ends)?;
            }
            let mut total = stored.unwrap_or_default();
            let fits_at = total.falls_to(room, now).unwrap_or(ends);
            if now < fits_at {
                return Ok(Err((now, fits_at)));
            }
            total.add(&1.into(), ends, now);
            let text = format!("{requests} requests per {}", humantime::format_duration(period));
            total.label = Some(Label { limits: vec![(text, requests.into())], ..Label::default() });
            records.put(Table::Totals, &key, &total).map(Ok)
        });
        Ok(admitted.await?.map_err(|(now, fits_at)| {
            let mut full = full();
            if full.len() == full.capacity() {
                full.retain(|_, until| now < *until);
            }
            full.insert(own_key, fits_at);
            Duration::from_millis(fits_at - now)
        }))
    }

    /// A keyed digest, so the store holds no name.
    fn key(&self, caller: &Caller) -> String {
        let (kind, name) = match (&caller.tenant, &caller.user) {
            (Some(tenant), _) => ("t", tenant.as_str()),
            (None, Some(user)) => ("u", user.as_str()),
            (None, None) => ("-", ""),
        };
        let period = self.period.as_millis().to_be_bytes();
        let mac = self.store.mac().chain_update("rate").chain_update(period);
        hex(&mac.chain_update(kind).chain_update(name).finalize().into_bytes())
    }
}

#[cfg(test)]
mod tests {
    use std::time::UNIX_EPOCH;

    use super::*;

    #[tokio::test]
    async fn each_tenant_or_lone_user_has_a_sliding_window() {
        let second = Duration::from_secs(1);
        let limit = RateLimit::new(Store::memory(), 2.try_into().unwrap(), 10 * second)
            .clock(Clock::manual(UNIX_EPOCH));
        let admit = async |caller: Caller| limit.admit(&caller).await.unwrap();
        let acme = |user| Caller::new().tenant("acme").user(user);

        assert_eq!(admit(acme("ana")).await, Ok(()));
        limit.clock.advance(4 * second);
        assert_eq!(admit(acme("bo")).await, Ok(()));
        assert_eq!(admit(acme("cy")).await, Err(6 * second));
        assert_eq!(admit(Caller::new().user("acme")).await, Ok(()));
        limit.clock.advance(6 * second);
        assert_eq!(admit(acme("cy")).await, Ok(()));
        assert_eq!(admit(acme("cy")).await, Err(4 * second));
    }

    #[tokio::test]
    async fn a_repeated_refusal_needs_no_store() {
        let (store, caller, hour) = (Store::memory(), Caller::new(), Duration::from_secs(3600));
        let limit =
            RateLimit::new(store.clone(), NonZeroU32::MIN, hour).clock(Clock::manual(UNIX_EPOCH));
        assert_eq!(limit.admit(&caller).await.unwrap(), Ok(()));
        assert_eq!(limit.admit(&caller).await.unwrap(), Err(hour));
        store.transact(Access::Write, |it| it.put(Table::Totals, &limit.key(&caller), &0)).unwrap();
        assert_eq!(limit.admit(&caller).await.unwrap(), Err(hour));
        limit.clock.advance(hour);
        limit.admit(&caller).await.unwrap_err();
    }
}
