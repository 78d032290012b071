//! A borrowed view of one value in a request.

use std::fmt;
use std::ops::ControlFlow;

use policy_lang::tree::Number;

use super::JsonRequest;
use crate::shell::bash::Command;
use crate::shell::{Effects, Split};

/// A string, number, boolean, list, object or null, borrowed from wherever the host keeps it.
#[derive(Clone, Copy)]
pub struct Value<'a>(pub(crate) Shape<'a>);

#[derive(Clone, Copy)]
// A whole word for the tag, so that copying one moves words and not odd bytes.
#[repr(u64)]
pub(crate) enum Shape<'a> {
    Null,
    Bool(bool),
    Number(Number),
    String(&'a str),
    /// NaN or an infinity, which no test can be sure of.
    NotFinite,
    JsonList(&'a [serde_json::Value]),
    JsonObject(&'a serde_json::Map<String, serde_json::Value>),
    ParsedList(&'a JsonRequest, u32),
    ParsedObject(&'a JsonRequest, u32),
    HostList(&'a dyn Items),
    HostObject(&'a dyn Fields),
    /// What a host says in place of a `command`.
    Effects(&'a Effects),
    Split(&'a Split),
    /// A step's command.
    Command(&'a Command),
    /// A step's argument that is no plain text; see [`gaps`](crate::matching::gaps).
    Gaps(&'a str),
}

/// Your own type, read as an object. See [`Call`](crate::Call) for an example.
pub trait Fields: Sync {
    /// The value under `key`, or [`Value::NULL`].
    fn field(&self, key: &str) -> Value<'_>;

    /// Every key that has a value. Only `args.*` needs them, and without them it is unsure.
    fn field_names(&self) -> Option<Vec<&str>> {
        None
    }
}

/// Your own type, read as a list.
pub trait Items: Sync {
    /// The number of items.
    fn count(&self) -> usize;

    /// The item at `index`, which is below [`count`](Self::count).
    fn item(&self, index: usize) -> Value<'_>;
}

/// A type that can be read as a [`Value`].
pub trait AsValue {
    /// Borrows it.
    fn as_value(&self) -> Value<'_>;
}

impl<'a> Value<'a> {
    /// A value that is missing.
    pub const NULL: Self = Self(Shape::Null);

    /// An object whose fields are read on demand.
    #[inline]
    pub fn object(fields: &'a impl Fields) -> Self {
        Self(Shape::HostObject(fields))
    }

    /// A list whose items are read on demand.
    #[inline]
    pub fn list(items: &'a impl Items) -> Self {
        Self(Shape::HostList(items))
    }

    #[doc(hidden)]
    pub fn as_str(self) -> Option<&'a str> {
        if let Shape::String(text) = self.0 { Some(text) } else { None }
    }

    #[doc(hidden)]
    pub fn as_bool(self) -> Option<bool> {
        if let Shape::Bool(value) = self.0 { Some(value) } else { None }
    }

    #[doc(hidden)]
    pub fn get(self, key: &str) -> Self {
        self.field(key).unwrap_or(Self::NULL)
    }

    #[inline]
    fn number(number: Option<Number>) -> Self {
        Self(number.map_or(Shape::NotFinite, Shape::Number))
    }

    #[inline]
    pub(crate) fn is_list(self) -> bool {
        matches!(self.0, Shape::JsonList(_) | Shape::ParsedList(..) | Shape::HostList(_))
    }

    /// `None` if this is not an object.
    #[inline(always)]
    pub(crate) fn field(self, key: &str) -> Option<Self> {
        match self.0 {
            Shape::JsonObject(map) => Some(map.get(key).map_or(Self::NULL, AsValue::as_value)),
            Shape::ParsedObject(request, at) => Some(request.field(at, key)),
            Shape::HostObject(fields) => Some(fields.field(key)),
            _ => None,
        }
    }

    /// Visits a list's items; anything else is its own one item.
    #[inline]
    pub(crate) fn each_item(
        self,
        mut visit: impl FnMut(Self) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        match self.0 {
            Shape::JsonList(items) => items.iter().map(AsValue::as_value).try_for_each(visit),
            Shape::ParsedList(request, at) => request.items(at).try_for_each(visit),
            Shape::HostList(items) => (0..items.count()).try_for_each(|at| visit(items.item(at))),
            _ => visit(self),
        }
    }
}

/// Shows the type alone: values may be secret.
impl fmt::Debug for Value<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self.0 {
            Shape::Null => "null",
            Shape::Bool(_) => "boolean",
            Shape::Number(_) | Shape::NotFinite => "number",
            Shape::String(_) | Shape::Command(_) | Shape::Gaps(_) => "string",
            _ if self.is_list() => "list",
            _ => "object",
        })
    }
}

impl<'a, T: AsValue + ?Sized> From<&'a T> for Value<'a> {
    #[inline]
    fn from(value: &'a T) -> Self {
        value.as_value()
    }
}

impl<'a, T: Into<Value<'a>>> From<Option<T>> for Value<'a> {
    #[inline]
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::NULL, Into::into)
    }
}

macro_rules! scalars {
    ($($($type:ty),+ => |$value:ident| $convert:expr;)+) => {$($(
        impl From<$type> for Value<'_> {
            #[inline]
            fn from($value: $type) -> Self {
                $convert
            }
        }

        impl AsValue for $type {
            #[inline]
            fn as_value(&self) -> Value<'_> {
                Value::from(*self)
            }
        }
    )+)+};
}

scalars! {
    bool => |value| Self(Shape::Bool(value));
    i8, i16, i32, u8, u16, u32 => |value| Self(Shape::Number(i64::from(value).into()));
    i64, u64 => |value| Self(Shape::Number(value.into()));
    usize => |value| Self::number(u64::try_from(value).ok().map(Number::from));
    f64 => |value| Self::number(Number::from_f64(value));
}

impl AsValue for str {
    #[inline]
    fn as_value(&self) -> Value<'_> {
        Value(Shape::String(self))
    }
}

impl AsValue for String {
    #[inline]
    fn as_value(&self) -> Value<'_> {
        self.as_str().as_value()
    }
}

impl<T: AsValue + ?Sized> AsValue for &T {
    #[inline]
    fn as_value(&self) -> Value<'_> {
        T::as_value(self)
    }
}

impl<T: AsValue> AsValue for Option<T> {
    #[inline]
    fn as_value(&self) -> Value<'_> {
        self.as_ref().into()
    }
}

impl AsValue for serde_json::Value {
    #[inline]
    fn as_value(&self) -> Value<'_> {
        match self {
            Self::Null => Value::NULL,
            Self::Bool(value) => Value::from(*value),
            Self::Number(number) => Value::number(Number::from_json(number)),
            Self::String(text) => text.as_value(),
            Self::Array(items) => Value(Shape::JsonList(items)),
            Self::Object(map) => map.as_value(),
        }
    }
}

impl AsValue for serde_json::Map<String, serde_json::Value> {
    #[inline]
    fn as_value(&self) -> Value<'_> {
        Value(Shape::JsonObject(self))
    }
}

macro_rules! lists {
    ($([$($generics:tt)*] $type:ty;)+) => {$(
        impl<T: AsValue + Sync, $($generics)*> Items for $type {
            fn count(&self) -> usize {
                self.len()
            }

            fn item(&self, index: usize) -> Value<'_> {
                self.get(index).into()
            }
        }

        impl<T: AsValue + Sync, $($generics)*> AsValue for $type {
            #[inline]
            fn as_value(&self) -> Value<'_> {
                Value::list(self)
            }
        }
    )+};
}

lists! {
    [] Vec<T>;
    [] &[T];
    [const N: usize] [T; N];
}
