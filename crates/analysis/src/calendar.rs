use chrono::{FixedOffset, Local, NaiveDate, Offset, TimeZone};
use suitewatch_model::Time;

/// "Now", and the viewer's zone.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Calendar {
    pub now: Time,
    /// This machine's zone when absent.
    pub offset: Option<FixedOffset>,
}

impl Calendar {
    pub fn local(&self, time: Time) -> chrono::DateTime<FixedOffset> {
        time.with_timezone(&self.offset.unwrap_or_else(|| Local.offset_from_utc_datetime(&time.naive_utc()).fix()))
    }

    pub fn day_of(&self, time: Time) -> NaiveDate {
        self.local(time).date_naive()
    }

    pub fn today(&self) -> NaiveDate {
        self.day_of(self.now)
    }

    /// 0 for today. A report from a clock that runs ahead counts as today's.
    pub fn days_ago(&self, time: Time) -> u32 {
        (self.today() - self.day_of(time)).num_days().max(0) as u32
    }

    /// `14:05 today`, `09:30 yesterday`, `Tuesday` or `Jan 3, 2027`.
    pub fn day_name(&self, time: Time) -> String {
        match self.days_ago(time) {
            0 => self.local(time).format("%H:%M today").to_string(),
            1 => self.local(time).format("%H:%M yesterday").to_string(),
            2..7 => self.day_of(time).format("%A").to_string(),
            _ => self.day_of(time).format("%b %-d, %Y").to_string(),
        }
    }

    /// The day's name as it follows a verb: `at 14:05 today`, or `on Tuesday`.
    pub fn on_day(&self, time: Time) -> String {
        format!("{} {}", if self.days_ago(time) > 1 { "on" } else { "at" }, self.day_name(time))
    }
}
