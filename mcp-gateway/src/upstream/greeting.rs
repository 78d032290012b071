//! What a server is told of its client, in either era.

use rmcp::model::{
    ClientCapabilities, Implementation, InitializeRequestParams, ProtocolVersion, RequestMetaObject,
};

const CLIENT_INFO: &str = "io.modelcontextprotocol/clientInfo";
const CLIENT_CAPABILITIES: &str = "io.modelcontextprotocol/clientCapabilities";

/// Keys by which a server of both eras would take a request for a stateless one.
const STATELESS_KEYS: [&str; 4] = [
    "io.modelcontextprotocol/protocolVersion",
    "io.modelcontextprotocol/logLevel",
    CLIENT_INFO,
    CLIENT_CAPABILITIES,
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Era {
    /// Up to 2025-11-25: `initialize`, and requests from server to client.
    Session,
    /// From 2026-07-28: each request describes its client.
    Stateless,
}

impl Era {
    pub(crate) fn of(version: &ProtocolVersion) -> Self {
        if version.has_initialize() { Self::Session } else { Self::Stateless }
    }
}

/// A client's version, name and capabilities.
#[derive(Clone)]
pub(crate) struct Greeting(InitializeRequestParams);

impl Greeting {
    /// The gateway as a client in its own right, which can be asked nothing.
    pub(crate) fn own() -> Self {
        let params = InitializeRequestParams::new(ClientCapabilities::default(), Self::gavel());
        Self(params.with_protocol_version(ProtocolVersion::LATEST_WITH_INITIALIZE))
    }

    pub(crate) fn gavel() -> Implementation {
        Implementation::new("gavel", env!("CARGO_PKG_VERSION"))
    }

    pub(crate) fn from_initialize(mut params: InitializeRequestParams) -> Self {
        if Era::of(&params.protocol_version) != Era::Session {
            params.protocol_version = ProtocolVersion::LATEST_WITH_INITIALIZE;
        }
        // rmcp drops the fields that the tasks of 2025-11-25 need.
        params.capabilities.extra.remove("tasks");
        Self(params)
    }

    pub(crate) fn from_meta(meta: &RequestMetaObject) -> Self {
        let capabilities = meta.client_capabilities().unwrap_or_default();
        let client = meta.client_info().unwrap_or_else(Self::gavel);
        let params = InitializeRequestParams::new(capabilities, client);
        Self(params.with_protocol_version(ProtocolVersion::LATEST))
    }

    /// Takes out of a request what its client says of itself, for a server that others use too.
    pub(crate) fn hide_client(meta: &mut RequestMetaObject, takes_tasks: bool) {
        meta.retain(|key, _| !STATELESS_KEYS.contains(&key.as_str()));
        if takes_tasks {
            meta.set_client_capabilities(ClientCapabilities::builder().enable_tasks().build());
        }
    }

    pub(super) fn version(&self) -> &ProtocolVersion {
        &self.0.protocol_version
    }

    pub(crate) fn era(&self) -> Era {
        Era::of(self.version())
    }

    /// The client's capabilities that a server of this era is not told of.
    pub(super) fn withheld_from(&self, server: Era) -> Vec<&'static str> {
        let ClientCapabilities { roots, sampling, elicitation, .. } = &self.0.capabilities;
        let offered = [
            ("roots", roots.is_some()),
            ("sampling", sampling.is_some()),
            ("elicitation", elicitation.is_some()),
        ];
        let withheld = offered.into_iter().filter(|(_, has)| *has && server != self.era());
        withheld.map(|(name, _)| name).collect()
    }

    fn capabilities_for(&self, server: Era) -> ClientCapabilities {
        let mut capabilities = self.0.capabilities.clone();
        if server != self.era() {
            capabilities.roots = None;
            capabilities.sampling = None;
            capabilities.elicitation = None;
        }
        capabilities
    }

    pub(super) fn initialize_params(&self) -> InitializeRequestParams {
        let mut params = self.0.clone();
        params.capabilities = self.capabilities_for(Era::Session);
        if self.era() != Era::Session {
            params.protocol_version = ProtocolVersion::LATEST_WITH_INITIALIZE;
        }
        params
    }

    /// Adds or removes the keys that belong to an era. What a stateless client says of itself in
    /// this request stands, and so does every other key.
    pub(super) fn fit(&self, meta: &mut RequestMetaObject, server: &ProtocolVersion) {
        if Era::of(server) == Era::Session {
            meta.retain(|key, _| !STATELESS_KEYS.contains(&key.as_str()));
            return;
        }
        meta.set_protocol_version(server.clone());
        if !meta.contains_key(CLIENT_INFO) {
            meta.set_client_info(self.0.client_info.clone());
        }
        if !meta.contains_key(CLIENT_CAPABILITIES) {
            meta.set_client_capabilities(self.capabilities_for(Era::Stateless));
        }
    }
}
