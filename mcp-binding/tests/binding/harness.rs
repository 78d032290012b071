//! Connects rmcp's client to a guarded server, and speaks to it in JSON.

use mcp_binding::{Binding, BindingBuilder, Channel, Guard, Policy};
use rmcp::{
    ErrorData, RoleClient, ServerHandler, ServiceError, ServiceExt,
    model::*,
    service::{ClientLifecycleMode, ClientServiceExt, RunningService},
    transport::IntoTransport,
};
use serde_json::{Value, json};

use crate::server::Recorder;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Era {
    Handshake,
    Stateless,
}

impl Era {
    pub(crate) fn lifecycle(self) -> ClientLifecycleMode {
        match self {
            Self::Handshake => ClientLifecycleMode::Initialize,
            Self::Stateless => ClientLifecycleMode::Discover {
                preferred_versions: vec![ProtocolVersion::V_2026_07_28],
            },
        }
    }
}

pub(crate) const ERAS: [Era; 2] = [Era::Handshake, Era::Stateless];

pub(crate) fn guard(policy: &str) -> Guard {
    let policy = Policy::builder().layer("test.policy", policy).host_enforces_limits();
    Guard::builder(policy.build().unwrap()).channel(Channel::new("finance")).build().unwrap()
}

pub(crate) fn binding(policy: &str) -> BindingBuilder {
    Binding::builder("s", guard(policy))
}

/// A client and its server for each era.
pub(crate) async fn sessions(binding: BindingBuilder) -> Vec<(Client, Recorder)> {
    let binding = binding.build().unwrap();
    let mut sessions = Vec::new();
    for era in ERAS {
        let server = Recorder::default();
        sessions.push((Client::in_memory(era, &binding, &server).await, server));
    }
    sessions
}

/// The values of `key` in a list of objects.
pub(crate) fn each<'v>(list: &'v Value, key: &str) -> Vec<&'v str> {
    let items = list.as_array().unwrap().iter();
    items.map(|item| item[key].as_str().unwrap()).collect()
}

pub(crate) struct Client {
    pub(crate) era: Era,
    pub(crate) service: RunningService<RoleClient, ClientConfig>,
}

impl Client {
    pub(crate) async fn in_memory(
        era: Era,
        binding: &Binding,
        server: &(impl ServerHandler + Clone),
    ) -> Self {
        let (ours, theirs) = tokio::io::duplex(1 << 16);
        let guarded = binding.wrap(server.clone());
        tokio::spawn(async { guarded.serve(theirs).await.unwrap().waiting().await });
        Self::connect(era, ours).await
    }

    pub(crate) async fn connect<E, A>(
        era: Era,
        transport: impl IntoTransport<RoleClient, E, A>,
    ) -> Self
    where
        E: std::error::Error + Send + Sync + 'static,
    {
        let mut config = ClientConfig::default();
        config.capabilities = ClientCapabilities::builder().enable_tasks().build();
        config.protocol_version = ProtocolVersion::V_2025_11_25;
        let service = config.serve_with_lifecycle(transport, era.lifecycle()).await.unwrap();
        Self { era, service }
    }

    pub(crate) async fn send(&self, method: &str, params: Value) -> Result<Value, ErrorData> {
        let request = serde_json::from_value(json!({"method": method, "params": params})).unwrap();
        match self.service.send_request(request).await {
            Ok(result) => Ok(json!(result)),
            Err(ServiceError::McpError(error)) => Err(error),
            Err(other) => panic!("{method}: {other}"),
        }
    }

    pub(crate) async fn result(&self, method: &str, params: Value) -> Value {
        self.send(method, params).await.unwrap()
    }

    /// The status of a request that must fail.
    pub(crate) async fn refusal(&self, method: &str, params: Value) -> Value {
        let error = self.send(method, params).await.unwrap_err();
        error.data.unwrap()["status"].clone()
    }

    /// The status of a tool call: null if it ran.
    pub(crate) async fn call(&self, tool: &str, args: Value) -> Value {
        let result = self.result("tools/call", json!({"name": tool, "arguments": args})).await;
        result["_meta"]["gavel/decision"]["status"].clone()
    }

    /// Only the stateless era has cache scopes.
    pub(crate) fn assert_private(&self, result: &Value) {
        let expected = (self.era == Era::Stateless).then_some("private");
        assert_eq!(result["cacheScope"], json!(expected), "{result}");
    }

    pub(crate) async fn tools(&self) -> Vec<String> {
        let mut names = Vec::new();
        for params in [json!({}), json!({"cursor": "2"})] {
            let page = self.result("tools/list", params).await;
            self.assert_private(&page);
            names.extend(each(&page["tools"], "name").into_iter().map(String::from));
        }
        names
    }
}
