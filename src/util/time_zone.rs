//! The user's time zone, in which dates are both typed and printed.

use std::env;
use std::path::PathBuf;
use std::sync::LazyLock;

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::TimeZone;

use super::env::get_env_path;
use super::fs::read_bounded;
use super::limits::MIB;

const SYSTEM_ZONE_PATH: &str = "/etc/localtime";
const ZONE_DIRECTORY: &str = "/usr/share/zoneinfo";

static LOCAL_TIME_ZONE: LazyLock<TimeZone> =
    LazyLock::new(|| read_time_zone().unwrap_or_else(TimeZone::system));

pub(crate) fn get_local_time_zone() -> TimeZone {
    LOCAL_TIME_ZONE.clone()
}

pub(crate) fn to_local_date(unix_seconds: i64) -> Option<Date> {
    let time = Timestamp::from_second(unix_seconds).ok()?;
    Some(time.to_zoned_datetime(get_local_time_zone()).date())
}

/// Reads at most one file. `TimeZone::system` lists the whole database first, which takes longer than a command.
fn read_time_zone() -> Option<TimeZone> {
    let mut path = PathBuf::from(SYSTEM_ZONE_PATH);
    if let Ok(name) = env::var("TZ") {
        if name.is_empty() || name == "UTC" {
            return Some(TimeZone::UTC);
        }
        if let Ok(time_zone) = TimeZone::posix(&name) {
            return Some(time_zone);
        }
        path =
            get_env_path("TZDIR").unwrap_or_else(|| ZONE_DIRECTORY.into()).join(name.trim_start_matches(':'));
    }
    TimeZone::tzif("Local", &read_bounded(&path, MIB).ok()??).ok()
}
