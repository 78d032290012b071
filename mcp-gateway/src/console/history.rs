//! Turns the entries that match a filter into calls, each once and in its latest state.
//!
//! A call is listed at its newest entry that matches. The log has no index of calls, so its other
//! entries are looked for among those of the same user and action.

use std::{
    collections::{HashMap, HashSet},
    ops::Range,
    rc::Rc,
    time::{Duration, SystemTime},
};

use policy_guard::{AuditLog, AuditQuery, StoreError};

use super::{
    entries::{Entry, MAX_SCANNED},
    filter::{Filter, by_names},
};

const CALLS_PER_PAGE: usize = 50;
const CHUNK: u32 = 200;

/// The most entries that one page reads to learn how its calls ended.
const MAX_TRACED: usize = 100_000;

/// What a query costs besides its entries, in entries.
const QUERY_COST: usize = 50;

/// For clocks that differ, and for the time between a decision and its handler.
const SLACK: Duration = Duration::from_secs(5);

/// Where a page starts.
#[derive(Clone, Copy)]
pub(super) struct Cursor {
    pub(super) before: u64,
    /// The newest entry when the first page was made. Later ones change a call's state but not
    /// its place, so that none moves to a page that has been read.
    pub(super) top: u64,
}

pub(super) struct Call {
    pub(super) latest: Rc<Entry>,
    decision: Option<Rc<Entry>>,
    /// The search for its later entries was cut short.
    pub(super) may_be_stale: bool,
    /// The time and number of the entry at which it is listed.
    place: Option<(SystemTime, u64)>,
}

impl Call {
    pub(super) fn verdict(&self) -> &str {
        let verdict = self.decision.as_ref().and_then(|it| it.verdict.as_deref());
        verdict.unwrap_or(if self.latest.event == "approval" { "ask" } else { "" })
    }

    pub(super) fn has_grant(&self) -> bool {
        self.decision.as_ref().is_some_and(|it| it.grant.is_some())
    }
}

/// A user, a tenant, an action and a status: the entries among which a call's later ones are.
type Group = [Option<String>; 4];

struct History<'a> {
    log: &'a AuditLog,
    filter: &'a Filter,
    top: u64,
    calls: HashMap<String, Call>,
    searched: HashMap<Group, Vec<Range<SystemTime>>>,
    budget: usize,
}

/// The calls of one page, newest first, and where the next page starts.
pub(super) fn page(
    log: &AuditLog,
    filter: &Filter,
    cursor: Option<Cursor>,
) -> Result<(Vec<Call>, Option<Cursor>), StoreError> {
    log.catch_up();
    let top = match cursor {
        Some(cursor) => cursor.top,
        None => Entry::read_all(&log.lines_before(u64::MAX, 1)?.0)?.pop().map_or(0, |it| it.seq),
    };
    let (calls, searched) = Default::default();
    let mut history = History { log, filter, top, calls, searched, budget: MAX_TRACED };
    let (listed, before) = history.list(cursor.map(|it| it.before))?;
    let calls = listed.iter().filter_map(|entry| history.calls.remove(&entry.call)).collect();
    Ok((calls, before.map(|before| Cursor { before, top })))
}

impl History<'_> {
    fn list(
        &mut self,
        mut before: Option<u64>,
    ) -> Result<(Vec<Rc<Entry>>, Option<u64>), StoreError> {
        let (mut listed, mut met) = (Vec::<Rc<Entry>>::new(), HashSet::new());
        let skips_entries = before.is_some() || self.filter.parts_calls();
        for _ in 0..MAX_SCANNED / u64::from(CHUNK) {
            let chunk = self.read(self.filter.query(), before)?;
            let is_new = |it: &&Rc<Entry>| self.could_list(it) && met.insert(it.call.clone());
            let candidates: Vec<_> = chunk.iter().filter(is_new).cloned().collect();
            for entry in candidates {
                if skips_entries && !entry.is_final() {
                    self.trace(&entry)?;
                }
                let place = self.calls.get(&entry.call).and_then(|call| call.place);
                if place != Some((entry.time, entry.seq)) {
                    continue;
                }
                if listed.len() == CALLS_PER_PAGE {
                    let last = listed.last().map(|it| it.seq);
                    return self.find_decisions(listed).map(|listed| (listed, last));
                }
                listed.push(entry);
            }
            before = next(&chunk);
            if before.is_none() || self.budget == 0 {
                break;
            }
        }
        Ok((self.find_decisions(listed)?, before))
    }

    fn could_list(&self, entry: &Entry) -> bool {
        entry.sets_state() && entry.seq <= self.top && self.filter.matches(entry)
    }

    /// One chunk, newest first, which is also added to what is known of its calls.
    fn read(
        &mut self,
        query: AuditQuery,
        before: Option<u64>,
    ) -> Result<Vec<Rc<Entry>>, StoreError> {
        let query = before.into_iter().fold(query.limit(CHUNK), AuditQuery::before);
        let entries = Entry::read_all(&self.log.lines(&query)?)?;
        let entries: Vec<_> = entries.into_iter().map(Rc::new).collect();
        for entry in entries.iter().filter(|it| it.sets_state()) {
            let place = self.could_list(entry).then_some((entry.time, entry.seq));
            let call = self.calls.entry(entry.call.clone()).or_insert_with(|| Call {
                latest: Rc::clone(entry),
                decision: None,
                may_be_stale: false,
                place,
            });
            call.place = call.place.max(place);
            if entry.seq > call.latest.seq {
                call.latest = Rc::clone(entry);
            }
            if entry.event == "decision" && call.decision.iter().all(|it| it.seq < entry.seq) {
                call.decision = Some(Rc::clone(entry));
            }
        }
        Ok(entries)
    }

    /// Reads on from `entry` in growing stretches of time, until its call has ended.
    fn trace(&mut self, entry: &Entry) -> Result<(), StoreError> {
        let (mut from, mut stretch) = (earlier(entry.time, SLACK), 2 * SLACK);
        let end = SystemTime::now().max(entry.time) + SLACK;
        while let Some(call) = self.calls.get_mut(&entry.call).filter(|_| from < end) {
            // Another call's search may have found its end, and not what came before that.
            let is_caught_up = call.latest.time < from;
            if is_caught_up && call.latest.is_final() {
                break;
            }
            if self.budget == 0 {
                call.may_be_stale = !call.latest.is_final();
                break;
            }
            // Only repeats follow a rejection, and each is rejected too.
            let status =
                Some(call.latest.status.clone()).filter(|it| is_caught_up && it == "rejected");
            from = self.search(group(entry, status), from..end.min(from + stretch))?;
            stretch = stretch.saturating_mul(4).min(end.duration_since(from).unwrap_or(SLACK));
        }
        Ok(())
    }

    /// An outcome does not repeat its verdict, and its decision may be on the next page.
    fn find_decisions(&mut self, listed: Vec<Rc<Entry>>) -> Result<Vec<Rc<Entry>>, StoreError> {
        for entry in listed.iter().filter(|it| it.event == "outcome") {
            let began = earlier(entry.time, Duration::from_micros(entry.latency_us.unwrap_or(0)));
            let (mut from, end) = (earlier(began, SLACK), began + SLACK);
            while self.calls.get(&entry.call).is_some_and(|it| it.decision.is_none())
                && from < end
                && self.budget > 0
            {
                from = self.search(group(entry, None), from..end)?;
            }
        }
        Ok(listed)
    }

    /// Reads the group's entries from the start of `span`, unless that has been done. Returns the
    /// time up to which they are known.
    fn search(&mut self, group: Group, span: Range<SystemTime>) -> Result<SystemTime, StoreError> {
        let searched = self.searched.get(&group).map_or(&[][..], Vec::as_slice);
        if let Some(known) = searched.iter().find(|it| it.contains(&span.start)) {
            return Ok(known.end);
        }
        let starts = searched.iter().map(|it| it.start).filter(|start| *start > span.start);
        let span = span.start..starts.fold(span.end, SystemTime::min);
        let mut before = None;
        while self.budget > 0 {
            let query = by_names(&group).since(span.start).until(span.end);
            let chunk = self.read(query, before)?;
            self.budget = self.budget.saturating_sub(chunk.len() + QUERY_COST);
            before = next(&chunk);
            if before.is_none() {
                self.searched.entry(group).or_default().push(span.clone());
                return Ok(span.end);
            }
        }
        Ok(span.start)
    }
}

fn group(entry: &Entry, status: Option<String>) -> Group {
    [entry.user.clone(), entry.tenant.clone(), Some(entry.action.clone()), status]
}

/// Where the chunk after this one starts, if there can be one.
fn next(chunk: &[Rc<Entry>]) -> Option<u64> {
    chunk.last().filter(|_| chunk.len() == CHUNK as usize).map(|last| last.seq)
}

fn earlier(time: SystemTime, by: Duration) -> SystemTime {
    time.checked_sub(by).unwrap_or(SystemTime::UNIX_EPOCH)
}

#[cfg(test)]
mod tests {
    use policy_guard::{Caller, Channel, Clock, Guard, Invocation, Policy, Store};
    use serde_json::json;

    use super::*;
    use crate::console::{ConsoleUsers, filter::Fields};

    const HOUR: Duration = Duration::from_secs(3600);

    /// Each page's calls, as their status and verdict.
    fn pages(store: &Store, fields: Fields) -> Vec<Vec<String>> {
        let (mut users, secret) = (ConsoleUsers::default(), "sixteen characters");
        users.add(secret, "fay".into(), None, Vec::new()).unwrap();
        let filter = fields.read(users.find("fay", secret).unwrap()).unwrap();
        let (mut pages, mut cursor, mut ids) = (Vec::new(), None, HashSet::new());
        while pages.is_empty() || cursor.is_some() {
            let (calls, next) = page(&store.audit_log(), &filter, cursor).unwrap();
            assert!(calls.iter().all(|it| ids.insert(it.latest.call.clone()) && !it.may_be_stale));
            let told = |it: &Call| format!("{} {}", it.latest.status, it.verdict());
            pages.push(calls.iter().map(told).collect());
            cursor = next;
        }
        pages
    }

    #[tokio::test]
    async fn entries_that_are_hours_and_chunks_apart_make_one_call() {
        let (store, clock) = (Store::memory(), Clock::manual(SystemTime::now() - 100 * HOUR));
        let policy =
            Policy::compile("a", "allow a\nask a where args.asks = true via slow").unwrap();
        let builder = Guard::builder(policy).store(store.clone()).clock(clock.clone());
        let channel = Channel::new("slow").users(["fay"]).expires(10 * HOUR);
        let guard = builder.channel(channel).build().unwrap();
        let call = async |asks: bool, number: usize| {
            let call = Invocation::new("a").args(json!({ "asks": asks, "number": number }));
            let call = call.caller(Caller::new().user("ana"));
            assert_eq!(guard.run(call, async |_| Ok::<_, ()>(())).await.is_err(), asks);
            clock.advance(Duration::from_secs(7));
        };
        for _ in 0..3 {
            for number in 0..60 {
                call(true, number).await;
            }
            for number in 0..110 {
                call(false, number).await;
            }
            clock.advance(2 * HOUR);
        }
        guard.flush().unwrap();

        let (expired, ran) = (vec!["expired ask"; 60], vec!["ok allow"; 330]);
        assert_eq!(pages(&store, Fields::default()).concat(), [&expired[..], &ran].concat());
        let with = |status: &str| Fields { status: status.into(), ..Fields::default() };
        assert_eq!(pages(&store, with("pending")), [&expired[..50], &expired[50..]]);
        assert_eq!(pages(&store, with("cleared")).concat(), ran);
        assert_eq!(pages(&store, with("ok")).concat(), ran);
        let before_expiry = Fields { until: "1h".into(), ..Fields::default() };
        let all = pages(&store, before_expiry).concat();
        assert_eq!(all, [&ran[..110], &expired, &ran[110..]].concat());
    }
}
