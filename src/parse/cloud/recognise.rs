//! Telling which cloud wrote a record, and handing it to that provider's file.

use base64::Engine;

use super::call::Record;
use super::{aws, azure, gcp};
use crate::parse::document::{self, Syntax, Value};
use crate::time::grammar::regional;

/// `None` if the value is no cloud's record.
pub(crate) fn parse(value: &Value<'_>) -> Option<Result<Record, String>> {
    let inner = |text: &str| match document::parse(text, Syntax::Json) {
        Ok(inner) => parse(&inner),
        Err(cause) => Some(Err(format!("the record inside is {cause}"))),
    };
    if let Some(text) = value.get("CloudTrailEvent").text() {
        return inner(text);
    }
    if let Some(data) = value.at("message.data").text() {
        return inner(&String::from_utf8(base64::engine::general_purpose::STANDARD.decode(data).ok()?).ok()?);
    }
    let has = |key| !value.get(key).is_null();
    let (time, call) = if has("eventName") {
        (value.get("eventTime"), aws::api_call(value))
    } else if !value.at("detail.eventName").is_null() {
        return parse(value.get("detail"));
    } else if !value.at("detail.instance-id").is_null() {
        (value.get("time"), aws::state_change(value))
    } else if has("operationName") {
        (value.any(&["eventTimestamp", "time"]), azure::call(value))
    } else if has("protoPayload") {
        (value.get("timestamp"), gcp::call(value))
    } else {
        return None;
    };
    // Azure's exports can use the month-first form.
    let mut read = time.time();
    if read.is_none() && has("operationName") {
        read = regional(time.str()).and_then(|readings| readings.month_first);
    }
    Some(match read {
        Some(time) => Ok(call.into_record(time)),
        None => Err(format!("the {} record has no readable time", call.action)),
    })
}
