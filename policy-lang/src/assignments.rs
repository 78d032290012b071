//! A request from the `ATTR=VALUE` words of a command line.

use serde::de::IgnoredAny;
use serde_json::Value;

use crate::check::attribute;
use crate::check::request::RequestBuilder;
use crate::problem::{Checked, Problem};
use crate::syntax::{Node, Syntax};
use crate::text::{excerpt, printable, tail};
use crate::tree::{Root, Span};

/// Builds a request as `expect … with` does. Each VALUE is JSON, a list as a policy writes it,
/// or else a string.
pub fn request_from_assignments(
    action: &str,
    assignments: &[impl AsRef<str>],
) -> Result<Value, String> {
    let mut request = RequestBuilder::new(action);
    for word in assignments.iter().map(AsRef::as_ref) {
        assign(&mut request, word).map_err(|problem| {
            printable(&format!("in `{}`: {}", excerpt(word), problem.into_sentence())).into_owned()
        })?;
    }
    Ok(request.finish())
}

fn assign(request: &mut RequestBuilder, word: &str) -> Checked<()> {
    let malformed = || {
        Problem::new("syntax", Span::default(), "expected ATTRIBUTE=VALUE")
            .help("write it without spaces, as in `args.amount=50`, and quote an odd key, as in `args.\"file name\"=a`")
    };
    let name = Node::parse(Syntax::lone_attribute, word, 0).map_err(|_| malformed())?;
    let text = tail(word, name.text().len()).strip_prefix('=').ok_or_else(malformed)?;
    let attribute = attribute::resolve(&name)?;
    // `true`, `[ -f a ]` and `{ a; }` are shell lines too.
    if attribute.value.root == Root::Command
        && !(text.starts_with('"') && serde_json::from_str::<String>(text).is_ok())
    {
        return request.insert(&attribute, text.into());
    }
    if serde_json::from_str::<IgnoredAny>(text).is_err() {
        if !text.trim_start().starts_with(['[', '{']) {
            return request.insert(&attribute, text.into());
        }
        let value = crate::syntax::parse_value(text).ok_or_else(|| {
            Problem::new("bad-value", Span::default(), "this starts like a list or an object, and is neither")
                .help(r#"write [a, b] or {"k": 1}; for text, put it in double quotes that the shell keeps"#)
        })?;
        return request.set(&attribute, &value);
    }
    // The text has the form of JSON. Reading it bounds its depth for the grammar, which in turn
    // sees the repeated keys that `Value` drops.
    let unreadable = |cause: String| {
        Problem::new("bad-value", Span::default(), format!("this JSON cannot be read: {cause}"))
    };
    serde_json::from_str::<Value>(text).map_err(|error| unreadable(error.to_string()))?;
    request.set(&attribute, &Node::parse(Syntax::lone_value, text, 0).map_err(|_| malformed())?)
}
