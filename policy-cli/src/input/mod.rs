//! Reading policies and requests, within their bounds.

mod catalogs;
mod policies;
mod requests;
mod text;

pub(crate) use catalogs::{CatalogArgs, read_catalog, read_tool_list};
pub(crate) use policies::{find_policies, load_layers, read_policy, read_text};
pub(crate) use requests::{BadLine, Line, RequestLines};
pub(crate) use text::NotText;
