//! The bundle's files, each with the plan for reading it.

use std::sync::Arc;

use rayon::prelude::*;

use super::plan::{Log, Plan};
use super::progress::Progress;
use super::survey::Survey;
use crate::bundle::Bundle;
use crate::model::{FileId, Problem};

pub(crate) struct Files {
    pub(crate) bundle: Bundle,
    plans: Vec<Plan>,
    pub(crate) progress: Arc<Progress>,
}

impl Files {
    pub(super) fn plan_all(bundle: Bundle, progress: Arc<Progress>) -> Self {
        let ids: Vec<FileId> = bundle.ids().collect();
        let plans = ids.par_iter().map(|&file| Plan::of(&bundle, file)).collect();
        Self { bundle, plans, progress }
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
        self.bundle.ids().filter_map(|file| Some((file, self.log(file)?)))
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
