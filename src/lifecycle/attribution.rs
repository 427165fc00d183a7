//! Deciding whose each fact is.

use crate::identity::{Guesses, Roster};
use crate::model::{Fact, Whose};
use crate::timeline::Timeline;
use crate::vocab::{Source, Via};

/// A fact is about the machine that it names, else the only one that its line mentions, else whoever its time fits.
pub(super) fn whose(fact: &Fact, roster: &Roster, guesses: &Guesses, timeline: &Timeline) -> Whose {
    if let Some(id) = roster.subject(fact) {
        let by_guessed_request =
            fact.says.request.as_deref().is_some_and(|request| guesses.is_guessed_request(request))
                && roster.named_in(fact).is_none();
        return if by_guessed_request { Whose::Probably(id) } else { Whose::Sure(id) };
    }
    if let Some(id) = roster.guessed_writer(fact.entry.file()) {
        return Whose::Probably(id);
    }
    let guess = guesses.about(&fact.entry);
    // A host's line is about that host, whomever it mentions.
    if fact.says.machine.is_none()
        && fact.entry.source() != Source::Node
        && let [only] = timeline.links(&fact.entry).listed
    {
        // A line that was given to a machine by a guess has passed its request id on to it.
        let is_the_guess_again = only.via == Via::Timing || (only.via == Via::Request && guess.is_some());
        if !is_the_guess_again {
            return Whose::Sure(only.machine);
        }
    }
    guess.cloned().unwrap_or(Whose::Nobody)
}
