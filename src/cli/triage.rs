//! Running `triage`: one bundle at a time on each core.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::args::CommonArgs;
use super::{Failure, Health, print, progress, say};
use crate::bundle::{Input, read_small_text, read_text};
use crate::cluster::{Cluster, Settings};
use crate::report::triage::{self, Digest, Format, Outcome};
use crate::report::{Report, Style};

pub(super) fn run(
    mut paths: Vec<PathBuf>,
    list: Option<PathBuf>,
    common: &CommonArgs,
    format: Format,
) -> super::Outcome {
    let stdin = Path::new("-");
    let lists: Vec<PathBuf> = paths.extract_if(.., |path| path == stdin).take(1).chain(list).collect();
    for list in &lists {
        let mut text = String::new();
        let read = if list == stdin {
            std::io::stdin().read_to_string(&mut text).map(drop)
        } else {
            read_text(list).map(|all| text = all)
        };
        read.map_err(|error| {
            Failure::Other(format!("{}: {error}; expected a list of paths, one a line", list.display()))
        })?;
        paths.extend(
            text.split(['\n', '\0'])
                .map(|line| line.trim_end_matches('\r'))
                .filter(|line| !line.trim().is_empty())
                .map(PathBuf::from),
        );
    }
    if paths.is_empty() {
        return Err(Failure::Other("the list of paths is empty".to_owned()));
    }
    let outcomes = each_in_parallel(&paths, &common.settings(false)?, common.style())?;
    outcomes.iter().filter_map(Outcome::problem).for_each(|problem| say(&format!("warning: {problem}")));
    print(|out| triage::write(out, &outcomes, format, common.style()))?;
    if outcomes.iter().all(|outcome| outcome.problem().is_some()) {
        return Err(Failure::Other("none of the paths could be read".to_owned()));
    }
    Ok(if outcomes.iter().any(Outcome::has_error) { Health::Broken } else { Health::Fine })
}

fn each_in_parallel(paths: &[PathBuf], settings: &Settings, style: Style) -> Result<Vec<Outcome>, Failure> {
    let cores = rayon::current_num_threads();
    let workers = cores.min(paths.len());
    // Each worker has a pool of its own. In a shared one, a thread that waits
    // inside one bundle would start on another, and memory would have no bound.
    let pools: Result<Vec<_>, _> =
        (0..workers).map(|_| rayon::ThreadPoolBuilder::new().num_threads(cores / workers).build()).collect();
    let pools = pools.map_err(|error| Failure::Other(format!("cannot start threads: {error}")))?;
    let slots: Vec<OnceLock<Outcome>> = paths.iter().map(|_| OnceLock::new()).collect();
    let (next, done) = (AtomicUsize::new(0), AtomicUsize::new(0));
    let work = || {
        let mut at = next.fetch_add(1, Relaxed);
        while let Some(path) = paths.get(at) {
            slots[at].get_or_init(|| Outcome::new(path, digest(path, settings, style)));
            done.fetch_add(1, Relaxed);
            at = next.fetch_add(1, Relaxed);
        }
    };
    let describe = || format!("Read {} of {} clusters", done.load(Relaxed), paths.len());
    progress::showing(describe, || {
        std::thread::scope(|scope| pools.iter().for_each(|pool| drop(scope.spawn(|| pool.install(work)))))
    });
    Ok(slots.into_iter().filter_map(OnceLock::into_inner).collect())
}

fn digest(path: &Path, settings: &Settings, style: Style) -> Result<Digest, String> {
    if let Some(json) = read_small_text(path, Digest::is_one) {
        return Digest::parse(&json);
    }
    let cluster = Cluster::load(&Input::Paths(vec![path.to_owned()]), settings).map_err(|error| error.to_string())?;
    Digest::of(Report { cluster: &cluster, machines: None, style })
}
