//! `I`: a machine's identities, and its objects as they were gathered.

use super::object::write_revisions;
use super::sheet::Sheet;
use crate::model::MachineId;
use crate::tui::context::ViewContext;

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
        write_revisions(sheet, context.cluster, kind, &context.cluster.revisions_of(id));
    }
    context.short_name(id).to_owned()
}
