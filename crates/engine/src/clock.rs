//! The time, which is passed in so that tests can set it.

use jiff::tz::TimeZone;
use jiff::{Timestamp, Unit, ZonedDateTime};

pub trait Clock: Send + Sync {
    fn now(&self) -> Timestamp;

    fn zone(&self) -> TimeZone;

    fn local_now(&self) -> ZonedDateTime {
        self.now().to_zoned_datetime(self.zone())
    }
}

pub struct SystemClock;

impl Clock for SystemClock {
    /// To the microsecond, as the store keeps times.
    fn now(&self) -> Timestamp {
        let now = Timestamp::now();
        now.round(Unit::Microsecond).unwrap_or(now)
    }

    fn zone(&self) -> TimeZone {
        TimeZone::system()
    }
}
