use std::io::{self, Write};

use serde::{Serialize, Serializer};

use super::{Cell, Sheet};

/// One table, in the shape of the API's lists.
pub struct Json<W> {
    out: W,
    columns: &'static [(&'static str, u8)],
    rows: u64,
}

impl<W> Json<W> {
    pub fn new(out: W) -> Self {
        Self { out, columns: &[], rows: 0 }
    }
}

impl Serialize for Cell<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Empty => serializer.serialize_none(),
            Self::Text(text) => text.serialize(serializer),
            Self::Id(id) => id.serialize(serializer),
            Self::Count(count) => count.serialize(serializer),
            Self::Number(number) | Self::Rate(number) => number.serialize(serializer),
            Self::Flag(flag) => flag.serialize(serializer),
            Self::Time(time) => time.serialize(serializer),
        }
    }
}

impl<W: Write> Sheet for Json<W> {
    fn start(&mut self, _: &str, columns: &'static [(&'static str, u8)]) -> io::Result<()> {
        self.columns = columns;
        self.out.write_all(b"{\"items\":[")
    }

    fn row(&mut self, cells: &[Cell]) -> io::Result<()> {
        self.out.write_all(if self.rows == 0 { b"\n" } else { b",\n" })?;
        self.rows += 1;
        let fields = self.columns.iter().map(|(name, _)| name).zip(cells);
        Ok(serde_json::Serializer::new(&mut self.out).collect_map(fields)?)
    }

    fn finish(mut self: Box<Self>) -> io::Result<()> {
        writeln!(self.out, "\n],\"total\":{}}}", self.rows)
    }
}
