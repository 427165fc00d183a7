//! One function a command.

use std::io::IsTerminal;
use std::mem::ManuallyDrop;
use std::path::{Path, PathBuf};

use super::args::{CommonArgs, FilterArgs, InputArgs, MachineArgs, TextOrJson, ViewArgs};
use super::{Failure, Health, Outcome, print, program_name, progress, say};
use crate::bundle::Input;
use crate::cluster::Cluster;
use crate::error::Error;
use crate::model::Problem;
use crate::report::sources::Sources;
use crate::report::{self, Report, diagnosis, html, save};
use crate::timeline::{Filter, Rows};
use crate::vocab::{Scope, Severity};
use crate::{demo, tui};

const WARNINGS_SHOWN: usize = 10;

/// The process ends right after, and freeing millions of entries one by one only delays that.
fn open(input: &Input, common: &CommonArgs, scope: Scope) -> Result<ManuallyDrop<Cluster>, Error> {
    let settings = common.settings(scope == Scope::All)?;
    progress::showing(|| settings.progress.describe(), || Cluster::load(input, &settings)).map(ManuallyDrop::new)
}

fn warn(problems: &[Problem]) {
    problems.iter().take(WARNINGS_SHOWN).for_each(|problem| say(&format!("warning: {problem}")));
    if problems.len() > WARNINGS_SHOWN {
        say(&format!("warning: {} more problems; `machline sources` lists them all", problems.len() - WARNINGS_SHOWN));
    }
}

/// Reads the rest of the bundle if `scope` needs it.
fn rows(cluster: &Cluster, scope: Scope, filter: &Filter) -> Result<Rows, Error> {
    let files = &cluster.history.files;
    let rows = progress::showing(|| files.progress.describe(), || cluster.rows(scope, filter, &|| false));
    files.bundle.check_refusals()?;
    Ok(rows)
}

pub(super) fn timeline(
    input: &Input,
    common: &CommonArgs,
    args: &FilterArgs,
    format: report::timeline::Format,
) -> Outcome {
    args.partial()?;
    let scope = args.scope_or(Scope::Lifecycle);
    let cluster = open(input, common, scope)?;
    let filter = args.resolve(&cluster)?;
    let report = Report { cluster: &cluster, machines: filter.machines.as_deref(), style: common.style() };
    let rows = &rows(&cluster, scope, &filter)?;
    warn(rows.timeline().problems());
    if rows.is_empty() {
        say(&format!(
            "no entries match{}",
            if scope == Scope::All { String::new() } else { format!(" in the {scope} scope; try --scope all") }
        ));
    }
    print(|out| report::timeline::write(out, report, rows, format))
}

/// Calls `with` on a report about the machines that were asked for.
fn with_report(input: &InputArgs, machines: &MachineArgs, with: impl FnOnce(Report<'_>) -> Outcome) -> Outcome {
    let cluster = open(&input.input(), &input.common, Scope::Lifecycle)?;
    let machines = cluster.select(&machines.machines)?;
    warn(cluster.problems());
    with(Report { cluster: &cluster, machines: machines.as_deref(), style: input.common.style() })
}

pub(super) fn machines(input: &InputArgs, machines: &MachineArgs, format: TextOrJson) -> Outcome {
    let write = if format == TextOrJson::Json { report::machines::json } else { report::machines::text };
    with_report(input, machines, |report| print(|out| write(out, report)))
}

pub(super) fn diagnose(input: &InputArgs, machines: &MachineArgs, format: diagnosis::Format) -> Outcome {
    with_report(input, machines, |report| {
        print(|out| diagnosis::write(out, report, format))?;
        Ok(if report.findings().iter().any(|finding| finding.severity == Severity::Error) {
            Health::Broken
        } else {
            Health::Fine
        })
    })
}

pub(super) fn sources(input: &InputArgs, scope: Scope, format: TextOrJson) -> Outcome {
    let cluster = open(&input.input(), &input.common, scope)?;
    let report = Report { cluster: &cluster, machines: None, style: input.common.style() };
    let rows = &rows(&cluster, scope, &Filter::default())?;
    let sources = Sources::of(&cluster, rows);
    print(|out| if format == TextOrJson::Json { sources.json(out) } else { sources.text(out, report) })
}

pub(super) fn report(input: &InputArgs, args: &FilterArgs, output: &Path) -> Outcome {
    args.partial()?;
    let scope = args.scope_or(Scope::Lifecycle);
    let cluster = open(&input.input(), &input.common, scope)?;
    let filter = args.resolve(&cluster)?;
    let report = Report { cluster: &cluster, machines: filter.machines.as_deref(), style: input.common.style() };
    let rows = &rows(&cluster, scope, &filter)?;
    warn(rows.timeline().problems());
    let page = html::page(report, rows);
    if output == Path::new("-") {
        return print(|out| out.write_all(page.as_bytes()));
    }
    let inputs: Vec<PathBuf> = input.paths.iter().chain(&input.common.rules).cloned().collect();
    save::beside_inputs(output, page.as_bytes(), &inputs).map_err(Failure::Other)?;
    say(&format!("wrote {} ({} kB)", output.display(), page.len().div_ceil(1000)));
    Ok(Health::Fine)
}

pub(super) fn explore(input: &InputArgs, view: &ViewArgs) -> Outcome {
    let words = input.paths.iter().map(|path| path.to_string_lossy().into_owned()).collect();
    explore_input(input.input(), words, &input.common, view)
}

/// `words` are the arguments that name the input.
fn explore_input(input: Input, words: Vec<String>, common: &CommonArgs, view: &ViewArgs) -> Outcome {
    let args = &view.filter;
    if !std::io::stdout().is_terminal() {
        return timeline(&input, common, args, report::timeline::Format::Text);
    }
    args.partial()?;
    let paths = if let Input::Paths(paths) = &input { paths.clone() } else { Vec::new() };
    if paths.iter().any(|path| path == Path::new("-")) && std::io::stdin().is_terminal() {
        return Err(Failure::Other("- reads standard input, which is the terminal; pipe something in".to_owned()));
    }
    let mut settings = common.settings(true)?;
    // A mapped file that shrinks kills the process with no chance to restore the terminal.
    settings.read.mmap = false;
    let options = tui::ExplorerOptions {
        scope: args.scope_or(if args.narrows_entries() { Scope::Lifecycle } else { Scope::Key }),
        style: common.style(),
        ascii: view.ascii || terminal_lacks_unicode(),
        command: program_name().split(' ').map(str::to_owned).chain(words).chain(common.reading_flags()).collect(),
        inputs: paths,
        state_folder: tui::state_folder(),
    };
    match tui::run(input, settings, options, &|cluster| args.resolve(cluster)) {
        Ok(()) => Ok(Health::Fine),
        Err(tui::ExplorerError::Load(error)) => Err(error.into()),
        Err(tui::ExplorerError::Terminal(error)) => {
            Err(Failure::Other(format!("cannot use the terminal: {error}; `machline timeline` needs none")))
        }
    }
}

fn terminal_lacks_unicode() -> bool {
    let variable = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
    let locale = ["LC_ALL", "LC_CTYPE", "LANG"].into_iter().find_map(variable);
    locale.is_some_and(|locale| !locale.to_ascii_lowercase().contains("utf"))
        || variable("TERM").is_some_and(|term| term.starts_with("vt") || term == "dumb")
}

pub(super) fn list_demos() -> Outcome {
    print(|out| {
        demo::SCENARIOS.iter().try_for_each(|scenario| writeln!(out, "{:22} {}", scenario.name, scenario.about))
    })
}

pub(super) fn demo(name: Option<&str>, folder: Option<&Path>, common: &CommonArgs, view: &ViewArgs) -> Outcome {
    let scenario = demo::find(name).map_err(Failure::Other)?;
    let files = scenario.files();
    let Some(folder) = folder else {
        return explore_input(Input::Memory(files), vec!["demo".to_owned(), scenario.name.to_owned()], common, view);
    };
    if folder.read_dir().is_ok_and(|mut entries| entries.next().is_some()) {
        return Err(Failure::Other(format!("{} is not empty; name a new folder", folder.display())));
    }
    for (name, bytes) in &files {
        let path = folder.join(name);
        let written = path.parent().map_or(Ok(()), std::fs::create_dir_all).and_then(|()| std::fs::write(&path, bytes));
        written.map_err(|error| Failure::Other(format!("cannot write {}: {error}", path.display())))?;
    }
    say(&format!("wrote the made-up scenario {} to {}", scenario.name, folder.display()));
    Ok(Health::Fine)
}
