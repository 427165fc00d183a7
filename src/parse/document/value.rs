//! One tree type for JSON and YAML. Lookups never fail: what is absent is `Null`,
//! because objects differ between releases and a missing field is ordinary.

use std::borrow::Cow;
use std::fmt;

use serde::de::{Deserialize, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};

use crate::time::{Span, Timestamp};

/// Bulky fields that nothing reads. They are skipped without being parsed.
pub(super) fn is_skipped(key: &str) -> bool {
    matches!(key, "managedFields" | "images" | "containers" | "initContainers" | "volumes")
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Value<'a> {
    Null,
    /// Numbers and booleans too, as written.
    Text(Cow<'a, str>),
    List(Vec<Value<'a>>),
    Map(Vec<(Cow<'a, str>, Value<'a>)>),
}

impl<'a> Value<'a> {
    pub(crate) fn get(&self, key: &str) -> &Self {
        self.field(key.as_bytes())
    }

    fn field(&self, key: &[u8]) -> &Self {
        self.fields().iter().find(|(name, _)| name.as_bytes() == key).map_or(&Value::Null, |(_, value)| value)
    }

    /// Follows `a.b.c`.
    pub(crate) fn at(&self, path: &str) -> &Self {
        // Splitting a `str` sets up a search, which costs more than these few bytes do.
        path.as_bytes().split(|&byte| byte == b'.').fold(self, Self::field)
    }

    /// The first of `paths` that holds text.
    pub(crate) fn any(&self, paths: &[&str]) -> &Self {
        paths.iter().map(|path| self.at(path)).find(|value| value.text().is_some()).unwrap_or(&Value::Null)
    }

    /// `None` for an empty string too.
    pub(crate) fn text(&self) -> Option<&str> {
        match self {
            Self::Text(text) if !text.is_empty() => Some(text),
            _ => None,
        }
    }

    pub(crate) fn str(&self) -> &str {
        self.text().unwrap_or_default()
    }

    /// The text, cleaned and on one line.
    pub(crate) fn owned(&self) -> Option<String> {
        self.text().map(crate::text::one_line)
    }

    pub(crate) fn is_true(&self) -> bool {
        self.str().eq_ignore_ascii_case("true")
    }

    pub(crate) fn is_null(&self) -> bool {
        matches!(self, Self::Null)
    }

    pub(crate) fn time(&self) -> Option<Timestamp> {
        let text = self.text()?;
        // An age from a table, which is counted back from the epoch until the table's own time is settled.
        let age = || Some(Timestamp::EPOCH - Span::parse(text.strip_suffix(" ago")?)?);
        Timestamp::parse(text).or_else(age)
    }

    pub(crate) fn items(&self) -> &[Self] {
        match self {
            Self::List(items) => items,
            _ => &[],
        }
    }

    pub(crate) fn fields(&self) -> &[(Cow<'a, str>, Self)] {
        match self {
            Self::Map(fields) => fields,
            _ => &[],
        }
    }

    /// The line of `source` that this text was read from, counted from 0.
    pub(crate) fn line_in(&self, source: &str) -> Option<u32> {
        let text = self.text()?;
        let borrowed = (text.as_ptr() as usize).checked_sub(source.as_ptr() as usize).filter(|&at| at < source.len());
        let offset = borrowed.or_else(|| source.find(text))?;
        Some(crate::text::count_newlines(&source.as_bytes()[..offset]))
    }
}

struct AnyValue;

fn written<'a, E>(scalar: impl ToString) -> Result<Value<'a>, E> {
    Ok(Value::Text(Cow::Owned(scalar.to_string())))
}

impl<'de> Visitor<'de> for AnyValue {
    type Value = Value<'de>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("any value")
    }

    fn visit_unit<E>(self) -> Result<Self::Value, E> {
        Ok(Value::Null)
    }

    fn visit_none<E>(self) -> Result<Self::Value, E> {
        Ok(Value::Null)
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Self::Value, E> {
        written(String::from_utf8_lossy(bytes))
    }

    fn visit_bool<E>(self, value: bool) -> Result<Self::Value, E> {
        written(value)
    }

    fn visit_i64<E>(self, value: i64) -> Result<Self::Value, E> {
        written(value)
    }

    fn visit_u64<E>(self, value: u64) -> Result<Self::Value, E> {
        written(value)
    }

    fn visit_f64<E>(self, value: f64) -> Result<Self::Value, E> {
        written(value)
    }

    fn visit_str<E>(self, text: &str) -> Result<Self::Value, E> {
        written(text)
    }

    fn visit_borrowed_str<E>(self, text: &'de str) -> Result<Self::Value, E> {
        Ok(Value::Text(Cow::Borrowed(text)))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut access: A) -> Result<Self::Value, A::Error> {
        let mut items = Vec::new();
        while let Some(item) = access.next_element()? {
            items.push(item);
        }
        Ok(Value::List(items))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> Result<Self::Value, A::Error> {
        let mut fields = Vec::new();
        while let Some(key) = access.next_key()? {
            match key {
                Value::Text(key) if !is_skipped(&key) => fields.push((key, access.next_value()?)),
                _ => drop(access.next_value::<IgnoredAny>()?),
            }
        }
        Ok(Value::Map(fields))
    }
}

impl<'de> Deserialize<'de> for Value<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(AnyValue)
    }
}
