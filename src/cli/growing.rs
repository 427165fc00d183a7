//! `--live`, `--follow` and `collect`: the commands on inputs that grow.

use std::hash::BuildHasher;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::args::{ClusterArgs, FilterArgs, InputArgs};
use super::commands::warn;
use super::output::{self, CommandResult, Failure, Health, say};
use crate::bundle::{Input, Limits};
use crate::cluster::{Cluster, Settings};
use crate::follow::{Follower, Recording, TemporaryRecording, keep_copies};
use crate::model::Entry;
use crate::report::Report;
use crate::report::timeline::{self, Format};
use crate::rules::Rules;
use crate::text::byte_size;
use crate::timeline::Rows;
use crate::vocab::Scope;

/// How often a folder that is being collected is dated anew.
const STAMP_EVERY: Duration = Duration::from_secs(1);

impl InputArgs {
    fn recording(&self) -> Result<&Arc<Recording>, Failure> {
        if let Some(temporary) = self.temporary.get() {
            return Ok(&temporary.recording);
        }
        let made = TemporaryRecording::create(super::options::limits(&self.common.limit))
            .map_err(|error| Failure::Other(format!("cannot make a temporary folder: {error}; set TMPDIR")))?;
        Ok(&self.temporary.get_or_init(|| made).recording)
    }

    /// `paths`, and the cluster's recording if `--live` was given.
    pub(super) fn with_cluster(&self, mut paths: Vec<PathBuf>, goes_on: bool) -> Result<Input, Failure> {
        if self.live {
            let recording = self.recording()?;
            self.cluster.record(recording, goes_on)?;
            paths.push(recording.folder().to_owned());
        }
        Ok(Input::Paths(paths))
    }

    pub(super) fn follower(&self, settings: Settings, follows_paths: bool) -> Result<Follower, Failure> {
        let (recording, mut paths) = (self.recording()?, self.local_paths()?);
        // Standard input can be read only once.
        if follows_paths || paths.iter().any(|path| path == Path::new("-")) {
            paths = keep_copies(&paths, recording);
        }
        Ok(Follower::new(self.with_cluster(paths, true)?, settings, Arc::clone(recording)))
    }
}

impl ClusterArgs {
    #[cfg(feature = "live")]
    fn record(&self, recording: &Arc<Recording>, goes_on: bool) -> Result<(), Failure> {
        use crate::live::{self, Until};
        let until = if goes_on { Until::Exit } else { Until::Listed };
        // An exec plugin may ask for a password, and nothing is written before it has.
        let describe = || match *recording.hold() {
            Some(0) | None => String::new(),
            Some(bytes) => format!("Reading the cluster: {}", byte_size(bytes)),
        };
        let record = || live::record(self.kubeconfig.as_deref(), self.context.as_deref(), recording, until);
        output::showing_progress(describe, record).map_err(Failure::Other)
    }

    #[cfg(not(feature = "live"))]
    fn record(&self, _: &Arc<Recording>, _: bool) -> Result<(), Failure> {
        Err(Failure::lacking_feature("live"))
    }
}

pub(super) fn collect(cluster: &ClusterArgs, folder: &Path, limits: Limits, goes_on: bool) -> CommandResult {
    output::check_is_empty(folder)?;
    let cannot_write = |error| Failure::Other(format!("cannot write to {}: {error}", folder.display()));
    let is_new = !folder.exists();
    let recording = Recording::create(folder, limits).map_err(cannot_write)?;
    if let Err(failure) = cluster.record(&recording, goes_on) {
        if is_new {
            // This removes only a folder that is still empty.
            let _ = std::fs::remove_dir(folder);
        }
        return Err(failure);
    }
    let written = recording.hold();
    let settings = Settings::new(Rules::load(&[])?);
    warn(Cluster::load_unjudged(&Input::Paths(vec![folder.to_owned()]), &settings)?.problems());
    let size = byte_size(written.unwrap_or_default());
    drop(written);
    say(&format!("wrote {size} to {}{}", folder.display(), if goes_on { "; watching until Ctrl-C" } else { "" }));
    let mut reporter = StaleReporter::default();
    loop {
        reporter.report(&recording)?;
        if !goes_on {
            return Ok(Health::Fine);
        }
        std::thread::sleep(STAMP_EVERY);
        recording.stamp().map_err(cannot_write)?;
    }
}

/// Says on stderr when a cluster goes out of reach, and when it is back.
#[derive(Default)]
struct StaleReporter {
    is_stale: bool,
}

impl StaleReporter {
    /// Fails once nothing more can be recorded.
    fn report(&mut self, recording: &Recording) -> Result<(), Failure> {
        let feed = recording.feed().clone();
        if let Some((_, reason)) = feed.stopped {
            return Err(Failure::Other(reason));
        }
        match (std::mem::replace(&mut self.is_stale, feed.out_of_reach.is_some()), feed.out_of_reach) {
            (false, Some((_, reason))) => say(&format!("warning: {reason}; trying again")),
            (true, None) => say("the cluster answers again"),
            _ => {}
        }
        Ok(())
    }
}

/// Prints each row once, as it arrives. One that arrives late is out of order.
pub(super) fn follow_timeline(
    input: &InputArgs,
    args: &FilterArgs,
    tail: Option<usize>,
    format: Format,
) -> CommandResult {
    let (common, scope) = (&input.common, args.scope_or(Scope::Lifecycle));
    common.show_zone_if(matches!(format, Format::Text | Format::Markdown));
    args.check_patterns()?;
    let mut follower = input.follower(common.settings(scope == Scope::All)?, true)?;
    let (mut printed, mut warned) = (FxHashSet::default(), FxHashSet::default());
    let (mut reporter, mut is_first) = (StaleReporter::default(), true);
    loop {
        let has_ended = follower.recording.feed().has_ended && !input.live;
        if let Some(cluster) = follower.poll()? {
            let filter = args.resolve(&cluster, common.tz)?;
            let report = Report::new(&cluster, filter.machines.as_deref(), common.style());
            let all = cluster.rows(scope, &filter, &|| false);
            let problems = all.timeline().problems().iter().filter(|problem| warned.insert(problem.to_string()));
            warn(&Vec::from_iter(problems.cloned()));
            let mut rows = new_rows(&cluster, &all, &mut printed);
            let mut out = io::BufWriter::new(io::stdout());
            let mut written = Ok(());
            if std::mem::take(&mut is_first) {
                rows = tail.map(|lines| timeline::tail(report, &rows, lines)).unwrap_or(rows);
                written = timeline::write_heading(&mut out, report, format);
            }
            match written.and_then(|()| timeline::write_rows(&mut out, report, &rows, scope, format)).and(out.flush()) {
                Err(error) if error.kind() == io::ErrorKind::BrokenPipe => return Ok(Health::Fine),
                result => result?,
            }
        }
        reporter.report(&follower.recording)?;
        if has_ended {
            return Ok(Health::Fine);
        }
    }
}

/// Those that are not in `printed` yet, to which they are added. Rows that are alike are told apart by counting them.
fn new_rows(cluster: &Cluster, all: &Rows, printed: &mut FxHashSet<(u64, u32)>) -> Rows {
    let (mut texts, mut counts) = (cluster.texts().reader(), FxHashMap::default());
    let mut new = Vec::new();
    for row in all.batches().flatten() {
        let identity = identity(&row.entry, &texts.message(&row.entry));
        let count = counts.entry(identity).or_insert(0);
        *count += 1;
        if printed.insert((identity, *count)) {
            new.push(row.slot);
        }
    }
    all.only(new)
}

/// The same in every snapshot, though a row may move to another line or file, and gain lines of its own.
fn identity(entry: &Entry, message: &str) -> u64 {
    FxBuildHasher.hash_one((entry.is_dated().then(|| entry.time()), message.lines().next()))
}
