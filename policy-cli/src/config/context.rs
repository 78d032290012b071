//! `cwd` and `[context]`: what the policy is told of every caller, or of one token's.

use std::path::PathBuf;

use policy_eval::{either_matches, tooling::Supplies};
use serde::Deserialize;
use serde_json::Value;
use toml::Spanned;

use super::Config;
use crate::error::Error;

/// A JSON object.
#[derive(Clone, Default, Deserialize)]
#[serde(try_from = "toml::Table")]
pub(super) struct Table(Value);

impl TryFrom<toml::Table> for Table {
    type Error = &'static str;

    fn try_from(table: toml::Table) -> Result<Self, Self::Error> {
        to_json(table.into()).map(Self).ok_or("a policy cannot compare `inf` or `nan`")
    }
}

impl Table {
    pub(super) fn is_empty(&self) -> bool {
        self.0.is_null()
    }
}

fn to_json(value: toml::Value) -> Option<Value> {
    Some(match value {
        toml::Value::String(text) => text.into(),
        toml::Value::Integer(number) => number.into(),
        toml::Value::Float(number) => serde_json::Number::from_f64(number)?.into(),
        toml::Value::Boolean(value) => value.into(),
        toml::Value::Datetime(time) => time.to_string().into(),
        toml::Value::Array(items) => items.into_iter().map(to_json).collect::<Option<_>>()?,
        toml::Value::Table(fields) => {
            fields.into_iter().map(|(key, it)| Some((key, to_json(it)?))).collect::<Option<_>>()?
        }
    })
}

/// Objects are merged key by key. Anything else in `over` replaces what is there.
fn merge(base: &mut Value, over: &Value) {
    match (base, over) {
        (_, Value::Null) => {}
        (Value::Object(fields), Value::Object(others)) => {
            others.iter().for_each(|(key, it)| merge(fields.entry(key).or_insert(Value::Null), it));
        }
        (base, _) => *base = over.clone(),
    }
}

impl Config {
    /// Lays `--context` over `[context]`.
    pub(crate) fn add_context(&mut self, given: &Value) {
        merge(&mut self.keys.context.0, given);
    }

    pub(crate) fn context(&self) -> &Value {
        &self.keys.context.0
    }

    pub(super) fn context_with(&self, own: &Table) -> Value {
        let mut context = self.context().clone();
        merge(&mut context, &own.0);
        context
    }

    pub(crate) fn cwd(&self) -> Result<Option<String>, Error> {
        self.cwd_or(None)
    }

    pub(super) fn cwd_or(&self, own: Option<&Spanned<PathBuf>>) -> Result<Option<String>, Error> {
        let Some(given) = own.or(self.keys.cwd.as_ref()) else { return Ok(None) };
        let refuse = |cause| self.source.error(given.span(), cause);
        if given.get_ref().as_os_str().is_empty() || given.get_ref().starts_with("~") {
            return Err(refuse("`cwd` must be a directory, written without `~`"));
        }
        let cwd = std::path::absolute(self.source.resolve(given.get_ref())).ok();
        let cwd = cwd.and_then(|it| it.into_os_string().into_string().ok());
        cwd.map(Some).ok_or_else(|| refuse("`cwd` does not lead to a UTF-8 path"))
    }

    pub(crate) fn supplies(&self) -> Supplies {
        let auth = self.keys.auth.as_ref().map(Spanned::get_ref);
        let tokens = auth.into_iter().flat_map(|auth| &auth.tokens);
        let contexts = tokens.clone().map(|token| self.context_with(&token.context));
        let (mut resources, mut commands) = (Vec::new(), Vec::new());
        for (key, table) in &self.keys.tools {
            let others = self
                .keys
                .tools
                .iter()
                .filter(|(it, _)| either_matches(key.get_ref(), it.get_ref()));
            let actions =
                others.filter_map(|(_, it)| it.action.clone()).chain([key.get_ref().clone()]);
            for action in actions {
                commands.extend(table.command.clone().map(|argument| (action.clone(), argument)));
                resources.extend(table.resource.as_ref().map(|_| action));
            }
        }
        Supplies {
            contexts: contexts.chain([self.context().clone()]).collect(),
            claims: auth.is_some_and(|auth| auth.jwt.is_some()),
            // On stdio, `--cwd` can give it.
            cwd: self.keys.http.is_none()
                || self.keys.cwd.is_some()
                || tokens.clone().any(|it| it.cwd.is_some()),
            resources,
            commands,
        }
    }
}
