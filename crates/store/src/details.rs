//! A report's detail, as one compressed block, since its failures share most of their text.

use foldhash::HashMap;
use rusqlite::params;
use serde::Serialize;
use serde_json::value::RawValue;
use suitewatch_model::{Detail, Id, TestResult, columns};

use crate::{Key, Result, Tx};

/// Each test's detail stays JSON until it is asked for, so one page of a huge run is quick.
#[derive(Default)]
pub struct DetailBlock(HashMap<Id, Box<RawValue>>);

impl DetailBlock {
    pub fn get(&self, test: Id) -> Result<Option<Detail>> {
        Ok(self.0.get(&test).map(|json| serde_json::from_str(json.get())).transpose()?)
    }
}

/// The indexes of the results whose detail is worth keeping.
pub(crate) fn telling(results: &[TestResult]) -> impl Iterator<Item = usize> {
    let is_telling =
        |it: &TestResult| it.detail.as_ref().is_some_and(|detail| detail.is_telling() || it.outcome.is_failed());
    (0..results.len()).filter(move |index| is_telling(&results[*index]))
}

/// Nothing, if no result has anything to tell.
pub(crate) fn pack(details: &[(Id, impl Serialize)]) -> Result<Option<Vec<u8>>> {
    Ok(if details.is_empty() { None } else { Some(columns::compress(&serde_json::to_vec(details)?)) })
}

impl Tx<'_> {
    /// Each test's detail, in the report's own order.
    pub(crate) fn all_details(&self, report: i64) -> Result<Vec<(Id, Detail)>> {
        let details = self.first("SELECT block FROM details WHERE report = ?", [report], |row| {
            Ok(serde_json::from_slice(&columns::decompress(row.get_ref(0)?.as_blob()?)?)?)
        })?;
        Ok(details.unwrap_or_default())
    }

    pub fn details(&self, project: i64, report: Id) -> Result<DetailBlock> {
        let sql = "SELECT block FROM details JOIN reports ON report = number WHERE project = ? AND id = ?";
        let block = self.first(sql, params![project, Key(report)], |row| {
            let json = columns::decompress(row.get_ref(0)?.as_blob()?)?;
            Ok(DetailBlock(serde_json::from_slice::<Vec<(Id, Box<RawValue>)>>(&json)?.into_iter().collect()))
        })?;
        Ok(block.unwrap_or_default())
    }
}
