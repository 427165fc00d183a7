//! One function a command.

use std::fs;
use std::io::{self, IsTerminal};
use std::mem::ManuallyDrop;
use std::path::{Path, PathBuf};

use super::args::{AboutArgs, CommonArgs, FailOn, FilterArgs, InputArgs, PatternArgs, TextOrJson, ViewArgs};
use super::options::terminal_lacks_unicode;
use super::output::{CommandResult, Failure, Health, print, say};
use super::{growing, output};
use crate::bundle::Input;
use crate::cluster::{Against, Cluster, Settings, Sources};
use crate::diagnose::Invocation;
use crate::error::Error;
use crate::model::Problem;
use crate::patterns::{self, Census, Pattern, PatternOrder};
use crate::report::save::{self, Replace};
use crate::report::{self, Report, diagnosis, html};
use crate::text::count;
use crate::timeline::{Filter, Rows};
use crate::vocab::Scope;
use crate::{demo, tui};

const WARNINGS_SHOWN: usize = 10;
const DEMO_NAME_WIDTH: usize = 22;

/// The process ends right after, and freeing millions of entries one by one only delays that.
fn open(input: &Input, common: &CommonArgs, scope: Scope) -> Result<ManuallyDrop<Cluster>, Error> {
    open_with(input, &common.settings(scope == Scope::All)?)
}

fn open_with(input: &Input, settings: &Settings) -> Result<ManuallyDrop<Cluster>, Error> {
    let cluster =
        output::showing_progress(|| settings.progress.describe(), || Cluster::load_unjudged(input, settings))?;
    if matches!(input, Input::Paths(paths) if paths.len() > 1) && cluster.has_several_gathers() {
        say("these paths are gathers of one cluster, and are read as one; `machline diff BEFORE AFTER` compares them");
    }
    Ok(ManuallyDrop::new(cluster))
}

pub(super) fn warn(problems: &[Problem]) {
    let warnings = problems.iter().map(|problem| format!("warning: {problem}"));
    say_first(warnings, |more| format!("warning: {more} more problems; `machline sources` lists them all"));
}

pub(super) fn say_some(notes: &[String]) {
    say_first(notes.iter().cloned(), |more| format!("and {more} more"));
}

fn say_first(notes: impl ExactSizeIterator<Item = String>, of_the_rest: fn(usize) -> String) {
    let more = notes.len().saturating_sub(WARNINGS_SHOWN);
    notes.take(WARNINGS_SHOWN).chain((more > 0).then(|| of_the_rest(more))).for_each(|note| say(&note));
}

/// Reads the rest of the bundle if `scope` needs it.
fn rows(cluster: &Cluster, scope: Scope, filter: &Filter) -> Result<Rows, Error> {
    read_more(cluster, || cluster.rows(scope, filter, &|| false))
}

fn read_more<T>(cluster: &Cluster, read: impl FnOnce() -> T) -> Result<T, Error> {
    let read = output::showing_progress(|| cluster.progress().describe(), read);
    cluster.check_refusals()?;
    Ok(read)
}

pub(super) fn timeline(
    input: &Input,
    common: &CommonArgs,
    args: &FilterArgs,
    tail: Option<usize>,
    format: report::timeline::Format,
) -> CommandResult {
    common.show_zone_if(matches!(format, report::timeline::Format::Text | report::timeline::Format::Markdown));
    args.check_patterns()?;
    let scope = args.scope_or(Scope::Lifecycle);
    let cluster = open(input, common, scope)?;
    let filter = args.resolve(&cluster, common.tz)?;
    let report = Report::new(&cluster, filter.machines.as_deref(), common.style());
    let all = &rows(&cluster, scope, &filter)?;
    warn(all.timeline().problems());
    let last = tail.map(|lines| report::timeline::tail(report, all, lines)).filter(|last| last.len() < all.len());
    if let Some(last) = &last {
        say(&format!("the last {} of {}", last.len(), count(all.len(), "entry")));
    }
    let rows = last.as_ref().unwrap_or(all);
    if all.is_empty() {
        match scope {
            Scope::All => say("no entries match"),
            _ => say(&format!("no entries match in the {scope} scope; try --scope all")),
        }
    }
    let printed = print(|out| {
        report::timeline::write_heading(out, report, format)?;
        report::timeline::write_rows(out, report, rows, scope, format)
    });
    if let Some(changes) = cluster.changes() {
        say(&format!("warning: {changes}"));
    }
    printed
}

impl PatternArgs {
    /// What a machine's siblings lack is seldom in the lifecycle, where the rules would know it.
    pub(super) fn scope(&self) -> Scope {
        self.filter.scope_or(if self.against.is_some() { Scope::All } else { Scope::Lifecycle })
    }

    /// In order, and with a word on what they were held against. `rows` are those of `filter`.
    pub(super) fn find(
        &self,
        cluster: &Cluster,
        filter: &Filter,
        rows: &Rows,
    ) -> Result<(Vec<Pattern>, Option<String>), Error> {
        let against = match self.against.as_deref() {
            None => None,
            Some("siblings") => Some(Against::Siblings),
            Some("before") => Some(Against::Before(None)),
            Some(machine) => cluster.select(&[machine.to_owned()])?.map(Against::Machines),
        };
        let Some(against) = against else {
            return Ok((
                self.sort.unwrap_or(PatternOrder::Count).sorted(patterns::learn(&Census::of(rows, &|| false))),
                None,
            ));
        };
        let lacking = |what| Error::Query(format!("--against: {what}, with -m, --on or --since"));
        let baseline = cluster.baseline(self.scope(), filter, rows, &against, &|| false).map_err(lacking)?;
        let found =
            self.sort.unwrap_or(PatternOrder::Interest).sorted(patterns::contrast(rows, &baseline, false, &|| false));
        Ok((found, Some(format!("held against {} ({})", baseline.name, count(baseline.rows.len(), "entry")))))
    }
}

pub(super) fn patterns(input: &InputArgs, which: &PatternArgs, format: report::patterns::Format) -> CommandResult {
    input.common.show_zone_if(format == report::patterns::Format::Text);
    which.filter.check_patterns()?;
    let cluster = open(&input.input()?, &input.common, which.scope())?;
    let filter = which.filter.resolve(&cluster, input.common.tz)?;
    let order = which.sort.unwrap_or(PatternOrder::Count);
    // Interest goes by histograms, which `counted_rows` may lack.
    let found = if which.against.is_none() && order != PatternOrder::Interest {
        let (rows, census) = read_more(&cluster, || cluster.counted_rows(which.scope(), &filter))?;
        warn(rows.timeline().problems());
        order.sorted(patterns::learn(&census))
    } else {
        let rows = &rows(&cluster, which.scope(), &filter)?;
        warn(rows.timeline().problems());
        let (found, baseline) = which.find(&cluster, &filter, rows)?;
        say_some(baseline.as_slice());
        found
    };
    print(|out| report::patterns::write(out, Report::new(&cluster, None, input.common.style()), &found, format))
}

/// Calls `with` on a report about the machines that were asked for.
fn with_report(about: &AboutArgs, with: impl FnOnce(Report<'_>) -> CommandResult) -> CommandResult {
    let AboutArgs { input, machines, times } = about;
    let cluster = open_with(&input.input()?, &input.settings(false)?)?;
    let machines = cluster.select(&machines.machines)?;
    warn(cluster.problems());
    with(Report {
        period: times.period(&cluster, input.common.tz)?,
        ..Report::new(&cluster, machines.as_deref(), input.common.style())
    })
}

pub(super) fn machines(about: &AboutArgs, format: TextOrJson) -> CommandResult {
    about.input.common.show_zone_if(format == TextOrJson::Text);
    with_report(about, |report| match format {
        TextOrJson::Text => print(|out| report::machines::text(out, report)),
        TextOrJson::Json => print(|out| report::machines::json(out, report)),
    })
}

pub(super) fn diagnose(
    about: &AboutArgs,
    format: diagnosis::Format,
    is_verbose: bool,
    fail_on: FailOn,
) -> CommandResult {
    about.input.common.show_zone_if(matches!(format, diagnosis::Format::Text | diagnosis::Format::Markdown));
    with_report(about, |report| {
        print(|out| diagnosis::write(out, Report { is_verbose, ..report }, format))?;
        let fails = report.findings().iter().any(|finding| finding.severity >= fail_on.severity());
        Ok(if fails { Health::Broken } else { Health::Fine })
    })
}

pub(super) fn sources(input: &InputArgs, scope: Scope, format: TextOrJson) -> CommandResult {
    input.common.show_zone_if(format == TextOrJson::Text);
    let mut settings = input.common.settings(scope == Scope::All)?;
    settings.read.count_all = true;
    let cluster = open_with(&input.input()?, &settings)?;
    let report = Report::new(&cluster, None, input.common.style());
    let rows = &rows(&cluster, scope, &Filter::default())?;
    let sources = Sources::of(&cluster, rows);
    match format {
        TextOrJson::Text => print(|out| report::sources::text(&sources, out, report)),
        TextOrJson::Json => print(|out| report::sources::json(&sources, out)),
    }
}

pub(super) fn report(input: &InputArgs, args: &FilterArgs, output: &Path, replace: Replace) -> CommandResult {
    args.check_patterns()?;
    let is_stdout = output == Path::new("-");
    let opened = input.input()?;
    let inputs = input.common.files_read(&opened);
    if !is_stdout {
        save::check(output, &inputs, replace)?;
    }
    let scope = args.scope_or(Scope::Lifecycle);
    let cluster = open_with(&opened, &input.settings(scope == Scope::All)?)?;
    let filter = args.resolve(&cluster, input.common.tz)?;
    let report = Report::new(&cluster, filter.machines.as_deref(), input.common.style());
    let rows = &rows(&cluster, scope, &filter)?;
    warn(rows.timeline().problems());
    let page = html::page(report, &filter, rows).map_err(io::Error::from)?;
    if is_stdout {
        return print(|out| out.write_all(page.as_bytes()));
    }
    save::write(output, page.as_bytes(), &inputs, replace)?;
    say(&format!("wrote {} ({} kB)", output.display(), page.len().div_ceil(1000)));
    Ok(Health::Fine)
}

pub(super) fn explore(input: &InputArgs, view: &ViewArgs, follow: bool) -> CommandResult {
    let (common, is_terminal) = (&input.common, io::stdout().is_terminal());
    if is_terminal && input.paths.iter().any(|path| path == Path::new("-")) && io::stdin().is_terminal() {
        return Err(Failure::Other("- reads standard input, which is the terminal; pipe something in".to_owned()));
    }
    if follow && !is_terminal {
        return growing::follow_timeline(input, &view.filter, view.tail.tail, report::timeline::Format::Text);
    }
    if is_terminal && (follow || input.live) {
        view.filter.check_patterns()?;
        let follower = Box::new(input.follower(input.settings(true)?.with_other_kinds(), follow)?);
        let paths = common.files_read(&Input::Paths(input.paths.clone()));
        return open_explorer(tui::Snapshots::Following(follower), input.words(), paths, common, view);
    }
    explore_input(input.input()?, input.words(), input.settings(true)?, common, view)
}

/// `words` are the arguments that name the input.
fn explore_input(
    input: Input,
    words: Vec<String>,
    settings: Settings,
    common: &CommonArgs,
    view: &ViewArgs,
) -> CommandResult {
    if !io::stdout().is_terminal() {
        return timeline(&input, common, &view.filter, view.tail.tail, report::timeline::Format::Text);
    }
    view.filter.check_patterns()?;
    let paths = common.files_read(&input);
    open_explorer(tui::Snapshots::Of(input, Box::new(settings.with_other_kinds())), words, paths, common, view)
}

fn open_explorer(
    snapshots: tui::Snapshots,
    words: Vec<String>,
    paths: Vec<PathBuf>,
    common: &CommonArgs,
    view: &ViewArgs,
) -> CommandResult {
    let args = &view.filter;
    common.tz.show();
    let options = tui::ExplorerOptions {
        scope: args.scope_or(if args.narrows_entries() { Scope::Lifecycle } else { Scope::Key }),
        style: common.style(),
        ascii: view.ascii || terminal_lacks_unicode(),
        command: common.command_line(words),
        inputs: paths,
        state_folder: tui::state_folder(),
    };
    match tui::run(snapshots, options, &|cluster| args.resolve(cluster, common.tz)) {
        Ok(()) => Ok(Health::Fine),
        Err(tui::ExplorerError::Load(error)) => Err(error.into()),
        Err(tui::ExplorerError::Terminal(error)) => {
            Err(Failure::Other(format!("cannot use the terminal: {error}; `machline timeline` needs none")))
        }
    }
}

pub(super) fn list_demos() -> CommandResult {
    print(|out| {
        for scenario in demo::SCENARIOS.iter() {
            writeln!(out, "{:DEMO_NAME_WIDTH$} {}", scenario.name, scenario.about)?;
        }
        Ok(())
    })
}

pub(super) fn demo(name: Option<&str>, folder: Option<&Path>, common: &CommonArgs, view: &ViewArgs) -> CommandResult {
    let scenario = demo::find(name).map_err(Failure::Other)?;
    let files = scenario.files();
    let Some(folder) = folder else {
        let words = vec!["demo".to_owned(), scenario.name.to_owned()];
        let invocation = Some(Invocation::new(common.command_line(words.clone())));
        return explore_input(
            Input::Memory(files),
            words,
            Settings { invocation, ..common.settings(true)? },
            common,
            view,
        );
    };
    output::check_is_empty(folder)?;
    for (name, bytes) in &files {
        let path = folder.join(name);
        write_with_folders(&path, bytes)
            .map_err(|error| Failure::Other(format!("cannot write {}: {error}", path.display())))?;
    }
    say(&format!("wrote the made-up scenario {} to {}", scenario.name, folder.display()));
    Ok(Health::Fine)
}

fn write_with_folders(path: &Path, bytes: &[u8]) -> io::Result<()> {
    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder)?;
    }
    fs::write(path, bytes)
}
