//! `--since` and `--until`, as people type them.

use jiff::Timestamp;
use jiff::tz::TimeZone;
use postil_memory::parse_period;

use crate::base::{Error, Result};

/// Bounds on the author's time, in seconds, both included.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Period {
    pub since: i64,
    pub until: i64,
}

impl Period {
    pub(crate) fn parse(since: Option<&str>, until: Option<&str>) -> Result<Self> {
        let read = |text| {
            parse_period(text, Timestamp::now(), &TimeZone::system())
                .map_err(|cause| Error::with_hint(cause, "`2 weeks ago` and `yesterday` work too"))
        };
        let period = Self {
            since: since.map_or(Ok(i64::MIN), |text| read(text).map(|(start, _)| start))?,
            until: until.map_or(Ok(i64::MAX), |text| read(text).map(|(_, end)| end))?,
        };
        if period.since > period.until {
            Err(Error::request("`since` is later than `until`"))
        } else {
            Ok(period)
        }
    }

    pub(crate) fn holds(&self, time: i64) -> bool {
        (self.since..=self.until).contains(&time)
    }
}
