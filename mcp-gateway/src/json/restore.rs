//! Puts the order of keys and the digits of numbers back into a value that was parsed and edited.

use std::mem;

use serde_json::Value;

use super::text::Json;

impl Json {
    /// `edited`, spelt as in this text wherever the two agree. Nothing is taken from the text
    /// without being compared, so what an edit removed stays removed.
    pub(crate) fn edited_to(&self, edited: Value) -> Self {
        match edited {
            Value::Object(mut fields) if self.is_object() => {
                let kept = self.members().filter_map(|(key, before)| {
                    let after = fields.remove(&*key.as_str()?)?;
                    Some((key, before.edited_to(after)))
                });
                let kept: Vec<_> = kept.collect();
                let added = mem::take(&mut fields).into_iter();
                let added = added.map(|(key, value)| (key.as_str().into(), value.into()));
                Self::object(kept.into_iter().chain(added))
            }
            Value::Array(items) if self.is_array() => {
                let mut before = self.items();
                let restore = |after| before.next().unwrap_or_default().edited_to(after);
                Self::array(items.into_iter().map(restore))
            }
            Value::Object(_) | Value::Array(_) => edited.into(),
            _ if self.parse::<Value>().as_ref() == Some(&edited) => self.clone(),
            _ => edited.into(),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn order_and_digits_come_back_and_a_repeated_key_hides_nothing() {
        let text =
            Json::literal(r#"{"z":[1.10,25000000000000000001],"a":{"cost":1},"a":{},"cost":2}"#);
        let mut value: Value = text.parse().unwrap();
        value.as_object_mut().unwrap().remove("cost");
        value["b"] = json!(true);
        assert_eq!(
            text.edited_to(value).bytes(),
            r#"{"z":[1.10,25000000000000000001],"a":{},"b":true}"#
        );
    }
}
