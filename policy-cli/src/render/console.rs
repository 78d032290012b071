//! Lends the console the terminal's words and the report's HTML.

use mcp_gateway::Wording;

use super::{Ruling, approvals};
use crate::output::Output;
use crate::report::{STYLE, View, html_fragment};

pub(crate) const WORDING: Wording = Wording {
    style: STYLE,
    inventory: |inventory| html_fragment(&View::without_numbers(inventory)),
    decision: |policy, call| Output::capture(|out| Ruling::new(policy, call, true).write_text(out)),
    still_needed: approvals::still_needed,
    approved: approvals::approved,
};
