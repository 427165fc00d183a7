//! Masking the secrets in a whole object, field by field, so that it stays a valid object.

use serde_json::{Value, json};

use crate::text::{MASK, Secrets};

/// These may hold any file or script, in any encoding, so a secret in one need not look like a secret.
const OPAQUE: [&str; 14] = [
    "userData",
    "user-data",
    "customData",
    "startup-script",
    "sysprep-specialize-script-ps1",
    "files",
    "token",
    "additionalSecrets",
    "bootstrapTokens",
    "bootCommands",
    "preKubeadmCommands",
    "postKubeadmCommands",
    "ignitionConfigOverride",
    "ignitionConfigOverrides",
];
/// Within such a field, these only say what it is, or where.
const LABELS: [&str; 4] = ["name", "namespace", "path", "compression"];

pub(crate) const NEVER_OPENED: &str = "Secrets and ConfigMaps are never opened";

pub(super) fn is_opaque(key: &str) -> bool {
    OPAQUE.contains(&key)
}

pub(crate) fn is_never_opened(kind: &str) -> bool {
    matches!(kind, "Secret" | "ConfigMap")
}

/// Returns the texts that it changed, as they were.
pub(crate) fn mask(object: &mut Value) -> Vec<String> {
    let mut hidden = Vec::new();
    mask_field(object, "", false, &mut hidden);
    hidden
}

/// A secret is known by its own form, or by the key under which it stands.
fn mask_field(value: &mut Value, key: &str, is_in_opaque: bool, hidden: &mut Vec<String>) {
    let is_in_opaque = is_in_opaque || is_opaque(key);
    let text = match value {
        Value::Object(fields) => {
            let text_of = |key| fields.get(key).and_then(Value::as_str).map(str::to_owned);
            let name = text_of("name").or(text_of("key"));
            // A Template or a SyncSet holds whole objects.
            let is_closed = text_of("kind").is_some_and(|kind| is_never_opened(&kind));
            // Elsewhere this field names a Secret.
            let has_own_secret =
                fields.contains_key("grantMethod") || text_of("kind").as_deref() == Some("OAuthClient");
            // A schema only describes the fields that it names.
            let is_schema = key == "properties" && fields.values().all(|field| field.get("type").is_some());
            for (key, value) in fields {
                let key = if is_schema { "" } else { key };
                let is_its_data = is_closed && key.to_ascii_lowercase().ends_with("data") && key != "metadata";
                let key = name.as_deref().filter(|_| key == "value").unwrap_or(key);
                mask_field(value, key, is_in_opaque || is_its_data || (has_own_secret && key == "secret"), hidden);
            }
            return;
        }
        Value::Array(items) => {
            // The items of `passwords` are each a password.
            let (mut flag, key) = (None, key.strip_suffix('s').unwrap_or(key));
            for item in items {
                mask_field(item, flag.as_deref().unwrap_or(key), is_in_opaque, hidden);
                flag = item.as_str().filter(|word| word.starts_with("--") && !word.contains('=')).map(str::to_owned);
            }
            return;
        }
        Value::String(text) if !text.is_empty() => text.clone(),
        Value::Number(number) if key.to_ascii_lowercase().ends_with("password") => number.to_string(),
        _ => return,
    };
    let has_secret = |text: &str| Secrets::Masked.mask(text) != text;
    *value = match text {
        _ if is_in_opaque && !LABELS.contains(&key) => MASK.into(),
        _ if has_secret(&text) => Secrets::Masked.mask(&*text).into(),
        _ if has_secret(&json!({key: text}).to_string()) => MASK.into(),
        _ => return,
    };
    hidden.push(text);
}
