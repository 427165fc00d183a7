//! Downloading a run, a job's last runs, or one file.

use std::cmp::Reverse;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::address::{Address, Location};
use super::cache::{Cache, RunFolder};
use super::download::{Download, Meter};
use super::error::FetchError;
use super::http::CONNECTIONS;
use super::selection::{self, Want, is_safe};
use super::single_file::SingleFile;
use super::storage::{Depth, Listing, Object, Storage};
use crate::bundle::{Limit, Limits, Provenance, REMOVED, is_removal_notice};
use crate::text::{byte_size, one_line};

const LIST_FILE: &str = "list.json";
/// In a folder that the user chose, what is half downloaded lies here.
const STATE_FOLDER: &str = ".machline-state";
const FINISHED: &str = "finished.json";
const LONGEST_NOTICE: u64 = 200;
const BAR_WIDTH: u64 = 24;

pub(crate) struct Fetcher {
    storage: Storage,
    limits: Limits,
    meter: Meter,
    warnings: Mutex<Vec<String>>,
}

/// A run's files, as they were listed. It is kept only for a run that has finished, which no longer changes.
#[derive(Serialize, Deserialize)]
struct RunList {
    run: Location,
    objects: Vec<Object>,
}

/// A run or a file whose folder is ready, and to which more can be added.
pub(crate) struct Fetched {
    run_folder: RunFolder,
    list: Option<RunList>,
}

impl Fetched {
    pub(crate) fn folder(&self) -> &Path {
        &self.run_folder.files
    }

    /// Whether some host's journal is still to be had.
    pub(crate) fn lacks_journals(&self) -> bool {
        !self.missing(Want::Journals(&|_| true)).is_empty()
    }

    fn missing(&self, want: Want<'_>) -> Vec<&Object> {
        let mut chosen = self.list.as_ref().map(|list| selection::choose(&list.objects, want)).unwrap_or_default();
        chosen.retain(|object| is_safe(&object.name) && !self.run_folder.files.join(&object.name).exists());
        chosen
    }
}

/// Where downloads go.
#[derive(Clone, Copy)]
pub(crate) enum Destination<'a> {
    Cache(&'a Cache),
    /// With `force`, files that are not earlier downloads are replaced.
    Folder {
        path: &'a Path,
        force: bool,
    },
}

impl Destination<'_> {
    fn run_folder(self, key: &str, label: &str) -> Result<RunFolder, FetchError> {
        match self {
            Self::Cache(cache) => cache.run_folder(key, label),
            Self::Folder { path, force } => RunFolder::open(path.to_owned(), path.join(STATE_FOLDER), force),
        }
    }
}

impl Fetcher {
    pub(crate) fn new(limits: Limits) -> Self {
        let emulator = std::env::var("STORAGE_EMULATOR_HOST").ok().filter(|host| !host.is_empty());
        Self { storage: Storage::new(emulator.as_deref()), limits, meter: Meter::default(), warnings: Mutex::default() }
    }

    pub(crate) fn received(&self) -> u64 {
        self.meter.received.load(Relaxed)
    }

    pub(crate) fn describe_progress(&self) -> String {
        let (received, expected) = (self.received(), self.meter.expected.load(Relaxed));
        if expected == 0 {
            return "Asking what there is to download".to_owned();
        }
        let done = (received.min(expected) as f64 / expected as f64 * BAR_WIDTH as f64) as usize;
        format!(
            "Downloading [{:width$}] {} of {}",
            "#".repeat(done),
            byte_size(received),
            byte_size(expected.max(received)),
            width = BAR_WIDTH as usize
        )
    }

    pub(crate) fn take_warnings(&self) -> Vec<String> {
        self.warnings.lock().map(|mut warnings| std::mem::take(&mut *warnings)).unwrap_or_default()
    }

    fn warn(&self, warning: &str) {
        self.warnings.lock().iter_mut().for_each(|warnings| warnings.push(one_line(warning)));
    }

    pub(crate) fn fetch(&self, address: &Address, want: Want<'_>, to: Destination<'_>) -> Result<Fetched, FetchError> {
        match address {
            Address::Run(run) => self.run(run, want, to),
            Address::Object(object) => self.object(object, to),
            Address::File(url) => {
                // A query may be a signature, which is nobody else's to see.
                let public = url.split('?').next().unwrap_or(url);
                self.file(url, public, to.run_folder(url, public.rsplit('/').next().unwrap_or_default())?)
            }
            Address::Job(_) => Err(FetchError::Address(
                "this is a job, and not one of its runs; add a run's id, or use `machline triage URL --last 20`"
                    .to_owned(),
            )),
        }
    }

    fn object(&self, object: &Location, to: Destination<'_>) -> Result<Fetched, FetchError> {
        let mut outcome = Err(FetchError::Missing);
        for candidate in object.candidates() {
            let run_folder = to.run_folder(&object.public_url(), object.name())?;
            outcome = self.file(&self.storage.media_url(&candidate), &candidate.public_url(), run_folder);
            if !matches!(outcome, Err(FetchError::Missing)) {
                break;
            }
        }
        outcome
    }

    fn file(&self, url: &str, public: &str, run_folder: RunFolder) -> Result<Fetched, FetchError> {
        let file = SingleFile { url, public, folder: &run_folder };
        if let Some(error) = file.update(&self.storage.client, &self.limits, &self.meter)? {
            self.warn(&format!("an earlier download is used, which may be out of date: {error}"));
        }
        Ok(Fetched { run_folder, list: None })
    }

    fn run(&self, run: &Location, want: Want<'_>, to: Destination<'_>) -> Result<Fetched, FetchError> {
        let run_folder = to.run_folder(&run.candidates()[0].public_url(), &run.run_label())?;
        let list = self.list_of(run, &run_folder)?;
        Provenance::of_folder(&list.run.public_url()).save(&run_folder.files)?;
        for object in selection::choose(&list.objects, want).into_iter().filter(|object| !is_safe(&object.name)) {
            self.warn(&format!("{}: its name is not a safe path, so it was not downloaded", object.name));
        }
        let fetched = Fetched { run_folder, list: Some(list) };
        self.add(&fetched, want)?;
        self.warn_of_removed_logs(&fetched, want);
        Ok(fetched)
    }

    fn list_of(&self, run: &Location, run_folder: &RunFolder) -> Result<RunList, FetchError> {
        let file = run_folder.state.join(LIST_FILE);
        if let Some(list) = fs::read(&file).ok().and_then(|json| serde_json::from_slice::<RunList>(&json).ok()) {
            if list.run.run_label() != run.run_label() {
                return Err(FetchError::Unusable(format!(
                    "{} holds another run; name a new folder",
                    run_folder.files.display()
                )));
            }
            return Ok(list);
        }
        let run = &match run.pointer() {
            Some(pointer) => self.pointed_at(&pointer)?.ok_or(FetchError::Missing)?,
            None => run.clone(),
        };
        let (run, listing) = self.storage.find(run, Depth::All, &self.limits)?;
        if !listing.objects.iter().any(|object| object.name == FINISHED) {
            let unfinished =
                "the run has not finished, and the cluster's files are gathered only at its end; try again later";
            return Err(FetchError::Unusable(unfinished.to_owned()));
        }
        if !selection::choose(&listing.objects, Want::First).into_iter().any(selection::has_content) {
            let empty = "the run has no build log and no files of a cluster; if it only started other jobs, give one of their runs";
            return Err(FetchError::Unusable(empty.to_owned()));
        }
        if Provenance::load(&run_folder.files) != Some(Provenance::of_folder(&run.public_url())) {
            make_way(run_folder, &listing.objects)?;
        }
        let list = RunList { run, objects: listing.objects };
        // One that a kill cuts short does not parse, and is asked for again.
        fs::write(file, serde_json::to_vec(&list).map_err(std::io::Error::from)?)?;
        Ok(list)
    }

    /// Downloads what is wanted and not there yet.
    pub(crate) fn add(&self, fetched: &Fetched, want: Want<'_>) -> Result<(), FetchError> {
        let (Some(list), mut missing) = (&fetched.list, fetched.missing(want)) else { return Ok(()) };
        if missing.is_empty() {
            return Ok(());
        }
        let bytes = missing.iter().fold(0, |sum: u64, object| sum.saturating_add(object.size));
        if bytes > self.limits.get(Limit::Unpacked) {
            return Err(FetchError::Unusable(self.limits.exceeded(Limit::Unpacked)));
        }
        self.meter.expected.fetch_add(bytes, Relaxed);
        // The largest go first, so that the end does not wait for one of them.
        missing.sort_by_key(|object| Reverse(object.size));
        let pool = rayon::ThreadPoolBuilder::new().num_threads(CONNECTIONS).build().map_err(std::io::Error::other)?;
        pool.install(|| {
            missing
                .into_iter()
                .par_bridge()
                .try_for_each(|object| self.download(&list.run, object, &fetched.run_folder))
        })
    }

    fn download(&self, run: &Location, object: &Object, run_folder: &RunFolder) -> Result<(), FetchError> {
        let download = Download {
            url: self.storage.media_url(&run.join(&object.name)),
            size: (!object.is_packed).then_some(object.size),
            is_packed: object.is_packed,
            partial: run_folder.partial(&object.name),
            target: &run_folder.files.join(&object.name),
            known_tag: None,
        };
        match download.run(&self.storage.client, &self.limits, &self.meter) {
            // One file that has gone, or whose name is also a folder's, costs only itself.
            Err(error @ (FetchError::Missing | FetchError::Closed(_))) => {
                self.warn(&format!("{}: {error}", object.name))
            }
            Err(FetchError::Disk(error)) if is_clash(&error) => self.warn(&format!("{}: {error}", object.name)),
            other => drop(other?),
        }
        Ok(())
    }

    /// The reader says so itself of a file that it knows by content.
    fn warn_of_removed_logs(&self, fetched: &Fetched, want: Want<'_>) {
        let chosen = fetched.list.iter().flat_map(|list| selection::choose(&list.objects, want));
        for object in chosen
            .filter(|object| object.size <= LONGEST_NOTICE && is_safe(&object.name) && object.name.contains("/pods/"))
        {
            if fs::read(fetched.run_folder.files.join(&object.name)).is_ok_and(|bytes| is_removal_notice(&bytes)) {
                self.warn(&format!("{}: {}", object.name, REMOVED));
            }
        }
    }

    /// The newest runs of a job that have finished, newest first.
    pub(crate) fn last_runs(&self, job: &Location, most: usize) -> Result<Vec<Location>, FetchError> {
        let (job, listing) = self.storage.find(job, Depth::Children, &self.limits)?;
        let mut runs = Vec::new();
        for listed in ListedRun::newest_first(&listing) {
            if runs.len() == most {
                break;
            }
            let run = match listed.place {
                RunPlace::Folder(folder) => Some(job.join(folder)),
                RunPlace::Pointer(file) => self.pointed_at(&job.join(file))?,
            };
            let Some(run) = run else { continue };
            match self.storage.text(&run.join(FINISHED)) {
                Ok(_) => runs.push(run),
                Err(FetchError::Missing) => {}
                Err(error) => return Err(error),
            }
        }
        if runs.is_empty() {
            return Err(FetchError::Unusable("the job has no run that has finished; try again later".to_owned()));
        }
        Ok(runs)
    }

    fn pointed_at(&self, pointer: &Location) -> Result<Option<Location>, FetchError> {
        for candidate in pointer.candidates() {
            match self.storage.text(&candidate).map(|text| Address::parse(&text)) {
                // A pointer may still have the bucket's old name.
                Ok(Ok(Address::Run(run))) => return Ok(Some(Location { bucket: candidate.bucket, ..run })),
                Ok(_) | Err(FetchError::Missing) => {}
                Err(error) => return Err(error),
            }
        }
        Ok(None)
    }
}

/// Once a folder is a run's, a file in it is taken to be that run's. So none may be there before.
fn make_way(folder: &RunFolder, objects: &[Object]) -> Result<(), FetchError> {
    if Provenance::load(&folder.files).is_some() && !folder.may_replace {
        return Err(folder.taken_by("another download"));
    }
    for object in selection::choose(objects, Want::EveryLog).into_iter().filter(|object| is_safe(&object.name)) {
        let path = folder.files.join(&object.name);
        let Some(existing) = fs::symlink_metadata(&path).ok().filter(|existing| !existing.is_dir()) else { continue };
        if existing.len() > 0 && !folder.may_replace {
            return Err(folder.taken_by(&format!("a {} that is not of this run", object.name)));
        }
        fs::remove_file(path)?;
    }
    Ok(())
}

/// A run as its job's listing shows it.
struct ListedRun<'a> {
    number: u128,
    place: RunPlace<'a>,
}

enum RunPlace<'a> {
    Folder(&'a str),
    /// A pull request's runs lie elsewhere, and its job has a file for each that says where.
    Pointer(&'a str),
}

impl<'a> ListedRun<'a> {
    fn newest_first(listing: &'a Listing) -> Vec<Self> {
        let mut runs = Vec::new();
        for folder in &listing.folders {
            if let Ok(number) = folder.parse() {
                runs.push(Self { number, place: RunPlace::Folder(folder) });
            }
        }
        for object in &listing.objects {
            if let Some(Ok(number)) = object.name.strip_suffix(".txt").map(str::parse) {
                runs.push(Self { number, place: RunPlace::Pointer(&object.name) });
            }
        }
        runs.sort_by_key(|run| Reverse(run.number));
        // A folder can stand on two pages of the listing.
        runs.dedup_by_key(|run| run.number);
        runs
    }
}

/// The folder that a run gets among several.
pub(crate) fn folder_of(run: &Location, within: &Path) -> PathBuf {
    within.join(run.name())
}

fn is_clash(error: &std::io::Error) -> bool {
    use std::io::ErrorKind::{AlreadyExists, DirectoryNotEmpty, InvalidFilename, IsADirectory, NotADirectory};
    matches!(error.kind(), AlreadyExists | DirectoryNotEmpty | InvalidFilename | IsADirectory | NotADirectory)
}
