//! Errors that no other finding accounts for.

use super::account::{Account, Teller};
use crate::model::Owner;
use crate::text::count;

#[derive(PartialEq)]
pub(crate) struct Unexplained {
    /// Gravest first.
    pub(crate) errors: Vec<Leftover>,
    /// How many more kinds of error there are.
    pub(crate) others: usize,
    /// None of them goes on until the log ends.
    pub(crate) have_passed: bool,
}

#[derive(PartialEq)]
pub(crate) struct Leftover {
    pub(crate) quote: String,
    pub(crate) count: usize,
}

impl Unexplained {
    pub(super) fn tell(&self, teller: &Teller<'_>) -> Account {
        let describe = |error: &Leftover| match error.count {
            1 => format!("\"{}\"", error.quote),
            times => format!("\"{}\" ({times} times)", error.quote),
        };
        let quotes: Vec<String> = self.errors.iter().map(describe).collect();
        let opening = match (self.have_passed, quotes.len()) {
            (true, _) => "No error lasts until these files end. Earlier there was",
            (false, 1) => "These files hold an error that no other finding explains:",
            (false, _) => "These files hold errors that no other finding explains:",
        };
        let more = if self.others > 0 { format!("; and {}", count(self.others, "other")) } else { String::new() };
        let account = Account::new(Owner::Administrator, format!("{opening} {}{more}.", quotes.join("; ")))
            .step("Read the errors in their context: machline timeline PATH... --level warning");
        match teller.history.holdings.machines && teller.history.holdings.nodes {
            true => account,
            false => account
                .step("If the cluster is up, add a must-gather as another PATH, so that the machines can be judged"),
        }
    }
}
