//! Running whole processes, and printing one line a comparison.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

pub const BINARY: &str = env!("CARGO_BIN_EXE_machline");

pub type Outcome<T> = Result<T, Box<dyn std::error::Error>>;

#[derive(Default)]
pub struct Program {
    name: &'static str,
    arguments: Vec<OsString>,
    stdin: Option<PathBuf>,
    /// A folder that is emptied before each run, off the clock.
    output: Option<PathBuf>,
}

impl Program {
    pub fn peer(name: &'static str) -> Self {
        Self { name, ..Self::default() }
    }

    pub fn machline<'a>(arguments: impl IntoIterator<Item = &'a str>) -> Self {
        Self::peer(BINARY).args(arguments)
    }

    pub fn args(mut self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.arguments.extend(arguments.into_iter().map(|argument| argument.as_ref().to_owned()));
        self
    }

    pub fn reading(self, path: &Path) -> Self {
        Self { stdin: Some(path.to_owned()), ..self }
    }

    pub fn emptying(self, folder: &Path) -> Self {
        Self { output: Some(folder.to_owned()), ..self }
    }

    fn short_name(&self) -> &str {
        self.name.rsplit('/').next().unwrap_or(self.name)
    }

    pub fn is_installed(&self) -> bool {
        Command::new(self.name).arg("--help").stdin(Stdio::null()).output().is_ok()
    }

    /// `watch` is called with the process id until the process ends.
    fn run_watched(&self, mut watch: Option<&mut dyn FnMut(u32)>) -> Outcome<Duration> {
        if let Some(folder) = &self.output {
            let _ = fs::remove_dir_all(folder);
            fs::create_dir(folder)?;
        }
        let stdin = self.stdin.as_ref().map(File::open).transpose()?.map_or_else(Stdio::null, Stdio::from);
        let start = Instant::now();
        let mut child = Command::new(self.name).args(&self.arguments).stdin(stdin).stdout(Stdio::null()).spawn()?;
        while let (Some(watch), None) = (&mut watch, child.try_wait()?) {
            watch(child.id());
            std::thread::sleep(Duration::from_millis(5));
        }
        match child.wait()?.code() {
            // A finding or no match is 1, which xargs passes on as 123.
            Some(0 | 1 | 123) => Ok(start.elapsed()),
            code => Err(format!("{} {:?} ended with {code:?}", self.name, self.arguments.first()).into()),
        }
    }

    pub fn run(&self) -> Outcome<Duration> {
        self.run_watched(None)
    }

    /// Zero for a peer that is not there.
    pub fn run_if_installed(&self) -> Outcome<Duration> {
        if self.is_installed() { self.run() } else { Ok(Duration::ZERO) }
    }

    /// The peak of `heap_of`. Zero where there is no `/proc`.
    pub fn heap(&self) -> Outcome<f64> {
        let mut peak = 0.0_f64;
        self.run_watched(Some(&mut |pid| peak = peak.max(heap_of(pid).unwrap_or(0.0))))?;
        Ok(peak)
    }
}

/// Anonymous and shared memory, in MB.
pub fn heap_of(pid: u32) -> Option<f64> {
    let status = fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
    let kibibytes = |field: &str| status.split_once(field)?.1.split_whitespace().next()?.parse::<f64>().ok();
    Some((kibibytes("RssAnon:")? + kibibytes("RssShmem:")?) * 1024.0 / 1e6)
}

/// By nearest rank, in seconds.
pub fn percentile(times: &mut [Duration], percent: usize) -> f64 {
    times.sort_unstable();
    times.get((times.len() * percent).div_ceil(100).saturating_sub(1)).map_or(f64::NAN, Duration::as_secs_f64)
}

/// The median of each, run in turns after one round that warms the caches.
pub fn in_turns(rounds: usize, mut pair: impl FnMut() -> Outcome<(Duration, Duration)>) -> Outcome<[f64; 2]> {
    pair()?;
    let (mut first, mut second): (Vec<_>, Vec<_>) = (0..rounds).map(|_| pair()).collect::<Outcome<_>>()?;
    Ok([percentile(&mut first, 50), percentile(&mut second, 50)])
}

pub fn print_ratio(job: &str, unit: &str, peer: &Program, [ours, theirs]: [f64; 2]) {
    println!(
        "{job:32} {ours:8.3} {unit:2}  {:>5} {theirs:8.3} {unit:2}  ratio {:.2}",
        peer.short_name(),
        ours / theirs
    );
}

pub fn compare(job: &str, ours: &Program, peer: &Program, rounds: usize) -> Outcome<()> {
    let installed = peer.is_installed();
    let [own, theirs] = in_turns(rounds, || Ok((ours.run()?, if installed { peer.run()? } else { Duration::ZERO })))?;
    print_ratio(job, "s", peer, [own, if installed { theirs } else { f64::NAN }]);
    Ok(())
}

pub fn compare_heaps(job: &str, ours: &Program, peer: &Program) -> Outcome<()> {
    print_ratio(job, "MB", peer, [ours.heap()?, if peer.is_installed() { peer.heap()? } else { f64::NAN }]);
    Ok(())
}
