//! Real clients and a real server on loopback. `tests/services` runs the same suite on PostgreSQL and S3.

mod client;
mod front;
mod kills;
mod suite;
#[path = "../support/mod.rs"]
mod support;
mod team;

use std::path::Path;

/// SQLite and a folder, as the server starts without any set-up.
struct Embedded;

impl team::Backend for Embedded {
    fn replicas(&self) -> usize {
        1
    }

    fn environment(&self) -> Vec<(&'static str, String)> {
        Vec::new()
    }

    fn back_up(&self, data: &Path, copy: &Path) {
        std::fs::copy(data.join("server.db"), copy).unwrap();
        // Without it the copy would lack the newest commits.
        let _ = std::fs::copy(data.join("server.db-wal"), copy.with_extension("wal"));
    }

    fn restore(&self, data: &Path, copy: &Path) {
        for ending in ["wal", "shm"] {
            let _ = std::fs::remove_file(data.join(format!("server.db-{ending}")));
        }
        std::fs::copy(copy, data.join("server.db")).unwrap();
        let _ = std::fs::copy(copy.with_extension("wal"), data.join("server.db-wal"));
    }

    fn count_attachments(&self, data: &Path, project: &str) -> usize {
        data.join("attachments").join(project).read_dir().map_or(0, Iterator::count)
    }
}

fn backend() -> Box<dyn team::Backend> {
    Box::new(Embedded)
}
