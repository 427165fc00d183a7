//! Opening a cluster: each stage's result goes to the next.

use std::sync::{Arc, OnceLock};

use super::names::ShortNames;
use super::pods::Pods;
use crate::bundle::{Bundle, Input, ReadOptions};
use crate::diagnose::{Diagnosis, Invocation};
use crate::diff::{Diff, Side};
use crate::episodes::Episodes;
use crate::error::Error;
use crate::lifecycle::History;
use crate::load::{Clock, Loaded, Progress};
use crate::model::Problem;
use crate::patterns::Census;
use crate::rules::Rules;
use crate::text::{Secrets, list_some, one_line};
use crate::timeline::{Filter, Rows};
use crate::vocab::{Scope, Source};

const PATHS_SHOWN: usize = 3;
const PROBLEMS_SHOWN: usize = 5;

/// A must-gather, or any other set of files about one cluster, read and diagnosed.
pub struct Cluster {
    pub(super) history: History,
    invocation: Invocation,
    judgement: OnceLock<Judgement>,
    pub(crate) names: ShortNames,
    /// Every entry, once step two has run.
    pub(super) whole: OnceLock<Rows>,
    pub(super) pods: OnceLock<Pods>,
}

struct Judgement {
    episodes: Episodes,
    diagnosis: Diagnosis,
}

impl Cluster {
    pub(crate) fn load(input: &Input, settings: &Settings) -> Result<Self, Error> {
        let cluster = Self::load_unjudged(input, settings)?;
        cluster.judgement();
        Ok(cluster)
    }

    /// For a command that may only list entries. The cluster is diagnosed if and when that is asked for.
    pub(crate) fn load_unjudged(input: &Input, settings: &Settings) -> Result<Self, Error> {
        Self::load_unless(input, settings, Loaded::is_empty)
    }

    /// For a command that shows objects, which need not say anything about machines.
    pub(crate) fn load_for_objects(input: &Input, settings: &Settings) -> Result<Self, Error> {
        Self::load_unless(input, settings, |loaded| loaded.is_empty() && !loaded.has_documents())
    }

    fn load_unless(input: &Input, settings: &Settings, is_empty: fn(&Loaded) -> bool) -> Result<Self, Error> {
        // Much of opening is one thread's work.
        let bundle = rayon::in_place_scope(|scope| {
            scope.spawn(|_| settings.rules.prepare());
            Bundle::open(input, settings.read)
        })?;
        let progress = Arc::clone(&settings.progress);
        let loaded = Loaded::from_bundle(bundle, &settings.rules, &settings.clock, settings.secrets, progress)?;
        if is_empty(&loaded) {
            return Err(nothing_read(input, &loaded.lifecycle.problems));
        }
        let history = History::of(loaded);
        Ok(Self {
            names: ShortNames::of(&history.roster),
            history,
            invocation: settings.invocation.clone().unwrap_or_else(|| invocation_of(input)),
            judgement: OnceLock::new(),
            whole: OnceLock::new(),
            pods: OnceLock::new(),
        })
    }

    /// What differs from `before`. The messages of `rows_before` and `rows` are compared.
    pub(crate) fn diff_from(&self, before: &Self, rows_before: &(Rows, Census), rows: &(Rows, Census)) -> Diff {
        let whole_logs = |machines| {
            let filter = Filter { machines: Some(machines), sources: Some(vec![Source::Node]), ..Filter::default() };
            before.rows(Scope::All, &filter, &|| false)
        };
        Diff::of(before.side(rows_before), self.side(rows), &whole_logs)
    }

    fn side<'a>(&'a self, (rows, census): &'a (Rows, Census)) -> Side<'a> {
        Side { history: &self.history, episodes: self.all_episodes(), diagnosis: self.diagnosis(), rows, census }
    }

    pub(crate) fn all_episodes(&self) -> &Episodes {
        &self.judgement().episodes
    }

    pub(super) fn diagnosis(&self) -> &Diagnosis {
        &self.judgement().diagnosis
    }

    fn judgement(&self) -> &Judgement {
        self.judgement.get_or_init(|| {
            let episodes = Episodes::recognise(&self.history);
            Judgement { diagnosis: Diagnosis::of(&self.history, &episodes, &self.invocation), episodes }
        })
    }
}

fn invocation_of(input: &Input) -> Invocation {
    let paths = match input {
        Input::Paths(paths) => paths.iter().map(|path| path.to_string_lossy()).collect(),
        Input::Memory(_) => Vec::new(),
    };
    Invocation::new(["machline".into(), "timeline".into()].into_iter().chain(paths))
}

fn nothing_read(input: &Input, problems: &[Problem]) -> Error {
    let paths: Vec<String> = match input {
        Input::Paths(paths) => paths.iter().map(|path| one_line(&path.to_string_lossy())).collect(),
        Input::Memory(_) => Vec::new(),
    };
    let reasons: String = problems.iter().take(PROBLEMS_SHOWN).map(|problem| format!("\n  {problem}")).collect();
    Error::NothingRead(format!(
        "nothing to read in {}; expected a must-gather (a folder or archive with namespaces/), CI artifacts, \
         a log, Kubernetes objects, tables of `oc get` or cloud audit records{reasons}",
        list_some(&paths, PATHS_SHOWN),
    ))
}

#[derive(Clone)]
pub(crate) struct Settings {
    pub(crate) read: ReadOptions,
    pub(crate) clock: Clock,
    pub(crate) secrets: Secrets,
    pub(crate) rules: Arc<Rules>,
    pub(crate) progress: Arc<Progress>,
    /// For the commands that findings suggest. Without one they name the paths that were opened.
    pub(crate) invocation: Option<Invocation>,
}

impl Settings {
    pub(crate) fn new(rules: Rules) -> Self {
        Self {
            read: ReadOptions::default(),
            clock: Clock::default(),
            secrets: Secrets::Masked,
            rules: Arc::new(rules),
            progress: Arc::default(),
            invocation: None,
        }
    }

    /// For a front end that can show any object.
    pub(crate) fn with_other_kinds(self) -> Self {
        Self { read: ReadOptions { other_kinds: true, ..self.read }, ..self }
    }
}
