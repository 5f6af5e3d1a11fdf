//! What has been told to the outside, and must not be taken back or told again. No view shows any of it, so
//! writing here does not move the change feed.

use std::collections::BTreeMap;

use rusqlite::params;
use suitewatch_model::{Attempts, Id};

use crate::{Key, Result, Tx};

impl Tx<'_> {
    /// Raises the counters that stand below these figures, and returns them all.
    pub fn raise_counters(
        &self,
        project: i64,
        figures: BTreeMap<String, Attempts>,
    ) -> Result<BTreeMap<String, Attempts>> {
        let stored = self.all("SELECT label, passed, failed FROM counters WHERE project = ?", [project], |row| {
            Ok((row.get(0)?, Attempts { passed: row.get(1)?, failed: row.get(2)? }))
        })?;
        let mut counters: BTreeMap<String, Attempts> = stored.into_iter().collect();
        for (label, figure) in figures {
            let old = counters.get(&label).copied();
            let Attempts { passed, failed } = old.unwrap_or_default();
            let new = Attempts { passed: passed.max(figure.passed), failed: failed.max(figure.failed) };
            if old != Some(new) {
                self.execute(
                    "REPLACE INTO counters VALUES (?, ?, ?, ?)",
                    params![project, label, new.passed, new.failed],
                )?;
                counters.insert(label, new);
            }
        }
        Ok(counters)
    }

    /// Notes that a test qualifies for quarantine. Returns whether this is the first time.
    pub fn note_qualified(&self, project: i64, test: Id) -> Result<bool> {
        Ok(self.execute("INSERT OR IGNORE INTO qualified VALUES (?, ?)", params![project, Key(test)])? > 0)
    }
}
