//! How to open a cluster.

use std::sync::Arc;

use crate::bundle::ReadOptions;
use crate::load::{Clock, Progress};
use crate::rules::Rules;
use crate::text::Secrets;

#[derive(Clone)]
pub(crate) struct Settings {
    pub(crate) read: ReadOptions,
    pub(crate) clock: Clock,
    pub(crate) secrets: Secrets,
    pub(crate) rules: Arc<Rules>,
    pub(crate) progress: Arc<Progress>,
}

impl Settings {
    pub(crate) fn new(rules: Rules) -> Self {
        Self {
            read: ReadOptions::default(),
            clock: Clock::default(),
            secrets: Secrets::Masked,
            rules: Arc::new(rules),
            progress: Arc::default(),
        }
    }
}
