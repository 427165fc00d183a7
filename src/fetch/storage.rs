//! Google Cloud Storage's JSON API, as far as anyone may read it.

use percent_encoding::utf8_percent_encode;
use serde::{Deserialize, Serialize};

use super::address::{IN_A_NAME, Location, SERVICE};
use super::error::FetchError;
use super::http::{Client, with_retries};
use crate::bundle::{Limit, Limits};

/// A page has at most a thousand objects.
const LARGEST_REPLY: u64 = 32 << 20;
const FIELDS: &str = "nextPageToken,prefixes,items(name,size,contentEncoding)";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Object {
    /// Below the prefix that was listed.
    pub(super) name: String,
    /// As stored.
    pub(super) size: u64,
    /// It is stored with gzip, and is unpacked on the way unless that is declined.
    pub(super) is_packed: bool,
}

#[derive(Default)]
pub(super) struct Listing {
    pub(super) objects: Vec<Object>,
    pub(super) folders: Vec<String>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Depth {
    Children,
    All,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Page {
    items: Vec<Item>,
    prefixes: Vec<String>,
    next_page_token: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Item {
    name: String,
    /// A string, though some emulators give a number.
    size: serde_json::Value,
    content_encoding: Option<String>,
}

pub(super) struct Storage {
    pub(super) client: Client,
    base: String,
}

impl Storage {
    /// `emulator` replaces the service's address.
    pub(super) fn new(emulator: Option<&str>) -> Self {
        let base = match emulator.map(|host| host.trim_end_matches('/')) {
            Some(host) if host.contains("://") => host.to_owned(),
            Some(host) => format!("http://{host}"),
            None => SERVICE.storage.clone(),
        };
        Self { client: Client::new(), base }
    }

    fn objects_url(&self, bucket: &str) -> String {
        format!("{}/storage/v1/b/{}/o", self.base, utf8_percent_encode(bucket, IN_A_NAME))
    }

    pub(super) fn media_url(&self, object: &Location) -> String {
        format!("{}/{}?alt=media", self.objects_url(&object.bucket), utf8_percent_encode(&object.path, IN_A_NAME))
    }

    fn read(&self, url: &str) -> Result<Vec<u8>, FetchError> {
        self.client
            .get(url, &[])?
            .body_mut()
            .with_config()
            .limit(LARGEST_REPLY)
            .read_to_vec()
            .map_err(FetchError::network)
    }

    /// For a small object.
    pub(super) fn text(&self, object: &Location) -> Result<String, FetchError> {
        with_retries(|| self.read(&self.media_url(object))).map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
    }

    /// The first of `folder`'s candidates that has anything in it.
    pub(super) fn find(
        &self,
        folder: &Location,
        depth: Depth,
        limits: &Limits,
    ) -> Result<(Location, Listing), FetchError> {
        let mut failure = FetchError::Missing;
        for candidate in folder.candidates() {
            match self.list(&candidate, depth, limits) {
                Ok(listing) if !listing.objects.is_empty() || !listing.folders.is_empty() => {
                    return Ok((candidate, listing));
                }
                Ok(_) | Err(FetchError::Missing) => {}
                Err(closed @ FetchError::Closed(_)) => failure = closed,
                Err(error) => return Err(error),
            }
        }
        Err(failure)
    }

    fn list(&self, folder: &Location, depth: Depth, limits: &Limits) -> Result<Listing, FetchError> {
        let prefix = format!("{}/", folder.path);
        let encode = |text| utf8_percent_encode(text, IN_A_NAME);
        let delimiter = if depth == Depth::Children { "&delimiter=%2F" } else { "" };
        let first = format!(
            "{}?prefix={}&fields={}{delimiter}",
            self.objects_url(&folder.bucket),
            encode(&prefix),
            encode(FIELDS)
        );
        let (mut listing, mut url) = (Listing::default(), first.clone());
        let mut tokens = std::collections::BTreeSet::new();
        loop {
            let page: Page = with_retries(|| serde_json::from_slice(&self.read(&url)?).map_err(FetchError::network))?;
            for item in page.items {
                let Some(name) = item.name.strip_prefix(&prefix) else { continue };
                let size = item.size.as_u64().or_else(|| item.size.as_str()?.parse().ok()).unwrap_or(0);
                listing.objects.push(Object {
                    name: name.to_owned(),
                    size,
                    is_packed: item.content_encoding.as_deref() == Some("gzip"),
                });
            }
            let folders = page.prefixes.iter().filter_map(|folder| folder.strip_prefix(&prefix));
            listing.folders.extend(folders.map(|folder| folder.trim_end_matches('/').to_owned()));
            if (listing.objects.len() + listing.folders.len()) as u64 > limits.get(Limit::Files) {
                return Err(FetchError::Unusable(limits.exceeded(Limit::Files)));
            }
            // A page may be short, or empty, and still not be the last.
            let Some(token) = page.next_page_token.filter(|token| !token.is_empty()) else { return Ok(listing) };
            url = format!("{first}&pageToken={}", utf8_percent_encode(&token, IN_A_NAME));
            if !tokens.insert(token) {
                return Err(FetchError::Network("the server's list of files goes round in a circle".to_owned()));
            }
        }
    }
}
