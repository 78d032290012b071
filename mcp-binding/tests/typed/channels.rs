//! A tool's channel adds an approval, and takes none away.

use mcp_binding::{Mode, Safeguards};
use policy_guard::Invocation;

use super::*;

const POLICY: &str = "allow shop.refund where args.cents = 1
ask shop.refund where args.cents = 2 via legal
ask shop.refund where args.cents = 3 via finance
deny shop.refund where args.cents = 4";

#[tokio::test]
async fn a_call_needs_the_tools_channel_and_the_policys() {
    let guard = guard(POLICY).build().unwrap();
    for client in Client::both(shop(&guard).tool(refund().channel("finance"))).await {
        for (cents, channels) in [
            (1, &["finance"][..]),
            (2, &["finance", "legal"]),
            (2, &["legal", "finance"]),
            (3, &["finance"]),
        ] {
            for channel in channels {
                let pending = client.refund(cents).await;
                assert_eq!(status(&pending), "pending", "{cents} {channel}");
                approve(&guard, &pending, channel);
            }
            assert_eq!(client.refund(cents).await["isError"], false);
        }
        for cents in [4, 5] {
            assert_eq!(status(&client.refund(cents).await), "denied");
        }
        assert!(guard.approvals().list().unwrap().is_empty());
    }
}

#[tokio::test]
async fn an_allowed_call_that_waits_says_why_and_cannot_be_resumed_past_its_channel() {
    let guard = guard(POLICY).build().unwrap();
    let clients = Client::both(shop(&guard).tool(refund().channel("finance"))).await;
    let pending = clients[0].refund(1).await;
    let text = pending["content"][0]["text"].as_str().unwrap();
    assert!(text.contains("this tool always needs approval"), "{text}");
    let id = pending["_meta"]["gavel/decision"]["approvalId"].as_str().unwrap();
    let resumed = guard.resume(id, Caller::new().user("ana"), async |_| Ok::<_, ()>(())).await;
    assert!(resumed.is_err());
}

#[test]
fn a_guards_own_safeguards_can_name_a_channel() {
    let asking = |name| guard("allow *").safeguards("a", Safeguards::new().channel(name)).build();
    assert!(asking("fnance").unwrap_err().to_string().contains("`fnance`"));
    let guard = asking("finance").unwrap();
    assert!(!guard.would_allow(&Invocation::new("a")) && guard.would_allow(&Invocation::new("b")));
}

#[tokio::test]
async fn an_observer_asks_nobody() {
    let guard = guard(POLICY).mode(Mode::Observe).build().unwrap();
    for client in Client::both(shop(&guard).tool(refund().channel("unknown"))).await {
        assert_eq!(client.refund(1).await["isError"], false);
    }
}
