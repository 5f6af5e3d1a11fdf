//! LCOV tracefiles.

use suitewatch_model::Coverage;

use super::{Tally, line};
use crate::text::{cut_off, lines};
use crate::{ReadError, Result};

pub fn recognises(head: &str) -> bool {
    let is_preamble = |line: &&str| line.is_empty() || line.starts_with('#') || line.starts_with("TN:");
    lines(head).map(str::trim).find(|line| !is_preamble(line)).is_some_and(|line| line.starts_with("SF:"))
}

pub fn read(text: &str) -> Result<Coverage> {
    let mut tally = Tally::default();
    let (mut path, mut file_lines) = (None, Vec::new());
    let mut is_between_records = true;
    for (index, entry) in lines(text).map(str::trim_ascii).enumerate() {
        if let Some(counts) = entry.strip_prefix("DA:") {
            let mut fields = counts.split(',');
            file_lines.extend(fields.next().zip(fields.next()).and_then(|(number, hits)| line(number, hits)));
        } else if let Some(next) = entry.strip_prefix("SF:") {
            if path.replace(next).is_some() {
                return Err(ReadError::Invalid(format!("line {}: the record before has no end_of_record", index + 1)));
            }
        } else if entry == "end_of_record" {
            let file_lines = std::mem::take(&mut file_lines);
            if let Some(path) = path.take() {
                tally.add(path, file_lines);
            }
        }
        if !entry.is_empty() && !entry.starts_with('#') {
            is_between_records = entry == "end_of_record";
        }
    }
    if is_between_records { Ok(tally.into_coverage()) } else { Err(cut_off(text, "inside a record")) }
}
