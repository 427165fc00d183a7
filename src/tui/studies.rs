//! What keys do on the pages of patterns, components and pods.

use std::sync::Arc;

use super::context::Workspace;
use super::keymap::{Action, Direction};
use super::pages::page::PageKind;
use super::pages::sheet::LineAction;
use super::pages::stack::PageStack;
use super::pages::studied::Studied;
use super::panes::main_screen::MainScreen;
use super::study::{Study, StudyRequest, Topic};
use super::view::{TimelineQuery, next_of};
use crate::cluster::view::{PatternChoice, PatternOrder};
use crate::time::Span;

/// How far back a moment reaches at first, and at the least and the most.
const FIRST_REACH: Span = Span::minutes(2);
const SHORTEST_REACH: Span = Span::seconds(4);
const LONGEST_REACH: Span = Span::hours(48);

/// One line of a study, as a filter.
pub(super) enum Pick {
    Pattern(PatternChoice),
    Speaker(String),
    Everything,
}

impl Pick {
    pub(super) fn apply(self, query: &mut TimelineQuery, hides: bool) {
        match self {
            Self::Pattern(pattern) if hides => query.filter.hidden_patterns.push(pattern),
            Self::Pattern(pattern) => query.filter.only_pattern = Some(pattern),
            Self::Speaker(name) => query.choose_speaker(&name, hides),
            Self::Everything => {}
        }
    }
}

pub(super) enum AfterStudy {
    Done,
    /// Leave the page for these of its rows.
    Show(Box<StudyRequest>, Pick),
}

/// Numbers the requests, so that a study finds the page that asked for it.
#[derive(Default)]
pub(super) struct Studies {
    generation: u64,
}

/// The parts of the explorer that a study's keys may change.
pub(super) struct Explorer<'a> {
    pub(super) workspace: &'a Workspace,
    pub(super) panes: &'a mut MainScreen,
    pub(super) pages: &'a mut PageStack,
}

impl Studies {
    /// `None` if the action is no study's.
    pub(super) fn act(&mut self, action: Action, app: &mut Explorer<'_>) -> Option<AfterStudy> {
        match app.pages.top().and_then(|page| page.state.studied.clone()) {
            Some(studied) => self.act_on(&studied, action, app).or_else(|| self.open_for(action, app)),
            None => self.open_for(action, app),
        }
    }

    fn open_for(&mut self, action: Action, app: &mut Explorer<'_>) -> Option<AfterStudy> {
        let topic = match action {
            Action::Patterns => Topic::Patterns,
            Action::Speakers => Topic::Speakers,
            Action::Difference => {
                Topic::Difference { against_before: app.panes.timeline.query().filter.since.is_some() }
            }
            Action::Moment => Topic::Moment { entry: app.panes.timeline.current()?, reach: FIRST_REACH },
            Action::Pods => Topic::Pods(app.panes.machine_in_hand()?),
            _ => return None,
        };
        let was_open = app.pages.top().is_some_and(|page| page.kind == PageKind::Study(topic));
        app.pages.take_all();
        if !was_open {
            self.push(topic, None, app);
        }
        Some(AfterStudy::Done)
    }

    fn push(&mut self, topic: Topic, order: Option<PatternOrder>, app: &mut Explorer<'_>) {
        self.generation += 1;
        let query = app.panes.timeline.query();
        let studied = Studied::new(StudyRequest::new(
            self.generation,
            topic,
            query.scope,
            query.filter_for(app.panes.machines.shown()),
        ));
        let order = order.unwrap_or(studied.order);
        app.pages.push_study(Studied { order, ..studied }, &app.panes.context(app.workspace));
    }

    fn replace(&mut self, topic: Topic, old: &Studied, app: &mut Explorer<'_>) {
        app.pages.close_top();
        self.push(topic, Some(old.order), app);
    }

    fn act_on(&mut self, studied: &Studied, action: Action, app: &mut Explorer<'_>) -> Option<AfterStudy> {
        let topic = studied.request.topic;
        let show = |pick| Some(AfterStudy::Show(Box::new(studied.request.clone()), pick));
        match (action, topic) {
            (Action::Open | Action::OnlyThis, _) => {
                return selected(studied, app.pages).map_or(Some(AfterStudy::Done), show);
            }
            (Action::Moment, Topic::Moment { .. }) | (Action::WrittenOn, Topic::Pods(_)) => {
                return show(Pick::Everything);
            }
            (Action::HideThis | Action::HidePattern, _) => match selected(studied, app.pages) {
                Some(pattern @ Pick::Pattern(_)) => {
                    pattern.apply(app.panes.timeline.change_query(), true);
                    app.pages.rebuild(|kind| kind == PageKind::Study(topic), &app.panes.context(app.workspace));
                }
                Some(speaker) => {
                    speaker.apply(app.panes.timeline.change_query(), true);
                    self.replace(topic, studied, app);
                }
                None => {}
            },
            (Action::Sort, _) => {
                let page = app.pages.top_mut()?;
                page.state.studied.as_mut()?.order = next_of(PatternOrder::ALL, studied.order);
                page.restart(&app.panes.context(app.workspace));
            }
            (Action::Zoom(direction), Topic::Moment { entry, reach }) => {
                let reach = if direction == Direction::Back { reach * 2 } else { Span::nanos(reach.as_nanos() / 2) };
                self.replace(Topic::Moment { entry, reach: reach.clamp(SHORTEST_REACH, LONGEST_REACH) }, studied, app);
            }
            (Action::Difference, Topic::Difference { against_before }) => {
                self.replace(Topic::Difference { against_before: !against_before }, studied, app);
            }
            // The page stays, and is made anew of the changed view.
            (
                Action::Zoom(_) | Action::Pan(_) | Action::Level | Action::Scope | Action::WrittenOn | Action::Clear,
                _,
            ) => {
                app.panes.timeline.change_query().scope = studied.request.scope;
                app.panes.act(action, app.workspace);
                self.replace(topic, studied, app);
            }
            _ => return None,
        }
        Some(AfterStudy::Done)
    }
}

fn selected(studied: &Studied, pages: &PageStack) -> Option<Pick> {
    let LineAction::Item(at) = pages.top()?.selected_action()? else { return None };
    Some(match &**studied.study.as_ref()? {
        Study::Patterns { patterns, .. } => Pick::Pattern(patterns.get(at)?.choice.clone()),
        Study::Speakers(speakers) => Pick::Speaker(speakers.get(at)?.name.clone()),
        Study::Pods(pods) => Pick::Speaker(pods.get(at)?.pod.name.clone()),
        Study::Refused(_) => return None,
    })
}

/// The request of the page in sight, once.
pub(super) fn take_request(pages: &mut PageStack) -> Option<StudyRequest> {
    let studied = pages.top_mut()?.state.studied.as_mut().filter(|studied| !studied.is_sent)?;
    studied.is_sent = true;
    Some(studied.request.clone())
}

pub(super) fn deliver(generation: u64, study: Study, app: &mut Explorer<'_>) {
    let Some(page) = app.pages.waiting_for(generation) else { return };
    if let Some(studied) = &mut page.state.studied {
        studied.study = Some(Arc::new(study));
    }
    page.restart(&app.panes.context(app.workspace));
}
