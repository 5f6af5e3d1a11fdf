//! The report files that have been read, and what was wrong with those that were refused.

use std::path::{Path, PathBuf};

use rusqlite::{Row, params};

use crate::{Result, Tx};

/// Changes whenever a file is written or touched.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FileStamp {
    pub bytes: i64,
    pub modified_ns: i64,
}

#[derive(Clone, Debug)]
pub struct SeenFile {
    pub path: PathBuf,
    pub stamp: FileStamp,
    pub problem: Option<String>,
    pub dismissed: bool,
}

const SELECT: &str = "SELECT path, bytes, modified_ns, problem, dismissed FROM files WHERE project = ?";

fn seen_file(row: &Row) -> Result<SeenFile> {
    Ok(SeenFile {
        path: row.get::<_, String>(0)?.into(),
        stamp: FileStamp { bytes: row.get(1)?, modified_ns: row.get(2)? },
        problem: row.get(3)?,
        dismissed: row.get(4)?,
    })
}

impl Tx<'_> {
    pub fn seen_files(&self, project: i64) -> Result<Vec<SeenFile>> {
        self.all(SELECT, [project], seen_file)
    }

    pub fn seen_file(&self, project: i64, path: &Path) -> Result<Option<SeenFile>> {
        self.first(&format!("{SELECT} AND path = ?"), params![project, path.to_string_lossy()], seen_file)
    }

    /// Those that have been neither fixed nor dismissed.
    pub fn problem_files(&self, project: i64) -> Result<Vec<SeenFile>> {
        self.all(&format!("{SELECT} AND problem IS NOT NULL AND NOT dismissed"), [project], seen_file)
    }

    pub fn note_file(&self, project: i64, path: &Path, stamp: FileStamp, problem: Option<&str>) -> Result<()> {
        let before = self.seen_file(project, path)?;
        if before.as_ref().is_some_and(|before| before.stamp == stamp && before.problem.as_deref() == problem) {
            return Ok(());
        }
        self.execute(
            "REPLACE INTO files (project, path, bytes, modified_ns, problem) VALUES (?, ?, ?, ?, ?)",
            params![project, path.to_string_lossy(), stamp.bytes, stamp.modified_ns, problem],
        )?;
        if problem.is_some() || before.is_some_and(|before| before.problem.is_some()) {
            self.announce(project)?;
        }
        Ok(())
    }

    pub fn dismiss_file(&self, project: i64, path: &Path) -> Result<()> {
        let sql = "UPDATE files SET dismissed = 1 WHERE project = ? AND path = ?";
        self.execute(sql, params![project, path.to_string_lossy()])?;
        self.announce(project)
    }

    pub fn forget_file(&self, project: i64, path: &Path) -> Result<()> {
        self.execute("DELETE FROM files WHERE project = ? AND path = ?", params![project, path.to_string_lossy()])?;
        self.announce(project)
    }
}
