//! Times the real binary beside the peers that are installed, and prints the ratios.

mod assistant;
mod explorer;
mod growth;
mod made_up;
mod measure;

use std::path::{Path, PathBuf};

use clap::{Parser, ValueEnum};
use machline::{Milestone, Timestamp};
use measure::{Outcome, Program, compare, in_turns, print_ratio};

/// Of `made_up::bundle`.
const SCALE_OF_A_GIGABYTE: u32 = 30;
/// A few entries in a thousand have them.
const RARE_WORDS: &str = "timed out waiting";

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Job {
    Diagnose,
    Archive,
    Triage,
    Machine,
    Grep,
    Window,
    Index,
    Patterns,
    Diff,
    Mcp,
    Heap,
    Explorer,
    /// Ten times as much in each direction. Only on request: it needs 8 GB of disk
    Growth,
    /// The explorer on a huge bundle. Only on request
    Huge,
}

#[derive(Parser)]
struct Options {
    /// Which jobs to run [default: all but growth and huge]
    jobs: Vec<Job>,
    /// An unpacked must-gather of ordinary size [default: a made-up one]
    #[arg(long)]
    small: Option<PathBuf>,
    /// The same as a .tar.xz [default: packed here]
    #[arg(long)]
    archive: Option<PathBuf>,
    /// An unpacked must-gather of about a gigabyte [default: a made-up one]
    #[arg(long)]
    large: Option<PathBuf>,
    /// An unpacked must-gather of many gigabytes [default: a made-up one]
    #[arg(long)]
    huge: Option<PathBuf>,
    /// The size of the made-up huge bundle
    #[arg(long, default_value_t = 10)]
    gigabytes: u32,
    /// For growth: only the directions whose names contain one of these
    #[arg(long)]
    direction: Vec<String>,
    /// Cargo passes this
    #[arg(long, hide = true)]
    bench: bool,
}

/// A bundle, and the Machine name, Node name, instance id and address of one of its workers.
struct Sample {
    path: PathBuf,
    identities: [String; 4],
    /// When that worker's Machine was made.
    created: Timestamp,
}

impl Sample {
    fn new(given: Option<PathBuf>, made: PathBuf, scale: u32) -> Outcome<Self> {
        let path = match given {
            Some(path) => path,
            None => made_up::bundle(&made, scale).map(|()| made)?,
        };
        let sample = machline::Cluster::open([&path])?.machines().into_iter().rev().find_map(|machine| {
            let created = machine.milestones.get(&Milestone::Created)?.time;
            let identities = [machine.name, machine.node?, machine.instance?, machine.addresses.into_iter().next()?];
            Some(Self { path: path.clone(), identities, created })
        });
        Ok(sample.ok_or("the bundle has no machine with a Node")?)
    }

    fn ripgrep(&self, flags: &[&str]) -> Program {
        Program::peer("rg").args(flags).args([&self.path])
    }

    fn ripgrep_for_machine(&self) -> Program {
        self.ripgrep(&["-F", "-g", "*.log"]).args(self.identities.iter().flat_map(|identity| ["-e", identity]))
    }

    fn lnav(&self) -> Outcome<Program> {
        let filter = format!(":filter-in {}", self.identities[0]);
        Ok(Program::peer("lnav").args(["-n", "-c", &filter, "-c", ":goto 0"]).args(logs_in(&self.path)?))
    }
}

/// The logs that are not empty.
fn logs_in(folder: &Path) -> Outcome<Vec<PathBuf>> {
    let mut logs = Vec::new();
    for entry in folder.read_dir()? {
        let path = entry?.path();
        if path.is_dir() {
            logs.extend(logs_in(&path)?);
        } else if path.extension().is_some_and(|ending| ending == "log") && path.metadata()?.len() > 0 {
            logs.push(path);
        }
    }
    Ok(logs)
}

fn on_small(job: Job, small: &Sample, archive: Option<&Path>, scratch: &Path) -> Outcome<()> {
    let diagnose = |path: &Path| Program::machline(["diagnose"]).args([path]);
    match job {
        Job::Diagnose => {
            compare("diagnose", &diagnose(&small.path), &small.ripgrep(&["-c", "-F", &small.identities[0]]), 21)
        }
        Job::Archive => {
            let (packed, out) = (scratch.join("small.tar.xz"), scratch.join("unpacked"));
            if archive.is_none() {
                Program::peer("tar")
                    .args(["-cJf"])
                    .args([&packed])
                    .args(["-C"])
                    .args([&small.path])
                    .args(["."])
                    .run()?;
            }
            let archive = archive.unwrap_or(&packed);
            let tar = Program::peer("tar").args(["-xJf"]).args([archive]).args(["-C"]).args([&out]).emptying(&out);
            compare("diagnose a .tar.xz", &diagnose(archive), &tar, 9)
        }
        _ => {
            let list = scratch.join("paths");
            std::fs::write(&list, format!("{}\n", small.path.display()).repeat(200))?;
            let cores = std::thread::available_parallelism()?.to_string();
            let xargs = Program::peer("xargs").args(["-n1", "-P", &cores, measure::BINARY, "diagnose"]).reading(&list);
            compare("triage 200 bundles", &Program::machline(["triage", "-"]).reading(&list), &xargs, 3)
        }
    }
}

fn on_large(job: Job, large: &Sample, scratch: &Path) -> Outcome<()> {
    let timeline = Program::machline(["timeline", "--scope", "all"]).args([&large.path]);
    let index = Program::machline(["sources"]).args([&large.path]);
    match job {
        Job::Machine => compare(
            "one machine's whole timeline",
            &timeline.args(["-m", &large.identities[0]]),
            &large.ripgrep_for_machine(),
            9,
        ),
        Job::Mcp => assistant::measure(large),
        Job::Diff => ["lifecycle", "all"].into_iter().try_for_each(|scope| {
            let diff = Program::machline(["diff", "--scope", scope]).args([&large.path; 2]);
            let patterns = Program::machline(["patterns", "--scope", scope]).args([&large.path]);
            let times = in_turns(3, || Ok((diff.run()?, patterns.run()? + patterns.run()?)))?;
            print_ratio(&format!("diff, {scope}, to patterns twice"), "s", &patterns, times);
            Ok(())
        }),
        Job::Grep => {
            compare("search every line", &timeline.args(["--grep", RARE_WORDS]), &large.ripgrep(&["-c", RARE_WORDS]), 9)
        }
        Job::Window => {
            let minute = format!("{}:00Z", &large.created.to_string()[.."2000-01-01T00:00".len()]);
            let narrow = timeline.args(["--since", &minute, "--until", &minute.replace(":00Z", ":10Z")]);
            compare("ten seconds of every log", &narrow, &index, 9)
        }
        Job::Index => compare("index every line", &index, &large.lnav()?, 3),
        Job::Patterns => {
            let patterns = Program::machline(["patterns", "--scope", "all"]).args([&large.path]);
            compare("patterns of every line", &patterns, &index, 5)
        }
        Job::Heap => {
            measure::compare_heaps("heap, printing all", &timeline.args(["--format", "jsonl"]), &large.lnav()?)
        }
        _ => explorer::measure(large, scratch),
    }
}

fn main() -> Outcome<()> {
    let Options { mut jobs, small, archive, large, huge, gigabytes, direction, .. } = Options::parse();
    if jobs.is_empty() {
        jobs.extend(Job::value_variants().iter().filter(|job| !matches!(job, Job::Growth | Job::Huge)));
    }
    let scratch = tempfile::tempdir()?;
    let scratch = scratch.path();
    let among = |these: &[Job]| jobs.iter().copied().filter(|job| these.contains(job)).collect::<Vec<_>>();

    let wanted = among(&[Job::Diagnose, Job::Archive, Job::Triage]);
    if !wanted.is_empty() {
        let small = Sample::new(small, scratch.join("small"), 1)?;
        wanted.into_iter().try_for_each(|job| on_small(job, &small, archive.as_deref(), scratch))?;
    }
    let wanted = among(&[
        Job::Machine,
        Job::Grep,
        Job::Window,
        Job::Index,
        Job::Patterns,
        Job::Diff,
        Job::Mcp,
        Job::Heap,
        Job::Explorer,
    ]);
    if !wanted.is_empty() {
        let large = Sample::new(large, scratch.join("large"), SCALE_OF_A_GIGABYTE)?;
        wanted.into_iter().try_for_each(|job| on_large(job, &large, scratch))?;
    }
    if jobs.contains(&Job::Huge) {
        explorer::measure_huge(&Sample::new(huge, scratch.join("huge"), gigabytes * SCALE_OF_A_GIGABYTE)?, scratch)?;
    }
    among(&[Job::Growth]).into_iter().try_for_each(|_| growth::measure(scratch, &direction))
}
