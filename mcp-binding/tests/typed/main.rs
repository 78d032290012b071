//! Drives servers of typed tools with rmcp's own client.

#![expect(clippy::unwrap_used, clippy::indexing_slicing, reason = "helpers fail by panicking")]

mod channels;
mod credentials;
mod tools;

use mcp_binding::{Binding, Caller, Channel, Guard, Policy, ToolCall, TypedBuilder, TypedTool};
use policy_guard::{Approver, GuardBuilder};
use rmcp::{
    RoleClient, ServiceExt,
    model::{ClientConfig, ProtocolVersion},
    schemars::{self, JsonSchema},
    service::{ClientLifecycleMode, ClientServiceExt, RunningService},
};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

#[derive(Deserialize, JsonSchema)]
struct Refund {
    /// The order's number.
    order: u64,
    cents: u8,
}

#[derive(Serialize, JsonSchema)]
struct Receipt {
    note: String,
}

async fn pay(input: Refund, call: ToolCall) -> Result<Receipt, &'static str> {
    let user = call.caller().user_name().unwrap();
    let note = format!("{user} refunded {} on {}", input.cents, input.order);
    if input.cents == 0 { Err("nothing to refund") } else { Ok(Receipt { note }) }
}

fn refund() -> TypedTool<Refund> {
    TypedTool::new("refund", "Refunds an order", pay)
}

fn guard(policy: &str) -> GuardBuilder {
    let channel = |name| Channel::new(name).roles([name]);
    let policy = Policy::compile("test.policy", policy).unwrap();
    Guard::builder(policy).channel(channel("finance")).channel(channel("legal"))
}

fn shop(guard: &Guard) -> TypedBuilder {
    Binding::builder("shop", guard.clone()).caller(Caller::new().user("ana")).typed("1.2.3")
}

fn status(result: &Value) -> &str {
    result["_meta"]["gavel/decision"]["status"].as_str().unwrap_or("ran")
}

fn approve(guard: &Guard, pending: &Value, role: &str) {
    let id = pending["_meta"]["gavel/decision"]["approvalId"].as_str().unwrap();
    guard.approvals().approve(id, &Approver::new(role).roles([role])).unwrap();
}

struct Client(RunningService<RoleClient, ClientConfig>);

impl Client {
    /// One for each protocol era, of the same server.
    async fn both(server: TypedBuilder) -> Vec<Self> {
        let (server, mut clients) = (server.build().unwrap(), Vec::new());
        let preferred_versions = vec![ProtocolVersion::V_2026_07_28];
        for era in
            [ClientLifecycleMode::Initialize, ClientLifecycleMode::Discover { preferred_versions }]
        {
            let (server, (ours, theirs)) = (server.clone(), tokio::io::duplex(1 << 16));
            tokio::spawn(async { server.serve(theirs).await.unwrap().waiting().await });
            let mut config = ClientConfig::default();
            config.protocol_version = ProtocolVersion::V_2025_11_25;
            clients.push(Self(config.serve_with_lifecycle(ours, era).await.unwrap()));
        }
        clients
    }

    async fn call(&self, tool: &str, args: Value) -> Value {
        let call = serde_json::from_value(json!({"name": tool, "arguments": args})).unwrap();
        json!(self.0.call_tool(call).await.unwrap())
    }

    async fn refund(&self, cents: u8) -> Value {
        self.call("refund", json!({"order": 7, "cents": cents})).await
    }
}
