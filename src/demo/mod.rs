//! Built-in scenarios. All of it is made up: names, addresses, ids and times.
//!
//! A scenario is written out as ordinary bundle files, and then read like any other bundle.

mod acts;
mod objects;
mod pkcs10;
mod scenarios;
mod world;

pub(crate) use scenarios::SCENARIOS;
#[cfg(feature = "internals")]
pub(crate) use scenarios::crowd;
pub(crate) use world::World;
#[cfg(test)]
pub(crate) use world::{Host, Log, Provider};

pub(crate) struct Scenario {
    pub(crate) name: &'static str,
    pub(crate) about: &'static str,
    play: fn() -> World,
}

impl Scenario {
    /// Relative paths with their content.
    pub(crate) fn files(&self) -> Vec<(String, Vec<u8>)> {
        let mut files = (self.play)().into_files();
        files.push((
            "README.md".to_owned(),
            format!("A made-up cluster, written by `machline demo`.\n\n{}.\n", self.about).into_bytes(),
        ));
        files
    }
}

/// Without a name, the first.
pub(crate) fn find(name: Option<&str>) -> Result<&'static Scenario, String> {
    SCENARIOS.iter().find(|scenario| name.is_none_or(|name| name == scenario.name)).ok_or_else(|| {
        let names: Vec<&str> = SCENARIOS.iter().map(|scenario| scenario.name).collect();
        format!("no demo is named '{}'; there are {}", name.unwrap_or_default(), names.join(", "))
    })
}

#[cfg(test)]
mod tests;
