//! The bundle's files, each with the plan for reading it.

use std::sync::Arc;

use rayon::prelude::*;

use super::mixtures;
use super::plan::{LeftOut, Log, Plan, UNRECOGNISED};
use super::progress::Progress;
use super::survey::Survey;
use crate::bundle::{Bundle, Role};
use crate::error::Error;
use crate::model::{Entry, FileId, Form, Problem};
use crate::parse::mixture::Mixture;
use crate::rules::Rules;
use crate::text::Secrets;

pub(crate) struct Files {
    pub(crate) bundle: Bundle,
    plans: Vec<Plan>,
    logs: Vec<FileId>,
    pub(crate) secrets: Secrets,
    pub(crate) progress: Arc<Progress>,
}

impl Files {
    pub(super) fn plan_all(
        mut bundle: Bundle,
        rules: &Rules,
        secrets: Secrets,
        progress: Arc<Progress>,
    ) -> Result<Self, Error> {
        let ids: Vec<FileId> = bundle.ids().collect();
        let look_at = |&file: &FileId| (Plan::of(&bundle, file), mixtures::split(&bundle, file, rules));
        let (mut plans, mixtures): (Vec<Plan>, Vec<Option<Mixture>>) = ids.par_iter().map(look_at).unzip();
        for (whole, mixture) in ids.into_iter().zip(mixtures) {
            let Some(Mixture { parts, prose_lines, foreign_tables, .. }) = mixture else { continue };
            if parts.is_empty() {
                if !matches!(plans[whole.index()], Plan::Foreign(_) | Plan::Unread(_)) {
                    plans[whole.index()] = Plan::unread(&bundle, whole, UNRECOGNISED);
                }
                continue;
            }
            plans[whole.index()] = Plan::Mixture(LeftOut { prose_lines, foreign_tables });
            for part in parts {
                bundle.add_part(whole, part.text, part.path.as_deref())?;
                plans.push(Plan::of_part(&bundle, whole, part.kind));
            }
        }
        let logs = bundle.ids().filter(|file| matches!(plans[file.index()], Plan::Log(_))).collect();
        Ok(Self { bundle, plans, logs, secrets, progress })
    }

    /// Tells apart the entries that come from one line.
    pub(crate) fn record(&self, entry: &Entry) -> u64 {
        match (entry.form(), &self.bundle.file(entry.file()).part) {
            (Form::Composed, _) => entry.offset(),
            (_, Some(part)) => part.record_at(entry.offset()).into(),
            (_, None) => 0,
        }
    }

    pub(crate) fn url(&self, file: FileId) -> Option<&str> {
        self.bundle.file(file).url.as_deref()
    }

    /// Of a log, or of a list of Events.
    pub(crate) fn namespace(&self, file: FileId) -> Option<&str> {
        match &self.bundle.file(file).role {
            Role::Events { namespace } => Some(namespace),
            _ => self.log(file)?.namespace.as_deref(),
        }
    }

    pub(crate) fn pod(&self, file: FileId) -> Option<&str> {
        self.log(file)?.pod.as_deref()
    }

    pub(crate) fn is_summary(&self, file: FileId) -> bool {
        matches!(self.plan(file), Plan::Summary)
    }

    /// Whether a file is an earlier state of the cluster that another input holds whole.
    pub(crate) fn is_snapshot(&self, file: FileId) -> bool {
        self.bundle.has_must_gather && matches!(self.bundle.file(file).role, Role::Insights(_))
    }

    pub(crate) fn plan(&self, file: FileId) -> &Plan {
        &self.plans[file.index()]
    }

    pub(crate) fn log(&self, file: FileId) -> Option<&Log> {
        match self.plan(file) {
            Plan::Log(log) => Some(log),
            _ => None,
        }
    }

    pub(crate) fn logs(&self) -> impl Iterator<Item = (FileId, &Log)> {
        self.logs.iter().filter_map(|&file| Some((file, self.log(file)?)))
    }

    pub(crate) fn name(&self, file: FileId) -> &str {
        &self.bundle.file(file).name
    }

    /// What the two ends of a log show. `None` for an empty one.
    pub(crate) fn survey<'a>(&self, file: FileId, log: &'a Log) -> Result<Option<&'a Survey>, &'a str> {
        let take = || Survey::take(&self.bundle, file, log.dialect, log.loose).map_err(|error| error.to_string());
        match log.survey.get_or_init(take) {
            Ok(survey) => Ok(survey.as_ref()),
            Err(reason) => Err(reason),
        }
    }

    pub(super) fn problem(&self, file: FileId, line: Option<u32>, reason: &str) -> Problem {
        Problem::new(self.name(file), line, reason)
    }

    /// What is wrong with whole files, among those that were opened so far.
    pub(super) fn problems(&self) -> Vec<Problem> {
        let mut problems = self.bundle.problems.clone();
        for file in self.bundle.ids() {
            if let Plan::Unread(reason) = self.plan(file) {
                problems.push(self.problem(file, None, reason));
            }
            if let Some(damage) = self.bundle.damage(file) {
                problems.push(self.problem(file, None, damage));
            }
        }
        problems
    }
}
