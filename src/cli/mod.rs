//! Arguments and wiring. Data goes to stdout; warnings and progress go to stderr.

mod args;
mod commands;
mod diff;
mod growing;
#[cfg(feature = "mcp")]
mod mcp;
mod objects;
mod options;
mod output;
mod remote;
mod triage;

use std::process::ExitCode;

use args::{Cli, Command};
use clap::{CommandFactory, FromArgMatches};
use options::program_name;
use output::{CommandResult, Health, print, say};
use remote::Remote;

use crate::report::save::Replace;

const EXIT_BROKEN_CLUSTER: u8 = 1;
/// The same as clap's for a wrong call.
const EXIT_FAILURE: u8 = 2;

/// The binary's entry point. Not part of the library's interface.
pub fn main() -> ExitCode {
    let matches = Cli::command().bin_name(program_name()).get_matches();
    let cli = Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    match run(cli) {
        Ok(Health::Fine) => ExitCode::SUCCESS,
        Ok(Health::Broken) => ExitCode::from(EXIT_BROKEN_CLUSTER),
        Err(failure) => {
            say(&failure.to_string());
            ExitCode::from(EXIT_FAILURE)
        }
    }
}

fn run(cli: Cli) -> CommandResult {
    match cli.command {
        None => commands::explore(&cli.input, &cli.view, cli.follow),
        Some(Command::Demo { list: true, .. }) => commands::list_demos(),
        Some(Command::Demo { name, write, common, view, .. }) => {
            commands::demo(name.as_deref(), write.as_deref(), &common, &view)
        }
        Some(Command::Timeline { input, filter, tail, format, follow: true }) => {
            growing::follow_timeline(&input, &filter, tail.tail, format)
        }
        Some(Command::Timeline { input, filter, tail, format, follow: false }) => {
            commands::timeline(&input.input()?, &input.common, &filter, tail.tail, format)
        }
        Some(Command::Patterns { input, which, format }) => commands::patterns(&input, &which, format),
        Some(Command::Diff { input, scope, format, verbose }) => diff::run(&input, scope, format, verbose),
        Some(Command::Objects { input, which, format }) => objects::run(&input, &which, format),
        #[cfg(feature = "mcp")]
        Some(Command::Mcp { input }) => mcp::run(&input),
        #[cfg(not(feature = "mcp"))]
        Some(Command::Mcp { .. }) => Err(output::Failure::lacking_feature("mcp")),
        Some(Command::Machines { about, format }) => commands::machines(&about, format),
        Some(Command::Diagnose { about, format, verbose, fail_on }) => {
            commands::diagnose(&about, format, verbose, fail_on)
        }
        Some(Command::Sources { input, scope, format }) => commands::sources(&input, scope, format),
        Some(Command::Report { input, filter, output, force }) => {
            commands::report(&input, &filter, &output, if force { Replace::Any } else { Replace::EmptyOrReport })
        }
        Some(Command::Triage { paths, paths_from, last, common, format, fail_on }) => {
            triage::run(paths, paths_from, last.get(), &common, format, fail_on)
        }
        Some(Command::Fetch { url, output, force, last, common }) => {
            Remote::new(&common.settings(false)?, common.all).fetch(&url, output.as_deref(), force, last.get())
        }
        Some(Command::Collect { output, watch, limit, cluster }) => {
            growing::collect(&cluster, &output, options::limits(&limit), watch)
        }
        Some(Command::Completions { shell }) => {
            // The generator panics on a closed pipe, so it gets a buffer.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "machline", &mut script);
            print(|out| out.write_all(&script))
        }
        Some(Command::Man) => print(|out| clap_mangen::Man::new(Cli::command()).render(out)),
    }
}
