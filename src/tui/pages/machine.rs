//! `I`: a machine's identities, and its objects as they were gathered.

use super::Sheet;
use crate::model::MachineId;
use crate::text::clean_bytes;
use crate::tui::state::App;
use crate::tui::theme;

/// Long lists that bury the fields worth reading.
const BULKY: [&str; 2] = ["managedFields:", "images:"];

pub(super) fn write(sheet: &mut Sheet, app: &App, id: MachineId) -> String {
    let (s, history) = (app.subject(id), &app.cluster.history);
    let identity = s.identity;
    let single = [
        ("name", Some(&identity.name)),
        ("role", identity.role.as_ref()),
        ("set", identity.set.as_ref()),
        ("node", identity.node.as_ref()),
    ];
    single
        .into_iter()
        .filter_map(|(label, value)| Some((label, value?)))
        .for_each(|(label, value)| sheet.field(label, value));
    sheet.field("state", s.state().as_str());
    for (label, values) in
        [("instance", &identity.instances), ("addresses", &identity.addresses), ("DNS", &identity.host_names)]
    {
        if !values.is_empty() {
            sheet.field(label, &values.join(", "));
        }
    }
    for csr in &s.story.csrs {
        let outcome =
            csr.approved.map_or("not approved".to_owned(), |approved| format!("approved {}", approved.time().clock()));
        let doubt = if csr.guessed { " (inferred to be this machine's)" } else { "" };
        sheet.field(
            "CSR",
            &format!("{} {}, from {}, {outcome}{doubt}", csr.name, csr.kind.word(), csr.created.time().clock()),
        );
    }

    let mut texts = history.texts.reader();
    for (kind, index) in [("Machine", identity.machine_object), ("Node", identity.node_object)] {
        let Some(place) = index.map(|index| history.objects[index].place) else {
            sheet.heading(format!("No {kind} object is in these files"));
            continue;
        };
        sheet.heading(kind);
        sheet.text(&format!("{}:{}", history.files.name(place.file), place.line), theme::QUIET);
        match texts.raw(place) {
            Ok(raw) => object(sheet, &clean_bytes(raw)),
            Err(error) => sheet.text(&format!("It cannot be read again: {error}"), theme::ERROR),
        }
    }
    app.short_name(id).to_owned()
}

fn object(sheet: &mut Sheet, text: &str) {
    let pretty = serde_json::from_str::<serde_json::Value>(text).ok().map(|json| format!("{json:#}"));
    let mut hidden_below = None;
    for line in crate::text::clean(pretty.as_deref().unwrap_or(text)).lines().take(20_000) {
        let (indent, content) = (line.len() - line.trim_start().len(), line.trim());
        if hidden_below.is_some_and(|level| indent > level || (indent == level && content.starts_with("- "))) {
            continue;
        }
        hidden_below = BULKY.contains(&content).then_some(indent);
        match hidden_below {
            Some(_) => sheet.text(&format!("{line} (not shown)"), theme::QUIET),
            None => sheet.text(line, theme::PLAIN),
        }
    }
}
