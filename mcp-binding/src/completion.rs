//! Completions name things, so each is judged as the request that it would lead to.

use policy_guard::Invocation;
use rmcp::model::{CompleteRequestParams, JsonObject, Reference};

use crate::invocations::Invocations;

/// What is being completed, with its arguments left open.
pub(crate) fn subject(calls: &Invocations<'_>, request: &CompleteRequestParams) -> Invocation {
    match &request.r#ref {
        Reference::Prompt(prompt) => calls.prompt(&prompt.name),
        Reference::Resource(_) => calls.any_resource(),
        _ => calls
            .method("completion/complete")
            .denied("the guard does not know this kind of completion"),
    }
}

/// The request that a client would make on choosing `value`.
pub(crate) fn choosing(
    calls: &Invocations<'_>,
    request: &CompleteRequestParams,
    value: &str,
) -> Invocation {
    let earlier = request.context.iter().flat_map(|c| &c.arguments).flatten();
    let args: JsonObject = earlier
        .map(|(name, value)| (name.clone(), value.as_str().into()))
        .chain([(request.argument.name.clone(), value.into())])
        .collect();
    match request.r#ref.as_resource_uri() {
        // A URI that cannot be worked out is unknown, so any rule that tests it is unsure.
        Some(template) => {
            expand(template, &args).map_or_else(|| calls.any_resource(), |uri| calls.resource(&uri))
        }
        None => subject(calls, request).args(args),
    }
}

/// Fills `{name}` and `{+name}`. Gives up on any other expression, and on a value that clients
/// would encode, since they differ in how.
fn expand(template: &str, args: &JsonObject) -> Option<String> {
    let mut parts = template.split('{');
    let mut uri = parts.next()?.to_owned();
    for part in parts {
        let (expression, literal) = part.split_once('}')?;
        let (name, kept) = match expression.strip_prefix('+') {
            Some(name) => (name, "-._~/:@"),
            None => (expression, "-._~"),
        };
        let is_kept = |c: char| c.is_ascii_alphanumeric() || kept.contains(c);
        let value = args.get(name)?.as_str()?;
        uri.extend([value.chars().all(is_kept).then_some(value)?, literal]);
    }
    Some(uri)
}
