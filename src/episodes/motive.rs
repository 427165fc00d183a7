//! The reasons for which a machine is made or removed.

use std::fmt;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Motive {
    ScaleUp,
    Replacement,
    Unneeded,
    NeverRegistered,
    /// With how its spec differs from the one that is wanted.
    Outdated(Option<String>),
    Unhealthy(Option<String>),
    Interrupted,
}

impl fmt::Display for Motive {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let quoted = |detail: &Option<String>| detail.as_ref().map(|detail| format!(": {detail}")).unwrap_or_default();
        match self {
            Self::ScaleUp => write!(f, "The autoscaler asked for it, because pods were waiting"),
            Self::Replacement => write!(f, "The ControlPlaneMachineSet made it to replace another"),
            Self::Unneeded => write!(f, "The autoscaler removed it, because its Node was not needed"),
            Self::NeverRegistered => write!(f, "The autoscaler removed it, because it had no Node in time"),
            Self::Outdated(difference) => {
                write!(
                    f,
                    "The ControlPlaneMachineSet replaced it, because its spec was out of date{}",
                    quoted(difference)
                )
            }
            Self::Unhealthy(why) => write!(f, "A health check removed it{}", quoted(why)),
            Self::Interrupted => write!(f, "The cloud took its spot instance back"),
        }
    }
}
