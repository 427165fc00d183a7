//! Arguments and wiring. Data goes to stdout; warnings and progress go to stderr.

mod args;
mod commands;
mod options;
mod progress;
mod triage;

use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches};

use args::{Cli, Command};

use crate::error::Error;
use crate::text::clean;

/// Why a command did not do its job.
#[derive(Debug, thiserror::Error)]
enum Failure {
    #[error(transparent)]
    Input(#[from] Error),
    #[error("cannot write the output: {0}")]
    Output(#[from] io::Error),
    #[error("{0}")]
    Other(String),
}

/// Whether a command that did its job found an error in the cluster.
#[derive(Clone, Copy, PartialEq)]
enum Health {
    Fine,
    Broken,
}

type Outcome = Result<Health, Failure>;

/// The binary's entry point. Not part of the library's interface.
pub fn main() -> ExitCode {
    let cli = Cli::from_arg_matches(&grammar().get_matches()).unwrap_or_else(|error| error.exit());
    match run(cli) {
        Ok(Health::Fine) => ExitCode::SUCCESS,
        Ok(Health::Broken) => ExitCode::from(1),
        Err(failure) => {
            say(&failure.to_string());
            ExitCode::from(2)
        }
    }
}

/// `oc` runs a program named `oc-machline` for `oc machline`, and help should say so.
fn program_name() -> &'static str {
    let called = std::env::args_os().next().unwrap_or_default();
    match Path::new(&called).file_stem().and_then(|stem| stem.to_str()) {
        Some("oc-machline") => "oc machline",
        Some("kubectl-machline") => "kubectl machline",
        _ => "machline",
    }
}

fn grammar() -> clap::Command {
    Cli::command().bin_name(program_name())
}

fn run(cli: Cli) -> Outcome {
    match cli.command {
        None => commands::explore(&cli.input, &cli.view),
        Some(Command::Demo { list: true, .. }) => commands::list_demos(),
        Some(Command::Demo { name, write, common, view, .. }) => {
            commands::demo(name.as_deref(), write.as_deref(), &common, &view)
        }
        Some(Command::Timeline { input, filter, format }) => {
            commands::timeline(&input.input(), &input.common, &filter, format)
        }
        Some(Command::Machines { input, machines, format }) => commands::machines(&input, &machines, format),
        Some(Command::Diagnose { input, machines, format }) => commands::diagnose(&input, &machines, format),
        Some(Command::Sources { input, scope, format }) => commands::sources(&input, scope, format),
        Some(Command::Report { input, filter, output }) => commands::report(&input, &filter, &output),
        Some(Command::Triage { paths, paths_from, common, format }) => triage::run(paths, paths_from, &common, format),
        Some(Command::Completions { shell }) => {
            // The generator panics on a closed pipe, so it gets a buffer.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "machline", &mut script);
            print(|out| out.write_all(&script))
        }
        Some(Command::Man) => print(|out| clap_mangen::Man::new(Cli::command()).render(out)),
    }
}

/// Writes to stdout. A reader that stops early, like `head`, is not a failure.
fn print(write: impl FnOnce(&mut (dyn Write + Send)) -> io::Result<()>) -> Outcome {
    let mut out = BufWriter::with_capacity(64 << 10, io::stdout());
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(Health::Fine),
    }
}

/// Writes to stderr, which may be closed too.
fn say(message: &str) {
    let _ = writeln!(io::stderr(), "machline: {}", clean(message));
}
