//! Making an entry of each time inside an object.

use crate::parse::Composed;
use crate::parse::document::Value;
use crate::text::{Secrets, clip};
use crate::vocab::Source;

/// Collects the entries of one object.
pub(super) struct Composer<'a> {
    pub(super) text: &'a str,
    pub(super) source: Source,
    pub(super) component: &'a str,
    pub(super) entries: Vec<Composed>,
    pub(super) flaws: Vec<String>,
}

impl Composer<'_> {
    /// Adds an entry at the time in `field`, if there is one.
    pub(super) fn at(&mut self, field: &Value<'_>, message: &str) -> Option<&mut Composed> {
        let Some(time) = field.time() else {
            // Go writes an unset time as year 1.
            let stated = field.text().filter(|text| !text.starts_with("0001-"));
            self.flaws.extend(stated.map(|text| format!("'{}' is not a time", clip(&Secrets::Masked.mask(text), 40))));
            return None;
        };
        let mut entry = Composed::new(time, self.source, self.component, message);
        entry.line = Some(field.line_in(self.text).unwrap_or(0));
        self.entries.push(entry);
        self.entries.last_mut()
    }

    /// Adds `subject: Type=Status (Reason): message`.
    pub(super) fn condition(&mut self, subject: &str, condition: &Value<'_>) -> Option<&mut Composed> {
        let mut message = format!("{subject}: {}={}", condition.get("type").str(), condition.get("status").str());
        message.extend(condition.get("reason").text().map(|reason| format!(" ({reason})")));
        message.extend(condition.get("message").text().map(|text| format!(": {text}")));
        self.at(condition.any(&["lastTransitionTime", "lastProbeTime"]), &message)
    }
}
