//! Times as people and programs write them.

use jiff::Timestamp;
use jiff::civil::{Date, DateTime};
use jiff::fmt::rfc2822;
use jiff::tz::TimeZone;

const DATE_FORMS: [&str; 10] = [
    "%Y-%m-%d",
    "%Y/%m/%d",
    "%Y.%m.%d",
    "%Y年%m月%d日",
    "%B %d, %Y",
    "%b %d, %Y",
    "%d %B %Y",
    "%d %b %Y",
    "%d-%b-%Y",
    "%d.%m.%Y",
];
const CLOCK_FORMS: [&str; 5] = ["", " %H:%M", " %H:%M:%S%.f", " %I:%M %p", " %I:%M:%S %p"];
/// As seconds this is the year 5138, and as milliseconds 1973.
const FIRST_MILLISECONDS: f64 = 1e11;
/// A smaller number is a date in some other code, such as a spreadsheet's.
const FIRST_SECONDS: f64 = 1e8;

/// A time with no offset is local.
pub fn parse(text: &str, zone: &TimeZone) -> Result<Timestamp, String> {
    let text = text.trim();
    let local = |time: DateTime| zone.to_timestamp(time).ok();
    let spelt = |form: &str| {
        let with_clock = |clock: &str| match clock {
            "" => Date::strptime(form, text).map(DateTime::from),
            _ => DateTime::strptime(format!("{form}{clock}"), text),
        };
        // "2/3/24" must not be taken for the year 2.
        CLOCK_FORMS
            .into_iter()
            .find_map(|clock| with_clock(clock).ok())
            .filter(|time| time.year() >= 1000)
            .and_then(local)
    };
    let plain = (text.replace(" UTC", "Z").replace(" +", "+").parse().ok())
        .or_else(|| text.parse().ok().and_then(unix))
        .or_else(|| text.parse().ok().and_then(local))
        .or_else(|| rfc2822::parse(text).ok().map(|time| time.timestamp()))
        .or_else(|| DATE_FORMS.into_iter().find_map(spelt));
    match (plain, spelt("%m/%d/%Y"), spelt("%d/%m/%Y")) {
        (None, Some(one), Some(other)) if one != other => {
            Err("could be day/month or month/day; write it as 2026-02-10".into())
        }
        (plain, one, other) => {
            plain.or(one).or(other).ok_or_else(|| "is not a time; write it as 2026-02-10T09:30:00Z".into())
        }
    }
}

fn unix(number: f64) -> Option<Timestamp> {
    let microseconds = if number >= FIRST_MILLISECONDS { number * 1e3 } else { number * 1e6 };
    Timestamp::from_microsecond(microseconds.round() as i64).ok().filter(|_| number >= FIRST_SECONDS)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_time_agree() {
        let zone = TimeZone::fixed(jiff::tz::offset(8));
        let expected: Timestamp = "2026-02-20T00:00:00+08:00".parse().unwrap();
        for text in [
            "2026-02-19T16:00:00Z",
            "2026-02-19 16:00:00 UTC",
            "2026-02-20 00:00:00.000000",
            "2026-02-20",
            "2026/2/20 0:00",
            "20260220",
            "2026年2月20日",
            "Feb 20, 2026",
            "20/02/2026",
            "2/20/2026 12:00 AM",
            "Thu, 19 Feb 2026 16:00:00 GMT",
            "1771516800",
            "1771516800000",
        ] {
            assert_eq!(parse(text, &zone), Ok(expected), "{text}");
        }
        assert!(parse("01/02/2026", &zone).unwrap_err().contains("day/month"));
        assert!(parse("2/3/24", &zone).is_err());
    }
}
