//! Says whether every parser would read a text in the same way, and makes it so where it can.

use std::{borrow::Cow, fmt};

use serde::{
    Deserialize,
    de::{self, DeserializeSeed, IgnoredAny, MapAccess, SeqAccess, Visitor},
};

use super::{repair, text::Json};

const REPEATED: &str = "it repeats a key";

impl Json {
    /// With U+FFFD for what no string can hold.
    pub(crate) fn repaired(&self) -> Self {
        repair::text(self.bytes()).map_or_else(|| self.clone(), Self::new)
    }

    /// With no line end, which would split the message on stdio or in an event.
    pub(crate) fn on_one_line(&self) -> Self {
        repair::line(self.bytes()).map_or_else(|| self.clone(), Self::new)
    }

    /// With null for each `NaN` and `Infinity`.
    pub(crate) fn with_finite_numbers(&self) -> Self {
        repair::numbers(self.bytes()).map_or_else(|| self.clone(), Self::new)
    }

    /// By JSON's grammar alone, at any depth.
    pub(crate) fn is_valid(&self) -> bool {
        self.parse::<IgnoredAny>().is_some()
    }

    /// Counts its objects, and builds none of them.
    ///
    /// # Errors
    /// With a clause that says why it cannot be read, or not in just one way.
    pub(crate) fn check(&self) -> Result<usize, &'static str> {
        let mut walk = Walk::default();
        let mut parser = serde_json::Deserializer::from_slice(self.bytes());
        match (&mut walk).deserialize(&mut parser).and_then(|()| parser.end()) {
            Ok(()) => Ok(walk.objects),
            Err(error) if error.is_data() => Err(REPEATED),
            Err(_) if self.is_valid() => Err("it nests too deeply, or a number in it is too large"),
            Err(_) => Err("it is not valid JSON"),
        }
    }
}

#[derive(Default)]
struct Walk<'t> {
    /// Those of every object that is open.
    keys: Vec<Key<'t>>,
    objects: usize,
}

#[derive(Deserialize, PartialEq, Eq, PartialOrd, Ord)]
struct Key<'t>(#[serde(borrow)] Cow<'t, str>);

impl<'t> DeserializeSeed<'t> for &mut Walk<'t> {
    type Value = ();

    fn deserialize<D: de::Deserializer<'t>>(self, parser: D) -> Result<(), D::Error> {
        parser.deserialize_any(self)
    }
}

macro_rules! accept {
    ($($visit:ident($($kind:ty)?)),+) => {$(
        fn $visit<E>(self $(, _: $kind)?) -> Result<(), E> {
            Ok(())
        }
    )+};
}

impl<'t> Visitor<'t> for &mut Walk<'t> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("JSON")
    }

    accept!(visit_unit(), visit_bool(bool), visit_str(&str));
    accept!(visit_i64(i64), visit_u64(u64), visit_f64(f64));

    fn visit_seq<A: SeqAccess<'t>>(self, mut items: A) -> Result<(), A::Error> {
        while items.next_element_seed(&mut *self)?.is_some() {}
        Ok(())
    }

    fn visit_map<A: MapAccess<'t>>(self, mut members: A) -> Result<(), A::Error> {
        let first = self.keys.len();
        while let Some(key) = members.next_key()? {
            self.keys.push(key);
            members.next_value_seed(&mut *self)?;
        }
        let own = self.keys.get_mut(first..).unwrap_or_default();
        own.sort_unstable();
        if !own.is_sorted_by(|a, b| a < b) {
            return Err(de::Error::custom(REPEATED));
        }
        self.keys.truncate(first);
        self.objects += 1;
        Ok(())
    }
}
