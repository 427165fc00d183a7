//! One opened cluster: every layer above, put together. This is what reports,
//! the explorer and programs that embed the library all read from.

mod names;
mod opened;
mod public;
mod public_episode;
mod query;
mod settings;
mod summary;
mod trouble;

pub use opened::Cluster;
pub use public::{Attribution, Entry, Machine, Moment, Query};
pub use public_episode::{Episode, EpisodeStep};
pub(crate) use settings::Settings;
pub(crate) use trouble::Trouble;
