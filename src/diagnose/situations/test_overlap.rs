//! A test began or gave up while machines were still coming or going.

use super::account::{Account, Teller};
use crate::model::Owner;
use crate::text::{clip, count, for_count};
use crate::time::Timestamp;

const LONGEST_TEST_NAME: usize = 120;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum TestMoment {
    Began,
    GaveUp,
}

#[derive(PartialEq)]
pub(crate) struct TestOverlap {
    pub(crate) test: String,
    pub(crate) moment: TestMoment,
    pub(crate) at: Timestamp,
    pub(crate) joining: usize,
    pub(crate) leaving: usize,
    pub(crate) last_was_joining: bool,
}

impl TestOverlap {
    pub(super) fn tell(&self, teller: &Teller<'_>) -> Account {
        let mut states = Vec::new();
        if self.joining > 0 {
            states.push(format!("{} still joining", count(self.joining, "machine")));
        }
        if self.leaving > 0 {
            states.push(format!("{} still leaving", count(self.leaving, "machine")));
        }
        let (verb, step) = match self.moment {
            TestMoment::Began => {
                ("began", "Make the job wait until every Machine has a Ready Node before it starts its tests")
            }
            TestMoment::GaveUp => ("gave up", "Give the test a longer deadline"),
        };
        let test = clip(&self.test, LONGEST_TEST_NAME);
        let which = for_count(self.joining + self.leaving, "That machine", "The last");
        let outcome = if self.last_was_joining { "became Ready" } else { "was gone" };
        Account::new(
            Owner::Test,
            format!("The test \"{test}\" {verb} at {} with {}.", self.at.clock(), states.join(" and ")),
        )
        .and(format!("{which} {outcome} {} later.", teller.duration))
        .step(step)
    }
}
