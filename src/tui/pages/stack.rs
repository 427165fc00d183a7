//! The open pages. Only the last one is in sight.

use ratatui::layout::Rect;

use super::page::{Page, PageKind, PageState};
use super::studied::Studied;
use crate::tui::context::ViewContext;

pub(crate) struct PageStack {
    area: Rect,
    pages: Vec<Page>,
}

impl PageStack {
    pub(crate) fn new(area: Rect) -> Self {
        Self { area, pages: Vec::new() }
    }

    pub(crate) fn top(&self) -> Option<&Page> {
        self.pages.last()
    }

    pub(crate) fn top_mut(&mut self) -> Option<&mut Page> {
        self.pages.last_mut()
    }

    /// Pressing a page's own key again closes it.
    pub(crate) fn toggle(&mut self, kind: PageKind, context: &ViewContext<'_>) {
        if self.top().is_some_and(|page| page.kind == kind) {
            self.close_top();
        } else {
            self.pages.push(Page::new(kind, PageState::default(), self.area, context));
        }
    }

    pub(crate) fn push_study(&mut self, studied: Studied, context: &ViewContext<'_>) {
        let kind = PageKind::Study(studied.request.topic);
        self.pages.push(Page::new(
            kind,
            PageState { studied: Some(studied), ..PageState::default() },
            self.area,
            context,
        ));
    }

    pub(crate) fn waiting_for(&mut self, generation: u64) -> Option<&mut Page> {
        self.pages
            .iter_mut()
            .find(|page| page.state.studied.as_ref().is_some_and(|studied| studied.request.generation == generation))
    }

    pub(crate) fn close_top(&mut self) {
        self.pages.pop();
    }

    pub(crate) fn take_all(&mut self) -> Vec<Page> {
        std::mem::take(&mut self.pages)
    }

    pub(crate) fn put_back(&mut self, pages: Vec<Page>) {
        self.pages = pages;
        // A study that was left unfinished has been cancelled since.
        for studied in self.pages.iter_mut().filter_map(|page| page.state.studied.as_mut()) {
            studied.is_sent = studied.study.is_some();
        }
    }

    pub(crate) fn resize(&mut self, area: Rect, context: &ViewContext<'_>) {
        self.area = area;
        self.rebuild(|_| true, context);
    }

    pub(crate) fn rebuild(&mut self, is_stale: impl Fn(PageKind) -> bool, context: &ViewContext<'_>) {
        for page in &mut self.pages {
            if is_stale(page.kind) {
                page.rebuild(self.area, context);
            }
        }
    }
}
