//! Turning the URLs among the PATHs into folders.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use super::output;
use super::output::{CommandResult, Failure, Health, print, say};
use crate::bundle::{Input, Limit};
use crate::cluster::{Cluster, Settings};
use crate::fetch::{Address, Cache, Destination, FetchError, Fetcher, Location, Want, folder_of, is_url};
use crate::text::{Secrets, byte_size, one_line};

/// One call's downloads. Nothing is set up until a URL is met.
pub(super) struct Remote<'a> {
    settings: &'a Settings,
    takes_every_log: bool,
    fetcher: OnceLock<Fetcher>,
}

pub(super) fn url_in(path: &Path) -> Option<&str> {
    path.to_str().filter(|text| is_url(text))
}

/// Without what may be a password or a signature.
pub(super) fn shown(url: &str) -> String {
    let url = url.split('?').next().unwrap_or(url);
    one_line(&Secrets::Masked.mask(url))
}

fn failed(url: &str, error: &FetchError) -> Failure {
    Failure::Other(format!("{}: {}", shown(url), one_line(&error.to_string())))
}

fn cache() -> Result<Cache, Failure> {
    Cache::of_user()
        .ok_or_else(|| Failure::Other("there is no home directory to download to; set XDG_CACHE_HOME".to_owned()))
}

impl<'a> Remote<'a> {
    pub(super) fn new(settings: &'a Settings, takes_every_log: bool) -> Self {
        Self { settings, takes_every_log, fetcher: OnceLock::new() }
    }

    fn fetcher(&self) -> &Fetcher {
        self.fetcher.get_or_init(|| Fetcher::new(self.settings.read.limits))
    }

    /// The same paths, with a folder in the cache for each URL.
    pub(super) fn localise(&self, paths: &[PathBuf]) -> Result<Vec<PathBuf>, Failure> {
        let local = |path: &PathBuf| url_in(path).map_or_else(|| Ok(path.clone()), |url| self.cached(url));
        let paths: Result<Vec<PathBuf>, Failure> = paths.iter().map(local).collect();
        self.tidy_cache(paths.as_deref().unwrap_or_default());
        paths
    }

    pub(super) fn cached(&self, url: &str) -> Result<PathBuf, Failure> {
        self.download(url, Destination::Cache(&cache()?))
    }

    /// Keeps the cache within its limit, and says where it is if anything was added.
    pub(super) fn tidy_cache(&self, in_use: &[PathBuf]) {
        let (Some(fetcher), Ok(cache)) = (self.fetcher.get(), cache()) else { return };
        let most = self.settings.read.limits.get(Limit::Cache);
        let held = cache.trim(most, in_use);
        if fetcher.received() > 0 {
            let [received, held, most] = [fetcher.received(), held, most].map(byte_size);
            say(&format!("downloaded {received}; the cache in {} holds {held} of {most}", cache.folder.display()));
        }
    }

    /// The address of each of a job's last runs. Any other URL stands for itself.
    pub(super) fn runs_of(&self, url: &str, most: usize) -> Result<Vec<String>, Failure> {
        match self.last_runs(url, most)? {
            Some(runs) => Ok(runs.iter().map(Location::page_url).collect()),
            None => Ok(vec![url.to_owned()]),
        }
    }

    fn last_runs(&self, url: &str, most: usize) -> Result<Option<Vec<Location>>, Failure> {
        let Ok(Address::Job(job)) = Address::parse(url) else { return Ok(None) };
        let runs =
            output::showing_progress(|| "Listing the job's runs".to_owned(), || self.fetcher().last_runs(&job, most));
        runs.map(Some).map_err(|error| failed(url, &error))
    }

    fn download(&self, url: &str, to: Destination<'_>) -> Result<PathBuf, Failure> {
        let address = Address::parse(url).map_err(|error| failed(url, &error))?;
        let fetcher = self.fetcher();
        let folder = output::showing_progress(|| fetcher.describe_progress(), || self.download_in_rounds(&address, to));
        for warning in fetcher.take_warnings() {
            say(&format!("warning: {warning}"));
        }
        folder.map_err(|error| failed(url, &error))
    }

    /// Journals are large, so a first diagnosis says whose are worth having.
    fn download_in_rounds(&self, address: &Address, to: Destination<'_>) -> Result<PathBuf, FetchError> {
        let fetched =
            self.fetcher().fetch(address, if self.takes_every_log { Want::EveryLog } else { Want::First }, to)?;
        let folder = fetched.folder().to_owned();
        if fetched.lacks_journals() {
            let cluster = Cluster::load(&Input::Paths(vec![folder.clone()]), self.settings).ok();
            let is_wanted = |host: &str| cluster.as_ref().is_none_or(|cluster| cluster.needs_journal_of(host));
            self.fetcher().add(&fetched, Want::Journals(&is_wanted))?;
        }
        Ok(folder)
    }

    /// `machline fetch`. It prints each folder, for a script to go on with.
    pub(super) fn fetch(&self, url: &str, output: Option<&Path>, force: bool, last: usize) -> CommandResult {
        let folders = match (output, self.last_runs(url, last)?) {
            (None, None) => self.localise(&[url.into()])?,
            (None, Some(runs)) => {
                self.localise(&runs.iter().map(|run| run.page_url().into()).collect::<Vec<PathBuf>>())?
            }
            (Some(output), None) => vec![self.download(url, Destination::Folder { path: output, force })?],
            (Some(output), Some(runs)) => {
                let download = |run: &Location| {
                    self.download(&run.page_url(), Destination::Folder { path: &folder_of(run, output), force })
                };
                runs.iter().map(download).collect::<Result<_, _>>()?
            }
        };
        if output.is_some() {
            say(&format!("downloaded {}", byte_size(self.fetcher().received())));
        }
        print(|out| folders.iter().try_for_each(|folder| writeln!(out, "{}", folder.display())))?;
        Ok(Health::Fine)
    }
}
