//! The bundle's files, each with the plan for reading it.

use std::io;
use std::sync::Arc;

use rayon::prelude::*;

use super::close_reading::EXCERPT_BYTES;
use super::plan::{LeftOut, Log, Plan, Survey, UNRECOGNISED};
use super::progress::Progress;
use super::texts::Place;
use crate::bundle::{Bundle, Extent, Role, Setting, is_removal_notice};
use crate::error::Error;
use crate::model::{Entry, FileId, Form, Problem};
use crate::parse::lines::{Dialect, SAMPLE_BYTES};
use crate::parse::mixture::{self, Abridged, FileContext, Mixture};
use crate::parse::sniff::{Sniffed, content_start, sniff};
use crate::rules::Rules;
use crate::text::{Secrets, line_start};
use crate::vocab::Source;

pub(crate) struct Files {
    pub(crate) bundle: Bundle,
    plans: Vec<Plan>,
    logs: Vec<FileId>,
    pub(crate) secrets: Secrets,
    pub(crate) progress: Arc<Progress>,
}

impl Files {
    pub(super) fn plan_all(
        mut bundle: Bundle,
        rules: &Rules,
        secrets: Secrets,
        progress: Arc<Progress>,
    ) -> Result<Self, Error> {
        let ids: Vec<FileId> = bundle.ids().collect();
        let look_at = |&file: &FileId| (Plan::of(&bundle, file), split(&bundle, file, rules));
        let (mut plans, mixtures): (Vec<Plan>, Vec<Option<Mixture>>) = ids.par_iter().map(look_at).unzip();
        for (whole, mixture) in ids.into_iter().zip(mixtures) {
            let Some(Mixture { parts, prose_lines, foreign_tables, .. }) = mixture else { continue };
            if parts.is_empty() {
                if !matches!(plans[whole.index()], Plan::Foreign(_) | Plan::Unread(_)) {
                    plans[whole.index()] = Plan::unread(&bundle, whole, UNRECOGNISED);
                }
                continue;
            }
            plans[whole.index()] = Plan::Mixture(LeftOut { prose_lines, foreign_tables });
            for part in parts {
                bundle.add_part(whole, part.text, part.path.as_deref())?;
                plans.push(Plan::of_part(&bundle, whole, part.kind));
            }
        }
        let logs = bundle.ids().filter(|file| matches!(plans[file.index()], Plan::Log(_))).collect();
        Ok(Self { bundle, plans, logs, secrets, progress })
    }

    pub(crate) fn bytes_at(&self, place: Place) -> io::Result<Vec<u8>> {
        self.bundle.content(place.file)?.read(place.offset..place.offset + place.len as u64)
    }

    /// Tells apart the entries that come from one line.
    pub(crate) fn record(&self, entry: &Entry) -> u64 {
        match (entry.form(), &self.bundle.file(entry.file()).part) {
            (Form::Composed, _) => entry.offset(),
            (_, Some(part)) => part.record_at(entry.offset()).into(),
            (_, None) => 0,
        }
    }

    pub(crate) fn url(&self, file: FileId) -> Option<&str> {
        self.bundle.file(file).url.as_deref()
    }

    /// Of a log, or of a list of Events.
    pub(crate) fn namespace(&self, file: FileId) -> Option<&str> {
        match &self.bundle.file(file).role {
            Role::Events { namespace } => Some(namespace),
            _ => self.log(file)?.namespace.as_deref(),
        }
    }

    pub(crate) fn pod(&self, file: FileId) -> Option<&str> {
        self.log(file)?.pod.as_deref()
    }

    pub(crate) fn is_table(&self, file: FileId) -> bool {
        matches!(self.plan(file), Plan::Summary)
    }

    /// It is so short that someone must have chosen its lines.
    pub(crate) fn is_excerpt(&self, file: FileId) -> bool {
        self.bundle.content(file).is_ok_and(|content| content.len() <= EXCERPT_BYTES)
    }

    /// An Insights archive inside a must-gather is an earlier state of the cluster.
    pub(super) fn is_superseded(&self, file: FileId) -> bool {
        self.bundle.has_must_gather && matches!(self.bundle.file(file).role, Role::Insights(_))
    }

    /// `hypershift dump` holds two clusters, and it is the hosted one that is asked about.
    pub(super) fn is_of_hosted_cluster(&self, file: FileId) -> bool {
        self.bundle.file(file).path.split('/').any(|part| part.starts_with("hostedcluster-"))
    }

    pub(crate) fn plan(&self, file: FileId) -> &Plan {
        &self.plans[file.index()]
    }

    pub(crate) fn log(&self, file: FileId) -> Option<&Log> {
        match self.plan(file) {
            Plan::Log(log) => Some(log),
            _ => None,
        }
    }

    pub(crate) fn logs(&self) -> impl Iterator<Item = (FileId, &Log)> {
        self.logs.iter().filter_map(|&file| Some((file, self.log(file)?)))
    }

    pub(crate) fn name(&self, file: FileId) -> &str {
        &self.bundle.file(file).name
    }

    /// What the two ends of a log show. `None` for an empty one.
    pub(crate) fn survey<'a>(&self, file: FileId, log: &'a Log) -> Result<Option<&'a Survey>, &'a str> {
        let take = || Survey::take(&self.bundle, file, log.dialect, log.loose).map_err(|error| error.to_string());
        match log.survey.get_or_init(take) {
            Ok(survey) => Ok(survey.as_ref()),
            Err(reason) => Err(reason),
        }
    }

    pub(super) fn problem(&self, file: FileId, line: Option<u32>, reason: &str) -> Problem {
        Problem::new(self.name(file), line, reason)
    }

    /// What is wrong with whole files, among those that were opened so far.
    pub(super) fn problems(&self) -> Vec<Problem> {
        let mut problems = self.bundle.problems.clone();
        for file in self.bundle.ids() {
            if let Plan::Unread(reason) = self.plan(file) {
                problems.push(self.problem(file, None, reason));
            }
            if let Some(damage) = self.bundle.damage(file) {
                problems.push(self.problem(file, None, damage));
            }
        }
        problems
    }
}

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
    let context = FileContext { name, host, was_collected: file.setting != Setting::Loose };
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
        // These pass on whatever the programs that they run print.
        Sniffed::Log { dialect: Dialect::BuildLog, .. } => name.starts_with("build-log"),
        Sniffed::Log { source: Some(Source::Installer), .. } => name.contains("openshift_install"),
        Sniffed::Log { program: "cloud-init", .. } => name.contains("cloud-init") || head.starts_with(b"Cloud-init v."),
        Sniffed::Log { program: "must-gather", .. } => true,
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
