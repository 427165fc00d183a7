//! The user's corrections to the files' clocks: `--year` and `--shift`.

use wildmatch::WildMatch;

use crate::bundle::Bundle;
use crate::error::Error;
use crate::model::FileId;
use crate::time::Span;

#[derive(Clone, Default)]
pub(crate) struct Clock {
    pub(crate) year: Option<i32>,
    pub(crate) shifts: Vec<Shift>,
}

/// `--shift GLOB=±DURATION`.
#[derive(Clone, Debug)]
pub(crate) struct Shift {
    pub(crate) written: String,
    glob: String,
    /// Matches the end of a path that starts with a slash.
    matcher: WildMatch,
    by: Span,
}

impl Shift {
    pub(crate) fn parse(text: &str) -> Result<Self, String> {
        let wrong = || "expected GLOB=±DURATION, such as 'journal*.log=-2h'".to_owned();
        let (glob, by) = text.rsplit_once('=').ok_or_else(wrong)?;
        Ok(Self {
            written: text.to_owned(),
            glob: glob.to_owned(),
            matcher: WildMatch::new(&format!("*/{}", glob.trim_start_matches("./"))),
            by: Span::parse(by).ok_or_else(wrong)?,
        })
    }

    fn applies_to(&self, bundle: &Bundle, id: FileId) -> bool {
        let file = bundle.file(id);
        // A file argument is known by its name alone, but the user may repeat the path as typed.
        let is_as_typed = file.named && self.glob.ends_with(&format!("/{}", file.name));
        is_as_typed || self.matcher.matches(&format!("/{}", file.path))
    }
}

impl Clock {
    /// The sum of the shifts that apply to a file.
    pub(super) fn shift_of(&self, bundle: &Bundle, file: FileId) -> Span {
        let mut total = Span::ZERO;
        for shift in &self.shifts {
            if shift.applies_to(bundle, file) {
                total = total + shift.by;
            }
        }
        total
    }

    pub(super) fn check_shifts(&self, bundle: &Bundle) -> Result<(), Error> {
        for shift in &self.shifts {
            if !bundle.ids().any(|id| shift.applies_to(bundle, id)) {
                let written = &shift.written;
                return Err(Error::Query(format!(
                    "--shift {written} matches no file; `machline sources` lists their names"
                )));
            }
        }
        Ok(())
    }
}
