//! Reading policies and requests, within their bounds.

mod catalogs;
mod policies;
mod replace;
mod requests;
mod text;
#[cfg(feature = "full")]
mod tool_lists;

pub(crate) use catalogs::{CatalogArgs, read_catalog};
#[cfg(feature = "full")]
pub(crate) use policies::load_layers_and;
pub(crate) use policies::{find_policies, load_layers, read_policy, read_text};
pub(crate) use replace::replace_file;
pub(crate) use requests::{BadLine, Line, RequestLines};
pub(crate) use text::NotText;
#[cfg(feature = "full")]
pub(crate) use tool_lists::read_tool_list;
