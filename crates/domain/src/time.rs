//! Instants. Nothing here reads the clock: `now` is always an argument.

use std::fmt;
use std::str::FromStr;
use std::time::{Duration, SystemTime};

use jiff::civil::Date;
use jiff::tz::TimeZone;
use jiff::{Span, Timestamp};

/// An instant, written as RFC 3339 in UTC.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Time(Timestamp);

impl Time {
    pub const EPOCH: Self = Self(Timestamp::UNIX_EPOCH);

    /// Clamps to the years that can be written.
    pub fn from_millis(millis: i64) -> Self {
        let nearest_end = if millis < 0 { Timestamp::MIN } else { Timestamp::MAX };
        Self(Timestamp::from_millisecond(millis).unwrap_or(nearest_end))
    }

    pub fn millis(self) -> i64 {
        self.0.as_millisecond()
    }

    #[must_use]
    pub fn plus(self, duration: Duration) -> Self {
        Self(self.0.checked_add(duration).unwrap_or(Timestamp::MAX))
    }

    #[must_use]
    pub fn minus(self, duration: Duration) -> Self {
        Self(self.0.checked_sub(duration).unwrap_or(Timestamp::MIN))
    }

    /// How long after `earlier` this is, or zero if it is not after it.
    pub fn since(self, earlier: Self) -> Duration {
        self.0.duration_since(earlier.0).try_into().unwrap_or_default()
    }

    /// Text that sorts as the instants do, to the millisecond, for use in a row's key.
    pub fn sort_key(self) -> String {
        format!("{:015}", self.millis().max(0))
    }
}

/// Times as people type them, on the command line and in the console.
#[doc(hidden)]
impl Time {
    /// A time, a date, or a while before `now` such as `36h`.
    pub fn typed_past(text: &str, now: Self) -> Option<Self> {
        now.typed(text, |span| span.abs().negate())
    }

    /// A time, a date, or a while after `now` such as `90d`.
    pub fn typed_future(text: &str, now: Self) -> Result<Self, &'static str> {
        now.typed(text, |span| span)
            .ok_or("expected a time such as 2027-04-21T09:00:00Z, a date, or a while from now such as 90d")
    }

    /// The start of a date in UTC. A time with no offset is refused, rather than cut down to its date.
    pub fn midnight(date: &str) -> Option<Self> {
        Some(Self(Date::strptime("%F", date).ok()?.to_zoned_datetime(TimeZone::UTC).ok()?.timestamp()))
    }

    fn typed(self, text: &str, direct: fn(Span) -> Span) -> Option<Self> {
        let shifted = || {
            let time = self.0.to_zoned_datetime(TimeZone::UTC).checked_add(direct(text.parse().ok()?)).ok()?;
            Some(Self::from_millis(time.timestamp().as_millisecond()))
        };
        text.parse().ok().or_else(shifted).or_else(|| Self::midnight(text))
    }
}

/// Keeps whole milliseconds, which every store can hold.
impl From<SystemTime> for Time {
    fn from(time: SystemTime) -> Self {
        Self::from_millis(Timestamp::try_from(time).unwrap_or(Timestamp::MAX).as_millisecond())
    }
}

impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl FromStr for Time {
    type Err = InvalidTime;

    fn from_str(text: &str) -> Result<Self, InvalidTime> {
        text.parse().map(Self).map_err(|_| InvalidTime)
    }
}

crate::serde_as_text!(Time, { "type": "string", "format": "date-time" });

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("expected an RFC 3339 time with its offset, such as 2026-04-21T09:00:00Z")]
pub struct InvalidTime;
