//! The explorer in a pseudo-terminal, timed from a key's byte to the last byte of a frame.

use std::io::{Read, Write};
use std::path::Path;
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use portable_pty::{Child, CommandBuilder, MasterPty, PtySize, native_pty_system};

use crate::Sample;
use crate::measure::{BINARY, Outcome, Program, heap_of, in_turns, percentile, print_ratio};

const SIZE: PtySize = PtySize { rows: 50, cols: 200, pixel_width: 0, pixel_height: 0 };
const PATIENCE: Duration = Duration::from_secs(120);
/// With no frame for this long, a key has had its whole effect.
const QUIET: Duration = Duration::from_millis(250);
/// A capital makes the explorer match case, as ripgrep does without a flag.
const SEARCHES: [(&str, &str); 2] = [(r"(?:timed out|refused) \w+ing", "-i"), ("NodeReady", "-s")];

/// No machine, the widest scope, and the focus on the timeline.
const SHOW_EVERYTHING: &str = "czz\t";
const SCROLLS: [&str; 4] = ["j", "j", "\x1b[6~", "k"];
const JUMPS: [&str; 4] = ["G", "g", "e", "]"];
const PRESSES: usize = 600;
/// As a key that is held down.
const KEY_REPEAT: Duration = Duration::from_millis(30);

struct Session {
    child: Box<dyn Child + Send + Sync>,
    _terminal: Box<dyn MasterPty + Send>,
    keys: Box<dyn Write + Send>,
    frames: Receiver<(Instant, Vec<u8>)>,
    screen: vt100::Parser,
    /// When the last key was sent.
    since: Instant,
}

/// Each frame ends by hiding or placing the cursor.
fn ends_frame(bytes: &[u8]) -> bool {
    bytes.ends_with(b"\x1b[?25l") || bytes.rsplit(|&byte| byte == 0x1b).take(2).any(|code| code == b"[?25h")
}

impl Session {
    fn start(bundle: &Path, scratch: &Path) -> Outcome<Self> {
        let pair = native_pty_system().openpty(SIZE)?;
        let mut command = CommandBuilder::new(BINARY);
        command.arg(bundle.canonicalize()?);
        command.env("XDG_STATE_HOME", scratch);
        command.env("LC_ALL", "C.UTF-8");
        let (mut reader, (sender, frames)) = (pair.master.try_clone_reader()?, mpsc::channel());
        std::thread::spawn(move || {
            let (mut buffer, mut frame) = (vec![0; 1 << 16], Vec::new());
            while let Ok(read @ 1..) = reader.read(&mut buffer) {
                frame.extend(&buffer[..read]);
                if ends_frame(&frame) && sender.send((Instant::now(), std::mem::take(&mut frame))).is_err() {
                    break;
                }
            }
        });
        let screen = vt100::Parser::new(SIZE.rows.try_into()?, SIZE.cols.try_into()?, 0);
        let (since, keys) = (Instant::now(), pair.master.take_writer()?);
        Ok(Self { child: pair.slave.spawn_command(command)?, _terminal: pair.master, keys, frames, screen, since })
    }

    fn heap(&self) -> f64 {
        self.child.process_id().and_then(heap_of).unwrap_or(f64::NAN)
    }

    fn frame(&mut self, patience: Duration) -> Option<Duration> {
        let (time, bytes) = self.frames.recv_timeout(patience).ok()?;
        self.screen.process(&bytes);
        Some(time.saturating_duration_since(self.since))
    }

    /// How long after the last key a frame passes `test`.
    fn until(&mut self, test: impl Fn(&str) -> bool) -> Outcome<Duration> {
        loop {
            let took = self.frame(PATIENCE).ok_or_else(|| format!("stuck at\n{}", self.screen.screen().contents()))?;
            if test(&self.screen.screen().contents()) {
                return Ok(took);
            }
        }
    }

    /// The time to the next frame.
    fn press(&mut self, keys: &str) -> Outcome<Duration> {
        self.send(keys)?;
        self.until(|_| true)
    }

    fn send(&mut self, keys: &str) -> Outcome<()> {
        self.since = Instant::now();
        Ok(self.keys.write_all(keys.as_bytes())?)
    }

    /// The time to the next frame, and to the last that the key causes.
    fn press_and_settle(&mut self, keys: &str) -> Outcome<(Duration, Duration)> {
        let first = self.press(keys)?;
        Ok((first, std::iter::from_fn(|| self.frame(QUIET)).last().unwrap_or(first)))
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

fn print_latency(job: &str, mut times: Vec<Duration>) {
    let [median, p99] = [50, 99].map(|percent| percentile(&mut times, percent) * 1e3);
    println!("{job:32} {median:8.1} ms  99th percentile {p99:.1} ms of {}", times.len());
}

/// Starts the explorer, and waits for its verdicts. Also says how long those took.
fn with_verdicts(sample: &Sample, scratch: &Path) -> Outcome<(Session, Duration)> {
    let mut session = Session::start(&sample.path, scratch)?;
    let took = session.until(|screen| screen.contains("Machines by trouble"))?;
    Ok((session, took))
}

fn shows_everything(screen: &str) -> bool {
    screen.contains("all machines · all") && !screen.contains("more is loading")
}

/// Keys are pressed from the moment that the verdicts show, all through the rest of the load and after it.
pub fn measure_huge(huge: &Sample, scratch: &Path) -> Outcome<()> {
    let started = Instant::now();
    let (mut session, verdicts) = with_verdicts(huge, scratch)?;
    let (mut times, mut peak) = (vec![session.press(SHOW_EVERYTHING)?], 0.0_f64);
    let mut keys = SCROLLS.iter().chain(&JUMPS).cycle();
    let mut press_next = |session: &mut Session| {
        std::thread::sleep(KEY_REPEAT);
        while session.frame(Duration::ZERO).is_some() {}
        peak = peak.max(session.heap());
        session.press(keys.next().unwrap_or(&SCROLLS[0]))
    };
    while !shows_everything(&session.screen.screen().contents()) {
        times.push(press_next(&mut session)?);
    }
    let loaded = started.elapsed();
    print_latency("huge: key during the load", times.clone());
    for _ in 0..PRESSES {
        times.push(press_next(&mut session)?);
    }
    print_latency("huge: key, load and after", times);
    println!("{:32} {:8.3} s", "huge: verdicts", verdicts.as_secs_f64());
    println!("{:32} {:8.3} s", "huge: all ready to scroll", loaded.as_secs_f64());
    println!("{:32} {peak:8.3} MB", "huge: heap at its peak");
    Ok(())
}

pub fn measure(large: &Sample, scratch: &Path) -> Outcome<()> {
    let ripgrep = large.ripgrep(&["-c", "-F", &large.identities[0]]);
    let first_frame = || Session::start(&large.path, scratch)?.until(|screen| screen.contains("machline"));
    let [first, _] = in_turns(9, || Ok((first_frame()?, Duration::ZERO)))?;
    println!("{:32} {first:8.3} s", "explorer: first frame");
    let times = in_turns(9, || Ok((with_verdicts(large, scratch)?.1, ripgrep.run_if_installed()?)))?;
    print_ratio("explorer: verdicts", "s", &ripgrep, times);

    let with_everything = || {
        let started = Instant::now();
        let (mut session, _) = with_verdicts(large, scratch)?;
        session.send(SHOW_EVERYTHING)?;
        session.until(shows_everything)?;
        Outcome::Ok((session, started.elapsed()))
    };
    let lnav = large.lnav()?;
    let times = in_turns(3, || Ok((with_everything()?.1, lnav.run_if_installed()?)))?;
    print_ratio("explorer: all ready to scroll", "s", &lnav, times);

    let (mut session, _) = with_everything()?;
    session.press_and_settle("g")?;
    println!("{:32} {:8.3} MB", "explorer: heap, all loaded", session.heap());
    let mut repeat =
        |keys: &[&str]| keys.iter().cycle().take(PRESSES).map(|key| session.press(key)).collect::<Outcome<_>>();
    print_latency("key: scroll", repeat(&SCROLLS)?);
    print_latency("key: jump", repeat(&JUMPS)?);

    let name = &large.identities[0];
    let typed: Vec<String> = name.chars().skip(name.len().saturating_sub(5)).map(String::from).collect();
    let keys = typed.iter().map(String::as_str).chain(typed.iter().map(|_| "\x7f"));
    session.press_and_settle("m")?;
    let (frames, rows) = keys.cycle().take(100).map(|key| session.press_and_settle(key)).collect::<Outcome<_>>()?;
    print_latency("key: machine filter", frames);
    print_latency("  until its rows are shown", rows);
    session.press_and_settle("\rc")?;

    for (search, case) in SEARCHES {
        searching(&mut session, search, &large.ripgrep(&["-c", case, search]))?;
    }
    println!("{:32} {:8.3} MB", "explorer: heap, after searches", session.heap());
    Ok(())
}

fn searching(session: &mut Session, search: &str, ripgrep: &Program) -> Outcome<()> {
    let (paste, mut during) = (format!("/\x1b[200~{search}\x1b[201~\r"), Vec::new());
    let is_done =
        |screen: &str| screen.contains("match") && screen.contains("search /") && !screen.contains("searching");
    let times = in_turns(7, || {
        session.send(&paste)?;
        let took = session.until(is_done)?;
        session.press_and_settle("c")?;
        session.press(&paste)?;
        for _ in 0..15 {
            std::thread::sleep(Duration::from_millis(10));
            while session.frame(Duration::ZERO).is_some() {}
            during.push(session.press("j")?);
        }
        session.press_and_settle("c")?;
        Ok((took, ripgrep.run_if_installed()?))
    })?;
    print_ratio(&format!("search {search}"), "s", ripgrep, times);
    print_latency("  key while it runs", during);
    Ok(())
}
