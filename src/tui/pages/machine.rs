//! `I`: a machine's identities, and its objects as they were gathered.

use super::sheet::Sheet;
use crate::model::MachineId;
use crate::tui::context::ViewContext;
use crate::tui::theme;

/// Long lists that bury the fields worth reading.
const BULKY: [&str; 2] = ["managedFields:", "images:"];
const MOST_LINES: usize = 20_000;

pub(super) fn write(sheet: &mut Sheet, context: &ViewContext<'_>, id: MachineId) -> String {
    let subject = context.subject(id);
    let identity = subject.identity;
    sheet.field("name", &identity.name);
    for (label, value) in [("role", &identity.role), ("set", &identity.set), ("node", &identity.node)] {
        if let Some(value) = value {
            sheet.field(label, value);
        }
    }
    sheet.field("state", subject.state().as_str());
    for (label, values) in
        [("instance", &identity.instances), ("addresses", &identity.addresses), ("DNS", &identity.host_names)]
    {
        if !values.is_empty() {
            sheet.field(label, &values.join(", "));
        }
    }
    for csr in subject.csrs() {
        let outcome =
            csr.approved.map_or("not approved".to_owned(), |approved| format!("approved {}", approved.time().clock()));
        let doubt = if csr.guessed { " (inferred to be this machine's)" } else { "" };
        sheet.field(
            "CSR",
            &format!("{} {}, from {}, {outcome}{doubt}", csr.name, csr.kind.word(), csr.created.time().clock()),
        );
    }

    let mut objects = vec![("Machine", identity.machine_object), ("Node", identity.node_object)];
    objects.extend(identity.host_object.map(|host| ("BareMetalHost", Some(host))));
    for (kind, id) in objects {
        let Some(id) = id else {
            sheet.heading(format!("No {kind} object is in these files"));
            continue;
        };
        for (age, revision) in context.cluster.revisions_of(id).into_iter().enumerate() {
            sheet.heading(if age == 0 { kind.to_owned() } else { format!("{kind}, as it was before") });
            sheet.text(&revision.place, theme::QUIET);
            match revision.text {
                Ok(text) => object(sheet, &text),
                Err(error) => sheet.text(&format!("It cannot be read again: {error}"), theme::ERROR),
            }
        }
    }
    context.short_name(id).to_owned()
}

fn object(sheet: &mut Sheet, text: &str) {
    let pretty = serde_json::from_str::<serde_json::Value>(text).ok().map(|json| format!("{json:#}"));
    let mut hidden_below = None;
    for line in crate::text::clean(pretty.as_deref().unwrap_or(text)).lines().take(MOST_LINES) {
        let indent = line.len() - line.trim_start().len();
        let content = line.trim();
        if hidden_below.is_some_and(|level| indent > level || (indent == level && content.starts_with("- "))) {
            continue;
        }
        if BULKY.contains(&content) {
            hidden_below = Some(indent);
            sheet.text(&format!("{line} (not shown)"), theme::QUIET);
        } else {
            hidden_below = None;
            sheet.text(line, theme::PLAIN);
        }
    }
}
