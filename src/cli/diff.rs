//! Running `diff`: both sides are read at once.

use std::mem::ManuallyDrop;
use std::path::{Path, PathBuf};

use super::args::InputArgs;
use super::commands::say_some;
use super::output::{self, CommandResult, Failure, print};
use crate::bundle::Input;
use crate::cluster::{Cluster, Settings};
use crate::diagnose::Invocation;
use crate::error::Error;
use crate::report::Report;
use crate::report::diff::{self, Comparison, Format};
use crate::timeline::Filter;
use crate::vocab::Scope;

pub(super) fn run(input: &InputArgs, scope: Scope, format: Format, is_verbose: bool) -> CommandResult {
    let common = &input.common;
    common.show_zone_if(format != Format::Json);
    let miscounted = || Failure::Other("diff takes two paths, BEFORE and AFTER, or one and --live".to_owned());
    if input.paths.len() + usize::from(input.live) != 2 {
        return Err(miscounted());
    }
    if input.paths.iter().filter(|&path| path == Path::new("-")).count() > 1 {
        return Err(Failure::Other("only one side can be standard input".to_owned()));
    }
    let Input::Paths(paths) = input.input()? else { return Err(miscounted()) };
    let [before, after] = &paths[..] else { return Err(miscounted()) };
    let (settings, words) = (common.settings(scope == Scope::All)?, input.words());

    let read = |path: &PathBuf, words: &[String]| {
        let invocation = Some(Invocation::new(common.command_line([&["timeline".to_owned()], words].concat())));
        let settings = Settings { invocation, ..settings.clone() };
        let cluster = ManuallyDrop::new(Cluster::load(&Input::Paths(vec![path.clone()]), &settings)?);
        let rows = cluster.counted_rows(scope, &Filter::default());
        cluster.check_refusals()?;
        Ok::<_, Error>((cluster, rows))
    };
    // Threads of their own: one of the pool that waits for a lazy value could be the one that is to compute it.
    let read_both = || {
        std::thread::scope(|threads| {
            let before = threads.spawn(|| read(before, &words[..1]));
            let after = read(after, &words[1..]);
            (before.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)), after)
        })
    };
    let (before, after) = output::showing_progress(|| "Reading both sides".to_owned(), read_both);
    let ((before, rows_before), (after, rows_after)) = (before?, after?);
    for (side, (rows, _)) in [("BEFORE", &rows_before), ("AFTER", &rows_after)] {
        say_some(&Vec::from_iter(rows.timeline().problems().iter().map(|it| format!("warning: in {side}, {it}"))));
    }
    let diff = &after.diff_from(&before, &rows_before, &rows_after);
    let report = |cluster| Report { is_verbose, ..Report::new(cluster, None, common.style()) };
    print(|out| diff::write(out, Comparison { before: report(&before), after: report(&after), diff, scope }, format))
}
