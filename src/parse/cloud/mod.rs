//! Cloud audit records. Each provider's file maps its fields onto one `Call`.

mod aws;
mod aws_csv;
mod azure;
mod call;
mod gcp;
#[cfg(test)]
mod tests;

pub(crate) use aws_csv::{has_header as is_trail_csv, read as read_trail_csv};
pub(crate) use call::{Record, parse};
