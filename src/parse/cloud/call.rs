//! A call to a cloud in terms that all providers share, and the entry that it becomes.

use std::hash::BuildHasher;

use base64::Engine;
use rustc_hash::FxBuildHasher;

use super::{aws, azure, gcp};
use crate::model::{FactKind, Statement};
use crate::parse::Composed;
use crate::parse::document::{self, Syntax, Value};
use crate::text::{list_some, one_line};
use crate::time::Timestamp;
use crate::time::grammar::regional;
use crate::vocab::{Level, Source};

pub(crate) struct Record {
    pub(crate) entry: Composed,
    /// The same for two deliveries of one record.
    pub(crate) fingerprint: u64,
}

/// What a call does to its targets, as far as a machine's life goes.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Effect {
    Launch,
    /// Reported running, or started.
    Alive,
    Stop,
    /// A deletion that has begun, and will get a second record.
    BeginDelete,
    Terminate,
    UseKey,
    #[default]
    Other,
}

#[derive(Clone, Default)]
pub(super) struct Resource {
    pub(super) instance: Option<String>,
    pub(super) name: Option<String>,
    pub(super) address: Option<String>,
    /// It was already on its way out, so this call did not end it.
    pub(super) was_dying: bool,
}

#[derive(Default)]
pub(super) struct Call {
    pub(super) component: &'static str,
    /// The provider's id for the record; without one, the summary and time stand in.
    pub(super) id: Option<String>,
    pub(super) action: String,
    pub(super) effect: Effect,
    pub(super) targets: Vec<Resource>,
    pub(super) caller: Option<String>,
    pub(super) by_machine_api: bool,
    /// The cloud itself takes a spot instance back.
    pub(super) is_eviction: bool,
    pub(super) error: Option<String>,
    pub(super) request: Option<String>,
}

impl Call {
    fn summary(&self) -> String {
        let describe = |target: &Resource| {
            let words: Vec<&str> =
                [&target.instance, &target.name, &target.address].into_iter().flatten().map(String::as_str).collect();
            words.join(" ")
        };
        let targets: Vec<String> = self.targets.iter().map(describe).collect();
        let caller = self.caller.as_ref().map(|caller| format!(" by {caller}")).unwrap_or_default();
        let error = self.error.as_ref().map(|error| format!(" failed: {error}")).unwrap_or_default();
        one_line(&format!("{} {}{caller}{error}", self.action, list_some(&targets, 8)))
    }

    fn kind(&self, target: &Resource) -> Option<FactKind> {
        Some(match (self.effect, self.error.is_some()) {
            (Effect::Launch, false) => FactKind::CloudLaunched,
            (Effect::Launch, true) => FactKind::CloudLaunchError,
            (Effect::Alive, false) => FactKind::CloudAlive,
            (Effect::Stop, false) => FactKind::CloudStopped,
            (Effect::BeginDelete, false) => FactKind::CloudDeleting,
            (Effect::Terminate, false) if !target.was_dying => FactKind::CloudTerminated,
            (Effect::Terminate | Effect::BeginDelete, true) => FactKind::CloudDeleteError,
            _ => return None,
        })
    }

    pub(super) fn into_record(mut self, time: Timestamp) -> Record {
        let summary = self.summary();
        let mut entry = Composed::new(time, Source::Cloud, self.component, &summary);
        if self.error.is_some() {
            entry.level = Level::Error;
        }
        if self.targets.is_empty() && self.effect == Effect::Launch {
            // A refused launch can still be joined by its request id.
            self.targets.push(Resource::default());
        }
        for target in &self.targets {
            let Some(kind) = self.kind(target) else { continue };
            let about = |kind| Statement::new(kind).machine(target.name.as_deref());
            let statement = about(kind).instance(target.instance.as_deref()).address(target.address.as_deref());
            entry.says(
                statement.request(self.request.as_deref()).detail(self.error.as_deref().or(self.caller.as_deref())),
            );
            if self.is_eviction {
                entry.says(about(FactKind::Interrupted).instance(target.instance.as_deref()));
            }
            if self.by_machine_api && self.effect == Effect::Launch {
                entry.says(about(FactKind::CloudMachine));
            }
        }
        if self.effect == Effect::UseKey && self.error.is_some() {
            entry.says(Statement::new(FactKind::CloudKeyDenied).detail(&*summary));
        }
        // An address names a machine only where nothing better does: it may be another VPC's.
        let names = self.targets.iter().flat_map(|target| {
            let address = target.address.as_ref().filter(|_| target.instance.is_none());
            [target.instance.as_ref(), target.name.as_ref(), address]
        });
        let subjects: Vec<&str> = names.chain([self.request.as_ref()]).flatten().map(String::as_str).collect();
        entry.subjects = Some(subjects.join(" ").into());
        let fingerprint = match &self.id {
            Some(id) => FxBuildHasher.hash_one(id),
            None => FxBuildHasher.hash_one((&summary, &self.request, time)),
        };
        Record { entry, fingerprint }
    }
}

/// `Code: message`, from whichever parts are there.
pub(super) fn error_text(code: Option<&str>, message: Option<&str>) -> Option<String> {
    match (code, message) {
        (Some(code), Some(message)) => Some(format!("{code}: {message}")),
        _ => code.or(message).map(str::to_owned),
    }
}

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
