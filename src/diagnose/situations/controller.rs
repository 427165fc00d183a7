//! A controller was down.

use super::account::{Account, Aside, Reason, Teller};
use crate::model::Component;
use crate::time::Timestamp;
use crate::vocab::Cause;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Involvement {
    /// It is why the machine has got no further.
    Blamed,
    /// The machine waited on it for a while.
    Waited,
    /// No machine is known to need it yet.
    Nobody,
}

#[derive(PartialEq)]
pub(crate) struct Downtime {
    pub(crate) component: Component,
    pub(crate) cause: Cause,
    /// For a crash.
    pub(crate) last_words: Option<String>,
    pub(crate) from: Timestamp,
    pub(crate) until: Option<Timestamp>,
    pub(crate) role: Aside<Involvement>,
}

impl Downtime {
    pub(super) fn tell(&self, teller: &Teller<'_>) -> Account {
        let Reason { clause, step, owner, .. } = self.as_reason();
        let step = teller.root().map_or(step, |root| root.step.clone());
        let mut account = teller.with_reasons(Account::new(owner, format!("{clause}."))).step(step);
        if let Some(words) = &self.last_words {
            account = account.and(format!("It ended with \"{words}\"."));
        }
        match self.role.0 {
            Involvement::Nobody => account,
            _ => account.and(format!("Machines waited {} on it.", teller.duration)),
        }
    }

    pub(super) fn as_reason(&self) -> Reason {
        let Self { component, from, .. } = self;
        let (what, step) = match self.cause {
            Cause::Oom => (
                "was OOM-killed",
                "Compare the container's memory use with its limit and with its Node's free memory".to_owned(),
            ),
            Cause::LeaseLost => (
                "lost its lease",
                "These files show no outage of the API server then, so check the network and the load of this pod's Node"
                    .to_owned(),
            ),
            _ => ("crashed", format!("{} --previous", component.log_command())),
        };
        let clause = match self.until {
            Some(until) => format!("{component} {what} and was idle from {} to {}", from.clock(), until.clock()),
            None => format!("{component} {what} at {} and is not seen working again", from.clock()),
        };
        Reason { clause, step, owner: component.owner(), is_by_timing: false }
    }
}
