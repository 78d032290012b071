//! `raw-scope`: a token's `scope` is all of its scopes in one string.

use policy_lang::Root;
use policy_lang::tree::{Attribute, Check};

use super::{Context, Lint};
use crate::walk;

pub(super) const LINT: Lint = Lint {
    name: "raw-scope",
    summary: "`claims.scope` is compared whole, though it holds all of a token's scopes.",
    check,
};

fn check(context: &mut Context<'_>) {
    let is_raw = |it: &&Attribute| {
        it.root == Root::Claims && matches!(&it.keys[..], [key] if key == "scope" || key == "scp")
    };
    for test in walk::all_tests(&context.layer.document) {
        let claim = test.target.value.attributes().iter().find(is_raw);
        if let (Some(claim), Check::Equals(_) | Check::In(_)) = (claim, test.check.plain()) {
            context.warn(
                test.target.span,
                format!("`{claim}` may hold several scopes in one string, which then equals none of them"),
                "test the list instead, as in `any claims.scopes = \"mcp:read\"`".to_owned(),
            );
        }
    }
}
