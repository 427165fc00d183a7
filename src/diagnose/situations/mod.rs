//! What a verdict says, as data, and the words for it. There is one file for each family of checks.
//!
//! Invariant: nothing here decides anything. Two verdicts with equal situations say the same, apart
//! from how long it took.

mod account;
mod boot;
mod controller;
mod counts;
mod csr;
mod deletion;
mod gap;
mod host;
mod ignition;
mod install;
mod instance;
mod launch;
mod lookups;
mod node;
mod outage;
mod pool;
mod release;
mod remark;
mod remediation;
mod situation;
mod slow;
mod spell;
mod steps;
mod test_overlap;
mod unexplained;
mod unready;
mod update;

pub(super) use account::{Account, Aside, Reason, Teller};
pub(super) use boot::{Boot, HostStep, ImageAges, Silence};
pub(super) use controller::{Downtime, Involvement};
pub(super) use counts::{Counts, Shortfall, UnreadySet};
pub(super) use csr::{Csr, Refusal};
pub(super) use deletion::{Deletion, Holdup, HookKind};
pub(super) use gap::{Gap, Missing, ServerGap};
pub(super) use host::{Fault, HostFailed, Who};
pub(super) use ignition::{Ignition, IgnitionFault};
pub(super) use install::{FailedTry, Install, Sequel};
pub(super) use instance::{Explanation, Instance, Sighting};
pub(super) use launch::Launch;
pub(super) use lookups::CloudUnreachable;
pub(super) use node::{Addresses, Node, ProviderIds};
pub(super) use outage::{Backlog, Outage};
pub(super) use pool::{Blocker, NodeStep, PoolProgress, StuckPool, UnderWay, Upgrade};
pub(super) use release::{Release, UnwellOperator};
pub(super) use remark::Remark;
pub(super) use remediation::RemediationLoop;
pub(super) use situation::Situation;
pub(super) use slow::{Hindrance, LongestStep, SlowStage, Yardstick};
pub(super) use spell::Spell;
pub(super) use test_overlap::{TestMoment, TestOverlap};
pub(super) use unexplained::{Leftover, Unexplained};
pub(super) use unready::{NotReady, Unready};
pub(super) use update::{Blockage, StuckUpdate};
