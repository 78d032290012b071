//! A request read from JSON text into two flat buffers, which can be used again.

use std::cell::Cell;
use std::{fmt, iter};

use policy_lang::Root;
use policy_lang::tree::Number;

use super::error::Fault;
use super::{Call, MAX_REQUEST_BYTES, RequestError, Shape, Value, reader};

/// A request read from JSON text, for when it is asked about more than once.
///
/// To only decide it, [`Policy::decide_json`](crate::Policy::decide_json) is quicker.
#[derive(Clone)]
pub struct JsonRequest {
    /// Every value in document order, the request itself first.
    pub(super) nodes: Vec<Node>,
    /// The JSON text, and after it each string that had an escape, unescaped.
    pub(super) text: String,
    pub(super) source_len: usize,
    action: Excerpt,
    /// Each attribute's node, or 0.
    roots: [u32; Root::ALL.len()],
}

#[derive(Clone, Copy)]
pub(super) struct Node {
    pub(super) key: Excerpt,
    pub(super) content: Content,
}

/// Numbers are bytes, which need no alignment, so that a node takes 20 bytes and not 32.
#[derive(Clone, Copy)]
pub(super) enum Content {
    Null,
    Bool(bool),
    Signed([u8; 8]),
    Unsigned([u8; 8]),
    Double([u8; 8]),
    /// A number as it is written.
    Digits(Excerpt),
    String(Excerpt),
    /// `end` is the first node that is not inside this one.
    List {
        end: u32,
    },
    Object {
        end: u32,
    },
}

impl Node {
    /// The first node after this one, which is at `at`, and all that it holds.
    #[inline]
    fn end(&self, at: u32) -> u32 {
        match self.content {
            Content::List { end } | Content::Object { end } => end,
            _ => at + 1,
        }
    }
}

/// A part of [`JsonRequest::text`].
#[derive(Clone, Copy, Default)]
pub(super) struct Excerpt {
    pub(super) start: u32,
    pub(super) end: u32,
}

/// A thread keeps its buffers only after a request this small.
const LARGEST_KEPT: usize = 64 << 10;

thread_local! {
    static SPARE: Cell<Option<Box<JsonRequest>>> = const { Cell::new(None) };
}

impl JsonRequest {
    /// Reads an object that has `action` and any of the language's attributes.
    ///
    /// # Errors
    /// If the text is not such an object, repeats a key at any depth, or is past a bound.
    pub fn parse(text: &str) -> Result<Self, RequestError> {
        let mut request = Self::empty();
        request.read(text)?;
        Ok(request)
    }

    /// The same request as a JSON value.
    pub fn to_value(&self) -> serde_json::Value {
        self.json_at(0)
    }

    /// Reads `text` into this thread's spare buffers.
    pub(crate) fn with_parsed<T>(
        text: &str,
        then: impl FnOnce(&Self) -> T,
    ) -> Result<T, RequestError> {
        let spare = SPARE.try_with(Cell::take).ok().flatten();
        let mut request = spare.unwrap_or_else(|| Box::new(Self::empty()));
        let result = request.read(text).map(|()| then(&request));
        if text.len() <= LARGEST_KEPT {
            // This fails only while the thread is ending.
            let _ = SPARE.try_with(|spare| spare.set(Some(request)));
        }
        result
    }

    pub(super) fn empty() -> Self {
        let (nodes, text) = Default::default();
        Self { nodes, text, source_len: 0, action: Excerpt::default(), roots: [0; _] }
    }

    fn read(&mut self, text: &str) -> Result<(), RequestError> {
        if text.len() > MAX_REQUEST_BYTES {
            return Err(RequestError(Fault::TooLarge));
        }
        self.nodes.clear();
        self.text.clear();
        reader::read(text.strip_prefix('\u{feff}').unwrap_or(text), self, 1)?;
        self.find_attributes().map_err(RequestError)
    }

    fn find_attributes(&mut self) -> Result<(), Fault> {
        let Some(Node { content: Content::Object { .. }, .. }) = self.nodes.first() else {
            return Err(Fault::NotAnObject);
        };
        let mut roots = [0; _];
        let mut action = None;
        for (at, node) in self.children(0) {
            match (self.excerpt(node.key), node.content) {
                ("action", Content::String(text)) => action = Some(text),
                ("action", _) => return Err(Fault::NoAction),
                (key, _) => {
                    let slot = Root::from_name(key).and_then(|root| roots.get_mut(root as usize));
                    *slot.ok_or_else(|| Fault::UnknownKey(key.to_owned()))? = at;
                }
            }
        }
        self.action = action.ok_or(Fault::NoAction)?;
        self.roots = roots;
        Ok(())
    }

    #[inline]
    pub(super) fn excerpt(&self, part: Excerpt) -> &str {
        self.text.get(part.start as usize..part.end as usize).unwrap_or_default()
    }

    #[inline]
    pub(super) fn bytes(&self, part: Excerpt) -> &[u8] {
        self.text.as_bytes().get(part.start as usize..part.end as usize).unwrap_or_default()
    }

    #[inline]
    pub(super) fn children(&self, parent: u32) -> impl Iterator<Item = (u32, &Node)> + Clone {
        let end = self.nodes.get(parent as usize).map_or(0, |node| node.end(parent));
        let mut next = parent + 1;
        iter::from_fn(move || {
            let at = next;
            let node = self.nodes.get(at as usize).filter(|_| at < end)?;
            next = node.end(at);
            Some((at, node))
        })
    }

    pub(super) fn field(&self, object: u32, key: &str) -> Value<'_> {
        self.children(object)
            .find(|(_, node)| self.bytes(node.key) == key.as_bytes())
            .map_or(Value::NULL, |(at, _)| self.value_at(at))
    }

    pub(super) fn items(&self, list: u32) -> impl Iterator<Item = Value<'_>> {
        self.children(list).map(|(at, _)| self.value_at(at))
    }

    pub(super) fn content_at(&self, at: u32) -> Content {
        self.nodes.get(at as usize).map_or(Content::Null, |node| node.content)
    }

    #[doc(hidden)]
    pub fn value_at(&self, at: u32) -> Value<'_> {
        Value(match self.content_at(at) {
            Content::Null => Shape::Null,
            Content::Bool(value) => Shape::Bool(value),
            Content::Signed(bytes) => Shape::Number(i64::from_ne_bytes(bytes).into()),
            Content::Unsigned(bytes) => Shape::Number(u64::from_ne_bytes(bytes).into()),
            Content::Double(bytes) => return f64::from_ne_bytes(bytes).into(),
            Content::Digits(digits) => {
                self.parse_number(digits).map_or(Shape::NotFinite, Shape::Number)
            }
            Content::String(text) => Shape::String(self.excerpt(text)),
            Content::List { .. } => Shape::ParsedList(self, at),
            Content::Object { .. } => Shape::ParsedObject(self, at),
        })
    }

    #[doc(hidden)]
    pub fn json_at(&self, at: u32) -> serde_json::Value {
        match self.value_at(at).0 {
            Shape::Bool(value) => value.into(),
            Shape::Number(number) => number.to_json(),
            Shape::String(text) => text.into(),
            Shape::ParsedList(..) => {
                self.children(at).map(|(item, _)| self.json_at(item)).collect()
            }
            Shape::ParsedObject(..) => self
                .children(at)
                .map(|(field, node)| (self.excerpt(node.key), self.json_at(field)))
                .collect(),
            _ => serde_json::Value::Null,
        }
    }

    #[cold]
    fn parse_number(&self, digits: Excerpt) -> Option<Number> {
        Number::from_json(&self.excerpt(digits).parse().ok()?)
    }
}

impl Call for JsonRequest {
    fn action(&self) -> &str {
        self.excerpt(self.action)
    }

    fn attribute(&self, root: Root) -> Value<'_> {
        match self.roots.get(root as usize) {
            None | Some(0) => Value::NULL,
            Some(&at) => self.value_at(at),
        }
    }
}

/// Shows the action alone: values may be secret.
impl fmt::Debug for JsonRequest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("JsonRequest").field("action", &self.action()).finish_non_exhaustive()
    }
}
