//! Reading policies and requests, within their bounds.

mod policies;
mod requests;
mod text;

pub(crate) use policies::{find_policies, load_layers};
pub(crate) use requests::{BadLine, Line, RequestLines};
pub(crate) use text::NotText;
