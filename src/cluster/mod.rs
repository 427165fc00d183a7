//! One opened cluster: every layer above, put together. This is what reports,
//! the explorer and programs that embed the library all read from.

mod baseline;
mod names;
mod opened;
mod pods;
mod public;
mod public_episode;
mod query;
mod settings;
mod summary;
mod trouble;

pub(crate) use baseline::Against;
pub use opened::Cluster;
pub(crate) use pods::PlacedPod;
pub use public::{Attribution, Entry, Machine, Moment, Query};
pub use public_episode::{Episode, EpisodeStep};
pub(crate) use settings::Settings;
pub(crate) use trouble::Trouble;
