//! From the URL of a CI run or an archive to a folder on disk. Nothing else uses the network.
//!
//! Invariants: a file in a run's folder is whole or absent. An object's name never leads out of that folder. No
//! credentials are read or sent.

mod address;
mod cache;
mod download;
mod error;
mod fetcher;
mod http;
mod selection;
mod single_file;
mod storage;

pub(crate) use address::{Address, Location, is_url};
pub(crate) use cache::Cache;
pub(crate) use error::FetchError;
pub(crate) use fetcher::{Destination, Fetcher, folder_of};
pub(crate) use selection::Want;
