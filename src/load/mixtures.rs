//! Taking apart the loose files that hold several kinds of thing.

use std::io;

use crate::bundle::{Bundle, Extent, Role, is_removal_notice};
use crate::model::FileId;
use crate::parse::line_start;
use crate::parse::lines::{Dialect, SAMPLE_BYTES};
use crate::parse::mixture::{self, Abridged, FileContext, Mixture};
use crate::parse::sniff::{Sniffed, content_start, sniff};
use crate::rules::Rules;
use crate::vocab::Source;

/// A larger file is abridged first, and is only taken apart if that shows more than one thing.
const WINDOW_BYTES: u64 = 1 << 20;

/// `None` for a file that is read as it stands.
pub(super) fn split(bundle: &Bundle, id: FileId, rules: &Rules) -> Option<Mixture> {
    let file = bundle.file(id);
    let host = match &file.role {
        Role::Unknown => None,
        Role::Boots { host } => host.as_deref(),
        _ => return None,
    };
    // `Plan::of` reports a file that cannot be read.
    let content = bundle.content(id).ok()?;
    let head = content.read(0..SAMPLE_BYTES).ok()?;
    let name = file.path.rsplit('/').next().unwrap_or_default();
    let sniffed = sniff(&file.path, &head[content_start(&head)..]);
    if is_removal_notice(&head) || is_never_mixed(&sniffed, name, &head) {
        return None;
    }
    let context = FileContext { name, host, was_collected: file.in_layout };
    if content.len() > WINDOW_BYTES {
        mixture::split(&abridged(content).ok()?, context, rules)?;
    }
    let mixture = mixture::split(&bundle.window(id, 0..u64::MAX).ok()?, context, rules)?;
    // A document that is too damaged to be found among other lines is better told by its own parser.
    let is_damaged_document =
        matches!(sniffed, Sniffed::Document(_)) && starts_as_document(&head) && mixture.has_only_bare_lines;
    (!is_damaged_document).then_some(mixture)
}

fn abridged(content: &Extent) -> io::Result<Vec<u8>> {
    let (mut abridged, mut window) = (Abridged::default(), Vec::new());
    let (mut start, mut is_inside_line) = (0, false);
    while start < content.len() {
        content.read_into(start..start + WINDOW_BYTES, &mut window)?;
        // The rest of a line that is longer than a window says nothing new.
        let from = if is_inside_line { memchr::memchr(b'\n', &window).map_or(window.len(), |at| at + 1) } else { 0 };
        let whole_lines = line_start(&window, window.len());
        is_inside_line = whole_lines == 0;
        let end = if is_inside_line { window.len() } else { whole_lines };
        abridged.add(&window[from..end]);
        start += end as u64;
    }
    Ok(abridged.finish())
}

fn is_never_mixed(sniffed: &Sniffed, name: &str, head: &[u8]) -> bool {
    match sniffed {
        Sniffed::Binary => !head.starts_with(b"__CURSOR="),
        Sniffed::Markup | Sniffed::OwnOutput | Sniffed::TrailCsv => true,
        // These two pass on whatever the programs that they run print.
        Sniffed::Log { dialect: Dialect::BuildLog, .. } => name.starts_with("build-log"),
        Sniffed::Log { source: Some(Source::Installer), .. } => name.contains("openshift_install"),
        Sniffed::Log { .. } | Sniffed::Document(_) | Sniffed::Unknown => false,
    }
}

/// The status of an object alone, with no name, is better read for its messages.
fn starts_as_document(head: &[u8]) -> bool {
    let start = head[content_start(head)..].trim_ascii_start();
    [&b"{"[..], b"[", b"apiVersion:", b"kind:", b"items:", b"- ", b"---"]
        .iter()
        .any(|opening| start.starts_with(opening))
}
