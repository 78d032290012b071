//! A statement of the policy, as refusals and the audit log name it.

use policy_eval::Rule;

#[derive(Clone, PartialEq)]
pub(crate) struct RuleRef {
    pub(crate) file: String,
    pub(crate) line: u32,
    pub(crate) text: String,
}

impl From<&Rule> for RuleRef {
    fn from(rule: &Rule) -> Self {
        Self { file: rule.file().to_owned(), line: rule.line(), text: rule.text().to_owned() }
    }
}
