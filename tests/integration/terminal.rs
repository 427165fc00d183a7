//! The real binary in a pseudo-terminal.

use std::io::{Read, Write};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use portable_pty::{CommandBuilder, MasterPty, PtySize, native_pty_system};

use crate::support::{BINARY, Scratch};

/// Only so that a broken build fails instead of hanging.
const PATIENCE: Duration = Duration::from_secs(60);

pub struct Terminal {
    master: Box<dyn MasterPty + Send>,
    keys: Box<dyn Write + Send>,
    output: Receiver<Vec<u8>>,
    parser: vt100::Parser,
    raw: Vec<u8>,
}

impl Terminal {
    /// Runs `script` in a shell where `$0` is the binary, then says how it ended and whether the terminal echoes.
    pub fn start(scratch: &Scratch, script: &str) -> Self {
        let pair = native_pty_system().openpty(PtySize { rows: 30, cols: 120, ..PtySize::default() }).unwrap();
        let mut command = CommandBuilder::new("sh");
        let script =
            format!("{script}; echo ended $?; stty -a | grep -q -e -icanon && echo mode raw || echo mode cooked");
        command.args(["-c", &script, BINARY]);
        command.cwd(scratch.path(""));
        command.env("XDG_STATE_HOME", scratch.path("state"));
        command.env("LC_ALL", "C.UTF-8");
        command.env("NO_PROXY", "127.0.0.1");
        command.env("no_proxy", "127.0.0.1");
        command.env("TERM", "xterm-256color");
        pair.slave.spawn_command(command).unwrap();
        let (mut reader, (sender, output)) = (pair.master.try_clone_reader().unwrap(), mpsc::channel());
        std::thread::spawn(move || {
            let mut buffer = [0; 4096];
            while reader.read(&mut buffer).is_ok_and(|read| read > 0 && sender.send(buffer[..read].to_vec()).is_ok()) {}
        });
        Self {
            keys: pair.master.take_writer().unwrap(),
            master: pair.master,
            output,
            parser: vt100::Parser::new(30.try_into().unwrap(), 120.try_into().unwrap(), 0),
            raw: Vec::new(),
        }
    }

    /// Types `keys`, and waits until the screen shows `words`.
    #[track_caller]
    pub fn shows(&mut self, keys: &str, words: &str) -> &mut Self {
        self.waits_for(keys, words, |screen| screen.contains(words))
    }

    #[track_caller]
    fn waits_for(&mut self, keys: &str, words: &str, is_there: impl Fn(&str) -> bool) -> &mut Self {
        self.keys.write_all(keys.as_bytes()).unwrap();
        // A live explorer never stops drawing.
        let deadline = std::time::Instant::now() + PATIENCE;
        while !is_there(&self.parser.screen().contents()) {
            let bytes = self
                .output
                .recv_timeout(deadline.saturating_duration_since(std::time::Instant::now()))
                .unwrap_or_else(|_| panic!("no '{words}' in\n{}", self.parser.screen().contents()));
            self.parser.process(&bytes);
            self.raw.extend(bytes);
        }
        self
    }

    #[track_caller]
    pub fn is_restored(&mut self, keys: &str, status: u8) {
        self.shows(keys, &format!("ended {status}\nmode cooked"));
        let screen = self.parser.screen();
        assert!(!screen.alternate_screen() && !screen.hide_cursor() && !screen.bracketed_paste());
        assert_eq!(screen.mouse_protocol_mode(), vt100::MouseProtocolMode::None);
    }
}

const WITH_PID: &str = r#"sh -c 'echo $$ > pid; exec "$0" demo' "$0""#;

fn signal(scratch: &Scratch, name: &str) {
    assert!(scratch.command("sh").args(["-c", &format!("kill -{name} $(cat pid)")]).status().unwrap().success());
}

#[test]
fn typing_part_of_a_name_leaves_that_machines_story() {
    let scratch = Scratch::new();
    let mut terminal = Terminal::start(&scratch, r#""$0" demo"#);
    terminal.shows("", "Machines by trouble").shows("/wfm", "Timeline · worker-a-wfmmr").shows("\ry", "Copied");
    assert!(String::from_utf8_lossy(&terminal.raw).contains("\x1b]52;c;"));
    terminal.master.resize(PtySize { rows: 10, cols: 50, ..PtySize::default() }).unwrap();
    terminal.shows("", "too small").is_restored("q", 0);
}

#[test]
fn every_way_out_restores_the_terminal() {
    let scratch = Scratch::new();
    Terminal::start(&scratch, r#""$0" demo"#).shows("m", "Machine:").is_restored("\x03", 0);
    Terminal::start(&scratch, r#""$0" nowhere"#).shows("", "expected a must-gather").is_restored("", 2);
    for (name, status) in [("TERM", 143), ("HUP", 129)] {
        let mut terminal = Terminal::start(&scratch, WITH_PID);
        terminal.shows("", "Machines by trouble");
        signal(&scratch, name);
        terminal.is_restored("", status);
    }
}

#[test]
fn notes_survive_a_crash_and_a_repacking_and_can_be_written_out() {
    let scratch = Scratch::with_demo("aws");
    let mut terminal = Terminal::start(&scratch, WITH_PID);
    terminal.shows("", "Instance requested").shows("\rAlook here\rM", "✎ look here");
    signal(&scratch, "KILL");
    scratch.write("moved.zip", crate::forms::zip(&scratch.files("aws")));
    let mut terminal = Terminal::start(&scratch, r#"cat moved.zip | "$0" -"#);
    terminal
        .shows("", "Machines by trouble")
        .shows("M", "✎ look here")
        .shows("w\r\r", "Wrote 1 mark")
        .is_restored("q", 0);
    assert!(scratch.read("timeline.md").contains("  - Note: look here"));
}

#[test]
fn a_file_that_is_rewritten_is_noticed() {
    let emptied = |_: &str| String::new();
    let as_long_as_before = |text: &str| text.replace("Machine", "Widgets");
    let longer = |text: &str| format!("one line more\n{text}");
    for rewrite in [emptied, as_long_as_before, longer] {
        let scratch = Scratch::with_demo("aws");
        let mut terminal = Terminal::start(&scratch, r#""$0" aws"#);
        terminal.shows("", "Machines by trouble");
        // A log that is still being read would be noticed too, and the count of changed files would vary.
        terminal.waits_for("P", "end of loading", |page| page.contains("0 problems") && !page.contains("loading"));
        terminal.shows("P", "Machines by trouble");
        for (name, bytes) in scratch.files("aws").iter().filter(|(name, _)| name.ends_with(".log")) {
            scratch.write(&format!("aws/{name}"), rewrite(&String::from_utf8_lossy(bytes)));
        }
        terminal.shows("z", "the file has changed since it was opened");
        terminal.shows("j", "reads the files again, since a file has changed on disk").is_restored("q", 0);
    }
}
