//! A deletion that is, or was, held up.

use super::account::{Account, Teller};
use crate::model::Owner;
use crate::text::{count, list_some};
use crate::time::Span;
use crate::vocab::Cause;

const NAMES_SHOWN: usize = 3;
const NO_REASON: &str = "no log here says why";

#[derive(PartialEq)]
pub(crate) enum Deletion {
    Hook {
        kind: HookKind,
        names: Vec<String>,
    },
    Drain {
        holdup: Holdup,
        is_over: bool,
    },
    Teardown {
        error: Option<String>,
    },
    /// Each drain timed out once, and held up the next.
    QueuedDrains {
        machines: usize,
        first_attempt: Span,
    },
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum HookKind {
    PreDrain,
    PreTerminate,
}

/// What keeps a drain from finishing.
#[derive(PartialEq)]
pub(crate) enum Holdup {
    Budget { pods: Vec<String> },
    Terminating { pods: Vec<String> },
    Quoted(String),
    Unexplained,
}

impl Deletion {
    pub(super) fn tell(&self, teller: &Teller<'_>) -> Account {
        let duration = teller.duration;
        match self {
            Self::Hook { kind, names } => {
                let kind = if *kind == HookKind::PreDrain { "pre-drain" } else { "pre-terminate" };
                let named =
                    if names.is_empty() { String::new() } else { format!(": {}", list_some(names, NAMES_SHOWN)) };
                Account::new(
                    Owner::Administrator,
                    format!("The deletion has waited {duration} for a {kind} hook{named}."),
                )
                .step(format!("Ask the hook's owner why it has not removed it: {}", teller.oc_machine("describe")))
            }
            Self::Drain { holdup, is_over: true } => holdup.tell(teller, &format!("The drain took {duration}")),
            Self::Drain { holdup, is_over: false } => {
                holdup.tell(teller, &format!("The Node has been draining for {duration}"))
            }
            Self::Teardown { error } => {
                let why = error.as_ref().map_or(NO_REASON.to_owned(), |error| format!("\"{error}\""));
                let summary =
                    format!("There is nothing left to drain, and after {duration} the instance will not go: {why}.");
                match teller.cause {
                    Some(Cause::Volumes) => Account::new(Owner::Workload, summary)
                        .step("Find what keeps the volumes attached: oc get volumeattachments"),
                    Some(_) => Account::new(Owner::Cloud, summary).step(
                        "Let the Machine API's cloud identity delete the instance, \
                         and check for termination protection or a lock",
                    ),
                    None => Account::new(Owner::MachineApi, summary).step(teller.read_log(teller.controller())),
                }
            }
            Self::QueuedDrains { machines, first_attempt } => {
                let summary = format!(
                    "The last Node went {duration} after the scale-down: {} drained one after the other, \
                     each after an attempt that timed out ({first_attempt} for the first).",
                    count(*machines, "machine")
                );
                Account::new(Owner::MachineApi, summary)
                    .step("Allow at least 40 s a machine wherever something waits for a scale-down")
            }
        }
    }
}

impl Holdup {
    fn tell(&self, teller: &Teller<'_>, opening: &str) -> Account {
        let controller_log = teller.read_log(teller.controller());
        match self {
            Self::Budget { pods } => {
                let pods = if pods.is_empty() { "a pod".to_owned() } else { list_some(pods, NAMES_SHOWN) };
                Account::new(
                    Owner::Workload,
                    format!("{opening}: a disruption budget refuses to let {pods} be evicted."),
                )
                .step("Find the budget that allows no disruption: oc get pdb -A")
            }
            Self::Terminating { pods } => Account::new(
                Owner::Workload,
                format!("{opening}: {} will not terminate.", list_some(pods, NAMES_SHOWN)),
            )
            .step(controller_log),
            Self::Quoted(error) => {
                Account::new(Owner::MachineApi, format!("{opening}: \"{error}\".")).step(controller_log)
            }
            Self::Unexplained => {
                Account::new(Owner::MachineApi, format!("{opening}: {NO_REASON}.")).step(controller_log)
            }
        }
    }
}
