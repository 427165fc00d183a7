//! An entry whose text is composed from an object or a cloud record.

use crate::model::{Component, Statement};
use crate::text::clean;
use crate::time::Timestamp;
use crate::vocab::{Level, Source};

#[derive(Clone, Debug)]
pub(crate) struct Composed {
    pub(crate) time: Timestamp,
    pub(crate) source: Source,
    pub(crate) level: Level,
    pub(crate) component: Box<str>,
    /// The component whose container it is about.
    pub(crate) about: Option<Component>,
    pub(crate) message: Box<str>,
    /// The time field's line within its item, from 0; `None` when it stands for the whole item.
    pub(crate) line: Option<u32>,
    /// Where to look for identities instead of the message, which may name a caller.
    pub(crate) subjects: Option<Box<str>>,
    pub(crate) statements: Vec<Statement>,
    /// That of an Event.
    pub(crate) namespace: Option<Box<str>>,
}

impl Composed {
    pub(crate) fn new(time: Timestamp, source: Source, component: &str, message: &str) -> Self {
        Self {
            time,
            source,
            level: Level::Info,
            component: crate::text::one_line(component).into(),
            message: clean(message.trim_end()).into(),
            about: None,
            line: None,
            subjects: None,
            statements: Vec::new(),
            namespace: None,
        }
    }

    pub(crate) fn says(&mut self, statement: Statement) -> &mut Self {
        self.statements.push(statement);
        self
    }

    pub(crate) fn warn_if(&mut self, bad: bool) -> &mut Self {
        if bad {
            self.level = Level::Warning;
        }
        self
    }
}
