//! Taking over the terminal, and giving it back on every way out: quit, error, panic or signal.

use std::io::{self, BufWriter, Stdout};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::Sender;

use crossterm::clipboard::CopyToClipboard;
use crossterm::event::{self, DisableBracketedPaste, EnableBracketedPaste};
use crossterm::style::{Print, ResetColor};
use crossterm::terminal::{EnterAlternateScreen, LeaveAlternateScreen, disable_raw_mode, enable_raw_mode};
use crossterm::{cursor, execute};
use ratatui::backend::CrosstermBackend;
use ratatui::layout::Size;
use ratatui::{Frame, Terminal};

use super::worker::Message;

/// Clicks and the wheel only. crossterm's own command also reports every movement, which would wake us.
const MOUSE_ON: &str = "\x1b[?1000h\x1b[?1006h";
const MOUSE_OFF: &str = "\x1b[?1006l\x1b[?1000l";
/// Enough for a whole frame to reach the terminal in one write.
const FRAME_BYTES: usize = 64 << 10;
/// The same as Rust's own.
const PANIC_EXIT_CODE: i32 = 101;

static TAKEN_OVER: AtomicBool = AtomicBool::new(false);

pub(crate) struct Screen {
    terminal: Terminal<CrosstermBackend<BufWriter<Stdout>>>,
}

fn take_over() -> io::Result<()> {
    enable_raw_mode()?;
    TAKEN_OVER.store(true, Ordering::SeqCst);
    execute!(io::stdout(), EnterAlternateScreen, EnableBracketedPaste, Print(MOUSE_ON))
}

fn give_back() {
    if TAKEN_OVER.swap(false, Ordering::SeqCst) {
        let _ = execute!(
            io::stdout(),
            Print(MOUSE_OFF),
            DisableBracketedPaste,
            ResetColor,
            LeaveAlternateScreen,
            cursor::Show
        );
        let _ = disable_raw_mode();
    }
}

fn forward_input(sender: &Sender<Message>) {
    loop {
        match event::read() {
            Ok(event) => {
                if sender.send(Message::Input(event)).is_err() {
                    return;
                }
            }
            Err(error) => {
                let _ = sender.send(Message::InputFailed(error));
                return;
            }
        }
    }
}

impl Screen {
    /// Also starts the threads that turn keys and signals into messages.
    pub(crate) fn enter(sender: &Sender<Message>) -> io::Result<Self> {
        let report = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            give_back();
            report(panic);
            // The panic may be on another thread, and the explorer must not draw on over it.
            std::process::exit(PANIC_EXIT_CODE);
        }));
        #[cfg(unix)]
        watch_signals(sender.clone())?;
        // We strip colour ourselves, and `--color always` must win over NO_COLOR.
        crossterm::style::force_color_output(true);
        let terminal = Terminal::new(CrosstermBackend::new(BufWriter::with_capacity(FRAME_BYTES, io::stdout())))?;
        let screen = Self { terminal };
        take_over()?;
        let sender = sender.clone();
        std::thread::spawn(move || forward_input(&sender));
        Ok(screen)
    }

    pub(crate) fn size(&self) -> io::Result<Size> {
        self.terminal.size()
    }

    pub(crate) fn draw(&mut self, draw: impl FnOnce(&mut Frame<'_>)) -> io::Result<()> {
        self.terminal.draw(draw).map(drop)
    }

    /// OSC 52, which also works over ssh. The terminal never says whether it obeyed.
    pub(crate) fn copy(&mut self, text: &str) -> io::Result<()> {
        execute!(self.terminal.backend_mut(), CopyToClipboard::to_clipboard_from(text))
    }

    /// Returns when the shell brings us back.
    pub(crate) fn suspend(&mut self) -> io::Result<()> {
        give_back();
        #[cfg(unix)]
        signal_hook::low_level::emulate_default_handler(signal_hook::consts::SIGTSTP)?;
        take_over()?;
        // Resizing forgets what is on the screen without asking the terminal where its cursor is.
        self.terminal.resize(self.terminal.size()?.into())
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        give_back();
    }
}

#[cfg(unix)]
fn watch_signals(sender: Sender<Message>) -> io::Result<()> {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP};
    let mut signals = signal_hook::iterator::Signals::new([SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP])?;
    std::thread::spawn(move || {
        for signal in signals.forever() {
            if signal == SIGTSTP {
                let _ = sender.send(Message::Suspend);
                continue;
            }
            // Held to the end, so that no frame is drawn on the restored screen.
            let _stdout = io::stdout().lock();
            give_back();
            let _ = signal_hook::low_level::emulate_default_handler(signal);
        }
    });
    Ok(())
}

#[cfg(all(test, unix))]
mod tests {
    use std::io::Read;

    use portable_pty::{CommandBuilder, PtySize, native_pty_system};

    /// No input makes the binary panic, so this test runs itself in a pseudo-terminal and panics there.
    #[test]
    fn a_panic_on_any_thread_restores_the_terminal() {
        if std::env::var_os("PANIC_NOW").is_some() {
            let _screen = super::Screen::enter(&std::sync::mpsc::channel().0).unwrap();
            std::thread::spawn(|| panic!("on purpose")).join().unwrap();
        }
        let pair = native_pty_system().openpty(PtySize::default()).unwrap();
        let mut command = CommandBuilder::new("sh");
        command.args(["-c", r#"PANIC_NOW=1 "$0" --nocapture a_panic_on_any_thread; echo ended $?; stty -a"#]);
        command.arg(std::env::current_exe().unwrap());
        pair.slave.spawn_command(command).unwrap();
        drop(pair.slave);
        let mut output = String::new();
        pair.master.try_clone_reader().unwrap().read_to_string(&mut output).unwrap();
        let (_, after_leaving) = output.split_once("\x1b[?1049l").unwrap();
        assert!(["on purpose", "ended 101", " icanon"].iter().all(|words| after_leaving.contains(words)), "{output}");
    }
}
