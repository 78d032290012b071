//! Completions name things, so each is judged as the request that it would lead to.

use policy_guard::Invocation;

use crate::{Invocations, Object, reply::Reply};

/// What has an argument to complete.
pub enum Reference {
    /// A prompt, by its name.
    Prompt(String),
    /// A resource template.
    Resource(String),
    /// Some other kind.
    Unknown,
}

/// A request for the values that an argument can have.
pub struct Completion {
    /// What has the argument.
    pub reference: Reference,
    /// The argument's name.
    pub argument: String,
    /// The arguments that are chosen already.
    pub earlier: Object,
}

impl Completion {
    /// Puts the request on record.
    ///
    /// # Errors
    /// When what is being completed is out of the caller's reach.
    pub async fn require(&self, calls: &Invocations<'_>) -> Result<(), Reply> {
        calls.note_list("completion/complete").await?;
        let subject = self.subject(calls);
        if calls.guard().could_run(&subject) { Ok(()) } else { calls.require(subject).await }
    }

    /// Whether the request that a client would make on choosing `value` is allowed.
    pub fn allows(&self, calls: &Invocations<'_>, value: &str) -> bool {
        let mut args = self.earlier.clone();
        args.insert(self.argument.clone(), value.into());
        calls.guard().would_allow(&match &self.reference {
            // A URI that cannot be worked out is unknown, so any rule that tests it is unsure.
            Reference::Resource(template) => expand(template, &args)
                .map_or_else(|| calls.any_resource(), |uri| calls.resource(&uri)),
            _ => self.subject(calls).args(args),
        })
    }

    fn subject(&self, calls: &Invocations<'_>) -> Invocation {
        match &self.reference {
            Reference::Prompt(name) => calls.prompt(name),
            Reference::Resource(_) => calls.any_resource(),
            Reference::Unknown => calls
                .method("completion/complete")
                .denied("the guard does not know this kind of completion"),
        }
    }
}

/// Fills `{name}` and `{+name}`. Gives up on any other expression, and on a value that clients
/// would encode, since they differ in how.
fn expand(template: &str, args: &Object) -> Option<String> {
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
