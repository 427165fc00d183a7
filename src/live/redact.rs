//! What of an object is never recorded.

use serde_json::{Value, json};

use crate::parse::objects::watched::is_withheld;
use crate::text::{MASK, Secrets};

pub(super) fn redact(object: &mut Value) {
    if object["kind"] == "Pod" {
        object["spec"] = json!({"nodeName": object["spec"]["nodeName"]});
    }
    drop_fields(object);
    if has_secret(&object.to_string()) {
        mask(object, "");
    }
}

fn has_secret(text: &str) -> bool {
    Secrets::Masked.mask(text) != text
}

fn drop_fields(value: &mut Value) {
    match value {
        Value::Object(fields) => {
            fields.retain(|key, _| !is_withheld(key));
            fields.values_mut().for_each(drop_fields);
        }
        Value::Array(items) => {
            items.retain(|item| !["name", "key"].iter().any(|key| item[key].as_str().is_some_and(is_withheld)));
            items.iter_mut().for_each(drop_fields);
        }
        _ => {}
    }
}

/// A secret is known by its own form, or by the key under which it stands.
fn mask(value: &mut Value, key: &str) {
    match value {
        Value::Object(fields) => {
            let name = fields.get("name").or(fields.get("key")).and_then(Value::as_str).map(str::to_owned);
            for (key, value) in fields {
                mask(value, name.as_deref().filter(|_| key == "value").unwrap_or(key));
            }
        }
        Value::Array(items) => items.iter_mut().for_each(|item| mask(item, key)),
        Value::String(text) if has_secret(text) => *text = Secrets::Masked.mask(&**text).into_owned(),
        Value::String(text) if has_secret(&json!({key: text}).to_string()) => MASK.clone_into(text),
        _ => {}
    }
}
