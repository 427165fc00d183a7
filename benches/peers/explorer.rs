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

pub fn measure(large: &Sample, scratch: &Path) -> Outcome<()> {
    let start = || {
        let mut session = Session::start(&large.path, scratch)?;
        let first = session.until(|screen| screen.contains("machline"))?;
        let is_ready = |screen: &str| screen.contains("Machines by trouble");
        let verdicts = if is_ready(&session.screen.screen().contents()) { first } else { session.until(is_ready)? };
        Outcome::Ok((session, (first, verdicts)))
    };
    let [first, verdicts] = in_turns(9, || Ok(start()?.1))?;
    println!("{:32} {first:8.3} s\n{:32} {verdicts:8.3} s", "explorer: first frame", "explorer: machines and verdicts");

    let (mut session, _) = start()?;
    session.send("czz\t")?;
    session.until(|screen| screen.contains("all machines · all") && !screen.contains("more is loading"))?;
    session.press_and_settle("g")?;
    // Indexes are still being built behind the first rows.
    std::thread::sleep(Duration::from_secs(2));
    let mut repeat =
        |keys: &[&str]| keys.iter().cycle().take(600).map(|key| session.press(key)).collect::<Outcome<_>>();
    print_latency("key: scroll", repeat(&["j", "j", "\x1b[6~", "k"])?);
    print_latency("key: jump", repeat(&["G", "g", "e", "]"])?);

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
    println!("{:32} {:8.3} MB", "explorer: heap", session.child.process_id().and_then(heap_of).unwrap_or(f64::NAN));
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
        Ok((took, if ripgrep.is_installed() { ripgrep.run()? } else { Duration::ZERO }))
    })?;
    print_ratio(&format!("search {search}"), "s", ripgrep, times);
    print_latency("  key while it runs", during);
    Ok(())
}
