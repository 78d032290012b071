//! Follows a list from page to page.

use super::message::{MAX_MESSAGE, Request, Response};
use crate::{error::Error, json::Json};

/// These end the listing of a server whose cursors never do.
const MAX_PAGES: usize = 1_000;
const MAX_BYTES: usize = 2 * MAX_MESSAGE;

/// The member of a list's result that holds its items.
pub(crate) fn items_key(method: &str) -> &'static str {
    match method {
        "tools/list" => "tools",
        "prompts/list" => "prompts",
        "resources/templates/list" => "resourceTemplates",
        "skills/list" => "skills",
        "tasks/list" => "tasks",
        _ => "resources",
    }
}

pub(crate) struct Pages<'m> {
    method: &'m str,
    /// `None` after the last page.
    cursor: Option<Json>,
    pages: usize,
    bytes: usize,
}

impl<'m> Pages<'m> {
    pub(crate) fn new(method: &'m str) -> Self {
        Self { method, cursor: Some(Json::ABSENT), pages: 0, bytes: 0 }
    }

    /// Many servers end a list with null or an empty string.
    pub(crate) fn is_last(cursor: &Json) -> bool {
        !cursor.is_given() || cursor.is("")
    }

    pub(crate) fn next_request(&mut self) -> Result<Option<Request>, Error> {
        let Some(cursor) = self.cursor.clone() else { return Ok(None) };
        self.pages += 1;
        if self.pages > MAX_PAGES || self.bytes > MAX_BYTES {
            return Err(Error::EndlessList(MAX_PAGES, MAX_BYTES));
        }
        Ok(Some(Request::new(self.method, Json::EMPTY.with("cursor", cursor))))
    }

    /// The array of items in the answer to the last request.
    pub(crate) fn items(&mut self, response: Response) -> Result<Json, Error> {
        let key = items_key(self.method);
        let [items, cursor] = response.result.map_err(Error::Refused)?.get_all([key, "nextCursor"]);
        // A server that ignores cursors gives the same one again, with the same page.
        let is_repeat = self.cursor.as_ref().is_some_and(|sent| sent.is_given() && *sent == cursor);
        self.cursor = Some(cursor).filter(|cursor| !Self::is_last(cursor) && !is_repeat);
        self.bytes += items.len();
        // Go writes an empty list as null. A server that has tools has some.
        let is_empty = items == Json::NULL && key != "tools";
        if items.is_array() || is_empty { Ok(items) } else { Err(Error::NoItems(key)) }
    }
}
