//! A line that is shown instead of the hints until the next key.

pub(crate) struct Notice {
    pub(crate) text: String,
    pub(crate) is_failure: bool,
}

impl Notice {
    pub(crate) fn info(text: impl Into<String>) -> Self {
        Self { text: text.into(), is_failure: false }
    }

    pub(crate) fn failure(text: impl Into<String>) -> Self {
        Self { text: text.into(), is_failure: true }
    }
}
