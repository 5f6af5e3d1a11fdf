use std::fmt::Write as _;
use std::io::{self, Write};

use chrono::SecondsFormat;
use suitewatch_model::Time;

use super::{Cell, Sheet};

/// Without it, spreadsheets guess the encoding from the system's language.
const BYTE_ORDER_MARK: &str = "\u{feff}";

pub struct Csv<W: Write> {
    writer: ::csv::Writer<W>,
    field: String,
    /// A run's rows share one time, which is slow to format.
    last_time: Option<(Time, String)>,
}

impl<W: Write> Csv<W> {
    pub fn new(mut out: W) -> io::Result<Self> {
        out.write_all(BYTE_ORDER_MARK.as_bytes())?;
        // Some spreadsheets also split unquoted text at a semicolon or a tab, where a formula could then start.
        let writer = ::csv::WriterBuilder::new().quote_style(::csv::QuoteStyle::NonNumeric).from_writer(out);
        Ok(Self { writer, field: String::new(), last_time: None })
    }

    fn cell(&mut self, cell: &Cell) -> io::Result<()> {
        let field = &mut self.field;
        field.clear();
        let formatted = match *cell {
            Cell::Empty => Ok(()),
            Cell::Text(text) if starts_like_a_formula(text) => write!(field, "'{text}"),
            Cell::Text(text) => return Ok(self.writer.write_field(text)?),
            Cell::Id(id) => write!(field, "{id}"),
            Cell::Count(count) => write!(field, "{count}"),
            Cell::Number(number) | Cell::Rate(number) => write!(field, "{number}"),
            Cell::Flag(flag) => write!(field, "{flag}"),
            Cell::Time(time) => {
                self.last_time.take_if(|(last, _)| *last != time);
                let format = || (time, time.to_rfc3339_opts(SecondsFormat::Millis, true));
                field.write_str(&self.last_time.get_or_insert_with(format).1)
            }
        };
        formatted.map_err(io::Error::other)?;
        Ok(self.writer.write_field(field)?)
    }
}

fn starts_like_a_formula(text: &str) -> bool {
    text.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠'])
}

impl<W: Write> Sheet for Csv<W> {
    fn start(&mut self, _: &str, columns: &[(&str, u8)]) -> io::Result<()> {
        Ok(self.writer.write_record(columns.iter().map(|(name, _)| name))?)
    }

    fn row(&mut self, cells: &[Cell]) -> io::Result<()> {
        cells.iter().try_for_each(|cell| self.cell(cell))?;
        Ok(self.writer.write_record(None::<&[u8]>)?)
    }

    fn finish(mut self: Box<Self>) -> io::Result<()> {
        self.writer.flush()
    }
}
