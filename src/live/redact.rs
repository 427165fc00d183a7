//! What of an object is never recorded.

use serde_json::{Value, json};

use crate::parse::objects::masking;
use crate::parse::objects::watched::is_withheld;
use crate::text::Secrets;

pub(super) fn redact(object: &mut Value) {
    if object["kind"] == "Pod" {
        object["spec"] = json!({"nodeName": object["spec"]["nodeName"]});
    }
    drop_fields(object);
    // Most objects have no secret, and one look at the whole shows that.
    let text = object.to_string();
    if Secrets::Masked.mask(&*text) != text {
        masking::mask(object);
    }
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
