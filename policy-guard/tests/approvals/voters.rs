//! A vote counts only while its giver could still give it.

use std::sync::{Arc, Mutex};

use policy_guard::*;
use serde_json::json;

use crate::{bo, call, calling::*, grants::HOUR};

fn listed(tenant: Option<&str>, role: &str) -> Listing {
    Listing::Listed { tenant: tenant.map(Into::into), roles: vec![role.into()] }
}

#[test]
fn a_vote_of_someone_who_is_removed_or_loses_the_role_does_not_count() {
    for (before, after, expected) in [
        (listed(None, "finance"), listed(None, "finance"), "ran"),
        (listed(None, "finance"), Listing::Unknown, "ran"),
        (listed(None, "finance"), Listing::Removed, "pending"),
        (listed(None, "finance"), listed(None, "sales"), "pending"),
        (listed(None, "finance"), listed(Some("other"), "finance"), "pending"),
        // The list never gave the role, so it cannot take it.
        (listed(None, "sales"), listed(None, "sales"), "ran"),
    ] {
        let now = Arc::new(Mutex::new(before));
        let list = Arc::clone(&now);
        let store = Store::memory().directory(move |source, user| {
            assert_eq!((source, user), ("staff", "bo"));
            list.lock().unwrap().clone()
        });
        let finance = Channel::new("finance").roles(["finance"]).max_grant(HOUR);
        let builder = Guard::builder(policy(&["ask pay via finance"])).channel(finance);
        let guard = builder.store(store.clone()).build().unwrap();
        let (id, voter) = (pending(&guard, call()), bo().roles(["finance"]).source("staff"));
        guard.approvals().approve_for(&id, &voter, HOUR).unwrap();

        *now.lock().unwrap() = after;
        assert_eq!([call(), pay(json!({}))].map(|call| outcome(&guard, call)), [expected; 2]);
        let withdrawn = store.audit_log().list(&AuditQuery::new().status("withdrawn")).unwrap();
        assert_eq!(withdrawn.len(), usize::from(expected == "pending"));
        assert_eq!(guard.approvals().grants().unwrap().len(), usize::from(expected == "ran"));
    }
}
