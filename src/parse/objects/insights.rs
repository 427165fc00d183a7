//! Giving an Insights archive's objects the shape that others have.

use std::borrow::Cow;

use crate::model::Kind;
use crate::parse::document::Value;

pub(crate) fn restore(object: Value<'_>, kind: Kind) -> Value<'_> {
    let mut fields = match kind {
        Kind::Csr if object.get("metadata").is_null() => csr(&object),
        _ => object.fields().to_vec(),
    };
    if kind == Kind::Event && object.get("metadata").is_null() {
        fields.push(field("metadata", Value::Map(vec![field("namespace", object.get("namespace").clone())])));
    }
    if object.get("kind").is_null() {
        fields.push(field("kind", Value::Text(Cow::Borrowed(kind.as_str()))));
    }
    Value::Map(fields)
}

fn field<'a>(key: &'static str, value: Value<'a>) -> (Cow<'a, str>, Value<'a>) {
    (Cow::Borrowed(key), value)
}

/// It has Go's field names, and its request is masked.
fn csr<'a>(object: &Value<'a>) -> Vec<(Cow<'a, str>, Value<'a>)> {
    let copy = |key, path| field(key, object.at(path).clone());
    vec![
        copy("metadata", "ObjectMeta"),
        field("spec", Value::Map(vec![copy("username", "Spec.Username"), copy("usages", "Spec.Usages")])),
        field("status", Value::Map(vec![copy("conditions", "Status.Conditions")])),
    ]
}
