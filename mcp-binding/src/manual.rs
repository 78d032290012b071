//! Runs the manual's Rust snippets as doctests. They are here because this crate sees every API.

macro_rules! pages {
    ($($page:ident: $path:literal,)+) => {$(
        #[doc = include_str!(concat!("../../", $path))]
        mod $page {}
    )+};
}

pages! {
    readme: "README.md",
    approvals: "docs/approvals.md",
    audit: "docs/audit.md",
    credentials: "docs/credentials.md",
    embedding: "docs/embedding.md",
    execution: "docs/execution.md",
    limits: "docs/limits.md",
    mcp: "docs/mcp.md",
    store: "docs/store.md",
    typed_tools: "docs/typed-tools.md",
}
