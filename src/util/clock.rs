//! The source of the current time.

use jiff::Timestamp;

pub(crate) const SECONDS_PER_HOUR: i64 = 3600;
pub(crate) const SECONDS_PER_DAY: i64 = 24 * SECONDS_PER_HOUR;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Clock {
    System,
    #[cfg(test)]
    Fixed(Timestamp),
}

impl Clock {
    pub(crate) fn get_time(self) -> Timestamp {
        match self {
            Self::System => Timestamp::now(),
            #[cfg(test)]
            Self::Fixed(time) => time,
        }
    }

    pub(crate) fn get_unix_seconds(self) -> i64 {
        self.get_time().as_second()
    }

    /// Returns the seconds since `time`, or 0 if it is in the future.
    pub(crate) fn get_age_seconds(self, time: Timestamp) -> u32 {
        clamp_to_u32(self.get_time().duration_since(time).as_secs())
    }
}

pub(crate) fn clamp_to_u32(seconds: i64) -> u32 {
    seconds.clamp(0, u32::MAX.into()) as u32
}

/// Formats `unix_seconds` as RFC 3339 in UTC.
pub(crate) fn format_timestamp(unix_seconds: i64) -> String {
    Timestamp::from_second(unix_seconds).unwrap_or_default().to_string()
}
