//! `[console]` and `[[console.users]]`: where the web console listens, and who may log in.

use serde::Deserialize;
use toml::Spanned;

use super::auth::TokenTable;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "the table [console]")]
pub(super) struct Table {
    pub(super) listen: Option<Spanned<String>>,
    pub(super) public_url: Option<Spanned<String>>,
    pub(super) users: Vec<TokenTable>,
}

impl Table {
    pub(super) fn secret_variables(&self) -> impl Iterator<Item = &Spanned<String>> {
        self.users.iter().map(|user| &user.env)
    }
}
