//! Running `triage`: one bundle at a time on each core.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use super::args::{CommonArgs, FailOn};
use super::output;
use super::output::{CommandResult, Failure, Health, print, say};
use super::remote::{Remote, shown, url_in};
use crate::bundle::{Input, read_small_text, read_text};
use crate::cluster::{Cluster, Settings};
use crate::report::triage::{self, Digest, Format, TriagedPath};
use crate::report::{Report, Style};

const STDIN: &str = "-";

pub(super) fn run(
    paths: Vec<PathBuf>,
    list: Option<PathBuf>,
    last: usize,
    common: &CommonArgs,
    format: Format,
    fail_on: FailOn,
) -> CommandResult {
    let paths = expand_lists(paths, list)?;
    if paths.is_empty() {
        return Err(Failure::Other("the list of paths is empty".to_owned()));
    }
    let settings = common.settings(false)?;
    let bundles = download(paths, last, &Remote::new(&settings, common.all))?;
    let triaged = triage_in_parallel(&bundles, &settings, common.style())?;
    let problems: Vec<String> = triaged.iter().filter_map(TriagedPath::problem).collect();
    for problem in problems.iter().cloned().chain(triaged.iter().filter_map(TriagedPath::loss)) {
        say(&format!("warning: {problem}"));
    }
    print(|out| triage::write(out, &triaged, format, common.style()))?;
    if problems.len() == triaged.len() {
        return Err(Failure::Other("none of the paths could be read".to_owned()));
    }
    Ok(if triaged.iter().any(|path| path.has_finding(fail_on.severity())) { Health::Broken } else { Health::Fine })
}

/// A cluster as the summary calls it, and where its files are, or why they could not be had.
struct Bundle {
    name: PathBuf,
    files: Result<PathBuf, String>,
}

/// A job stands for its last runs. One that cannot be downloaded does not stop the others.
fn download(paths: Vec<PathBuf>, last: usize, remote: &Remote<'_>) -> Result<Vec<Bundle>, Failure> {
    let mut bundles = Vec::new();
    for path in paths {
        let Some(url) = url_in(&path) else {
            bundles.push(Bundle { files: Ok(path.clone()), name: path });
            continue;
        };
        for run in remote.runs_of(url, last)? {
            bundles.push(Bundle {
                files: remote.cached(&run).map_err(|failure| failure.to_string()),
                name: shown(&run).into(),
            });
        }
    }
    remote.tidy_cache(&bundles.iter().filter_map(|bundle| bundle.files.clone().ok()).collect::<Vec<_>>());
    Ok(bundles)
}

/// The paths that were typed, then those on stdin if one of them is `-`, then those in `list`.
fn expand_lists(mut paths: Vec<PathBuf>, list: Option<PathBuf>) -> Result<Vec<PathBuf>, Failure> {
    if let Some(index) = paths.iter().position(|path| path == Path::new(STDIN)) {
        paths.remove(index);
        paths.extend(read_list(Path::new(STDIN))?);
    }
    if let Some(list) = list {
        paths.extend(read_list(&list)?);
    }
    Ok(paths)
}

fn read_list(list: &Path) -> Result<Vec<PathBuf>, Failure> {
    let text = if list == Path::new(STDIN) { io::read_to_string(io::stdin()) } else { read_text(list) };
    let text = text.map_err(|error| {
        Failure::Other(format!("{}: {error}; expected a list of paths, one a line", list.display()))
    })?;
    let mut paths = Vec::new();
    // `find -print0` ends each path with a NUL.
    for line in text.split(['\n', '\0']) {
        if !line.trim().is_empty() {
            paths.push(PathBuf::from(line.trim_end_matches('\r')));
        }
    }
    Ok(paths)
}

/// The results are in the order of `paths`.
fn triage_in_parallel(paths: &[Bundle], settings: &Settings, style: Style) -> Result<Vec<TriagedPath>, Failure> {
    let cores = rayon::current_num_threads();
    let workers = cores.min(paths.len());
    // Each worker has a pool of its own. In a shared one, a thread that waits
    // inside one bundle would start on another, and memory would have no bound.
    let mut pools = Vec::new();
    for _ in 0..workers {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(cores / workers).build();
        pools.push(pool.map_err(|error| Failure::Other(format!("cannot start threads: {error}")))?);
    }

    let slots: Vec<OnceLock<TriagedPath>> = paths.iter().map(|_| OnceLock::new()).collect();
    let next = AtomicUsize::new(0);
    let done = AtomicUsize::new(0);
    let work = || {
        loop {
            let index = next.fetch_add(1, Relaxed);
            let Some(Bundle { name, files }) = paths.get(index) else { break };
            slots[index]
                .get_or_init(|| TriagedPath::new(name, files.clone().and_then(|path| digest(&path, settings, style))));
            done.fetch_add(1, Relaxed);
        }
    };
    let describe = || format!("Read {} of {} clusters", done.load(Relaxed), paths.len());
    output::showing_progress(describe, || {
        std::thread::scope(|scope| {
            for pool in &pools {
                scope.spawn(|| pool.install(work));
            }
        });
    });
    Ok(slots.into_iter().filter_map(OnceLock::into_inner).collect())
}

fn digest(path: &Path, settings: &Settings, style: Style) -> Result<Digest, String> {
    if let Some(json) = read_small_text(path, Digest::recognises) {
        return Digest::parse(&json);
    }
    let cluster = Cluster::load(&Input::Paths(vec![path.to_owned()]), settings).map_err(|error| error.to_string())?;
    Digest::of(Report::new(&cluster, None, style))
}
