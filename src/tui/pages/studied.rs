//! The pages that wait for a study.

use std::sync::Arc;

use super::patterns::{self, PatternList};
use super::sheet::Sheet;
use super::speakers;
use crate::cluster::view::PatternOrder;
use crate::text::count;
use crate::tui::context::ViewContext;
use crate::tui::study::{Study, StudyRequest, Topic};
use crate::tui::theme;
use crate::tui::view::describe_filter;

#[derive(Clone)]
pub(crate) struct Studied {
    pub(crate) request: StudyRequest,
    pub(crate) is_sent: bool,
    /// `None` while it is being made.
    pub(crate) study: Option<Arc<Study>>,
    pub(crate) order: PatternOrder,
}

impl Studied {
    pub(crate) fn new(request: StudyRequest) -> Self {
        let order = if request.topic == Topic::Patterns { PatternOrder::Count } else { PatternOrder::Interest };
        Self { request, is_sent: false, study: None, order }
    }

    pub(super) fn write(&self, sheet: &mut Sheet, context: &ViewContext<'_>) -> String {
        match self.study.as_deref() {
            None => sheet.text("Reading…", theme::QUIET),
            Some(Study::Refused(reason)) => sheet.text(&format!("There is nothing to show: {reason}."), theme::PLAIN),
            Some(Study::Speakers(found)) => speakers::write(sheet, found),
            Some(Study::Pods(pods)) => speakers::write_pods(sheet, pods),
            Some(Study::Patterns { patterns, entries, against }) => {
                let found = PatternList { patterns, entries: *entries, against: against.as_deref() };
                patterns::write(sheet, context, &self.request, &found, self.order);
            }
        }
        self.title(context)
    }

    fn title(&self, context: &ViewContext<'_>) -> String {
        let StudyRequest { topic, scope, filter, .. } = &self.request;
        let name = match topic {
            Topic::Patterns => "Patterns".to_owned(),
            Topic::Difference { .. } => "Difference".to_owned(),
            Topic::Moment { entry, .. } => format!("Around {}", entry.clock()),
            Topic::Speakers => "Who logged".to_owned(),
            Topic::Pods(_) => "Pods".to_owned(),
        };
        let mut parts = vec![name];
        let lead = if filter.on.is_some() { "on " } else { "" };
        match filter.on.as_deref().or(filter.machines.as_deref()) {
            Some([only]) => parts.push(format!("{lead}{}", context.short_name(*only))),
            Some(several) => parts.push(format!("{lead}{}", count(several.len(), "machine"))),
            None => {}
        }
        if !matches!(topic, Topic::Moment { .. } | Topic::Pods(_)) {
            parts.push(scope.to_string());
        }
        parts.extend(describe_filter(filter));
        parts.join(" · ")
    }
}
