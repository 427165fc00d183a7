//! The forms that a secret takes in plain text.
//!
//! A form is tried only where one of its cues is, so the search for cues is no prefilter that could fall behind the
//! forms: it is how they are found.

use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, MatchKind};

use super::cue::{Cue, Secret};
use super::{commands, headers, keys, named, prefixed, urls};

struct Form {
    /// In lower case. They are found in any case.
    cues: &'static [&'static str],
    find: fn(Cue<'_>) -> Option<Secret>,
}

const FORMS: &[Form] = &[
    Form { cues: named::CUES, find: named::find },
    Form { cues: &["authorization"], find: headers::authorization },
    Form { cues: &["bearer "], find: headers::bearer },
    Form { cues: &["cookie"], find: headers::cookie },
    Form { cues: &["://"], find: urls::after_scheme },
    Form { cues: &[urls::BAD_PORT], find: urls::taken_for_a_port },
    Form { cues: &["proxy=", "proxy: "], find: urls::of_proxy },
    Form { cues: commands::CUES, find: commands::find },
    // The bare name would be found in `sshPassword`, and hide the cue of that.
    Form { cues: &["sshpass -p"], find: commands::after_flag },
    Form { cues: prefixed::CUES, find: prefixed::find },
    Form { cues: &["private key"], find: keys::find },
];

struct CueSearch {
    cues: AhoCorasick,
    /// One for each cue.
    forms: Vec<&'static Form>,
}

static SEARCH: LazyLock<CueSearch> = LazyLock::new(|| {
    let (mut words, mut forms) = (Vec::new(), Vec::new());
    for form in FORMS {
        for cue in form.cues {
            words.push(cue);
            forms.push(form);
        }
    }
    #[expect(clippy::expect_used, reason = "the cues are constants, and going on without them would leak")]
    let cues = AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(words).expect("a few short words");
    CueSearch { cues, forms }
});

pub(super) fn has_cue(text: &str) -> bool {
    SEARCH.cues.is_match(&text.to_ascii_lowercase())
}

pub(super) fn secrets_in(text: &str) -> Vec<Secret> {
    let mut secrets: Vec<Secret> = Vec::new();
    // Only a search that minds case is vectorised.
    for hit in SEARCH.cues.find_iter(&text.to_ascii_lowercase()) {
        if secrets.last().is_some_and(|last| last.contains(&hit.start()) && hit.end() < last.end) {
            continue;
        }
        let form = SEARCH.forms[hit.pattern().as_usize()];
        let secret = (form.find)(Cue { text, start: hit.start(), end: hit.end() });
        secrets.extend(secret.filter(|secret| !secret.is_empty()));
    }
    secrets
}
