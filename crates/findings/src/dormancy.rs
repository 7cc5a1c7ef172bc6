//! Whether access has gone unused. Silence proves it only for a period that some log is known to cover.

use selvage_domain::Time;
use serde::{Deserialize, Serialize};

use crate::FindingSettings;

/// Logs are read now and then, so they may end this fraction of the dormancy period short of the deadline. Without
/// it a finding could only ever open on a scan.
const LAG_DIVISOR: u32 = 6;

/// A half-open stretch of time for which a log was read whole.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Period {
    pub start: Time,
    pub end: Time,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Dormancy {
    Dormant,
    /// It will be dormant then, unless it is used first.
    NotBefore(Time),
    /// The time has passed, but the log stops too early to tell.
    Unproven,
}

impl Dormancy {
    /// `active_at` is the later of the entity's creation and its last use.
    pub fn judge(active_at: Option<Time>, covered: Period, settings: &FindingSettings, now: Time) -> Self {
        let idle_since = active_at.map_or(covered.start, |time| time.max(covered.start));
        let due = Time::from_millis(idle_since.plus(settings.dormancy()).millis());
        if now < due {
            Self::NotBefore(due)
        } else if covered.end.plus(settings.dormancy() / LAG_DIVISOR) >= due {
            Self::Dormant
        } else {
            Self::Unproven
        }
    }
}

impl Period {
    /// The unbroken stretch that ends last. Anything may have happened in a gap, so what lies before one is dropped.
    #[must_use]
    pub fn joined(self, other: Self) -> Self {
        if self.start <= other.end && other.start <= self.end {
            Self { start: self.start.min(other.start), end: self.end.max(other.end) }
        } else {
            std::cmp::max_by_key(self, other, |period| period.end)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn day(number: i64) -> Time {
        Time::from_millis(number * 86_400_000)
    }

    fn days(start: i64, end: i64) -> Period {
        Period { start: day(start), end: day(end) }
    }

    #[test]
    fn silence_counts_only_while_a_log_covers_it() {
        let judge = |used: Option<i64>, covered, now| {
            Dormancy::judge(used.map(day), covered, &FindingSettings::default(), day(now))
        };
        assert_eq!(judge(Some(10), days(0, 100), 100), Dormancy::Dormant);
        assert_eq!(judge(Some(11), days(0, 100), 100), Dormancy::NotBefore(day(101)));
        assert_eq!(judge(Some(1), days(70, 100), 100), Dormancy::NotBefore(day(160)));
        assert_eq!(judge(None, days(0, 75), 500), Dormancy::Dormant);
        assert_eq!(judge(None, days(0, 74), 500), Dormancy::Unproven);
    }

    #[test]
    fn a_gap_ends_a_period() {
        assert_eq!(days(0, 10).joined(days(10, 20)), days(0, 20));
        assert_eq!(days(0, 10).joined(days(11, 20)), days(11, 20));
        assert_eq!(days(11, 20).joined(days(0, 10)), days(11, 20));
    }
}
