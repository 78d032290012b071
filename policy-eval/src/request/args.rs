//! A call's arguments alone, read flat, with each number as it is written.
//!
//! This is for `policy-guard`. A value is named by its position, and the outermost is at 0.

use std::{iter, ops::Range};

use super::error::Fault;
use super::json::{Content, Excerpt};
use super::{JsonRequest, MAX_REQUEST_BYTES, RequestError, reader};

#[doc(hidden)]
impl JsonRequest {
    /// Reads any JSON value, within the bounds that hold for a request's `args`.
    pub fn parse_args(text: &str) -> Result<Self, RequestError> {
        if text.len() > MAX_REQUEST_BYTES {
            return Err(RequestError(Fault::TooLarge));
        }
        let mut args = Self::empty();
        reader::read(text, &mut args, 2)?;
        let numbers = args.nodes.iter_mut().filter(|node| {
            matches!(node.content, Content::Signed(_) | Content::Unsigned(_) | Content::Double(_))
        });
        for (node, Range { start, end }) in numbers.zip(Self::number_spans(text)) {
            node.content = Content::Digits(Excerpt { start: start as u32, end: end as u32 });
        }
        Ok(args)
    }

    /// Where the numbers are in `json`, which must be valid.
    pub fn number_spans(json: &str) -> impl Iterator<Item = Range<usize>> {
        let mut bytes = json.bytes().enumerate().peekable();
        iter::from_fn(move || {
            let mut in_string = false;
            let start = loop {
                match bytes.next()? {
                    (_, b'"') => in_string = !in_string,
                    (_, b'\\') => drop(bytes.next()),
                    (at, b'-' | b'0'..=b'9') if !in_string => break at,
                    _ => {}
                }
            };
            let goes_on =
                |(_, byte): &(usize, u8)| byte.is_ascii_digit() || b"+-.eE".contains(byte);
            Some(start..start + 1 + iter::from_fn(|| bytes.next_if(goes_on)).count())
        })
    }

    /// The text that was read.
    pub fn source(&self) -> &str {
        self.text.get(..self.source_len).unwrap_or_default()
    }

    /// The key and position of every value, in the order of the text.
    pub fn all_members(&self) -> impl ExactSizeIterator<Item = (&str, u32)> {
        self.nodes.iter().enumerate().map(|(at, node)| (self.excerpt(node.key), at as u32))
    }

    /// The key and position of each value directly inside one. An item's key is empty.
    pub fn members(&self, at: u32) -> impl Iterator<Item = (&str, u32)> {
        self.children(at).map(|(at, node)| (self.excerpt(node.key), at))
    }

    /// An object's members, in the order of their keys.
    pub fn sorted_members(&self, at: u32) -> Vec<(&str, u32)> {
        let mut members: Vec<_> = self.members(at).collect();
        members.sort_unstable();
        members
    }

    /// Whether the value is an object.
    pub fn is_object_at(&self, at: u32) -> bool {
        matches!(self.content_at(at), Content::Object { .. })
    }

    /// Whether the value is a list.
    pub fn is_list_at(&self, at: u32) -> bool {
        matches!(self.content_at(at), Content::List { .. })
    }

    /// The value as it is written, if it is a number.
    pub fn digits_at(&self, at: u32) -> Option<&str> {
        let Content::Digits(digits) = self.content_at(at) else { return None };
        Some(self.excerpt(digits))
    }
}
