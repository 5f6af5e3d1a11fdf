use std::io::{self, Write};
use std::path::Path;

use chrono::NaiveDate;
use rust_xlsxwriter::{Format, FormatBorder, Workbook, Worksheet, XlsxError};

use super::{Cell, Sheet};
use crate::{capitalised, words};

/// Excel's limits. A longer table goes on in another sheet.
const MOST_ROWS: u32 = 1_048_576;
const MOST_UTF16_UNITS: usize = 32_767;

pub struct Xlsx<W> {
    out: W,
    workbook: Workbook,
    table: (&'static str, &'static [(&'static str, u8)]),
    /// Which of its sheets the table has reached, and the last row written there.
    part: u32,
    row: u32,
    rate: Format,
    time: Format,
}

impl<W> Xlsx<W> {
    /// Rows wait in files in `scratch`, not in memory.
    pub fn new(out: W, scratch: &Path) -> io::Result<Self> {
        let mut workbook = Workbook::new();
        workbook.set_tempdir(scratch).map_err(io::Error::other)?;
        let (rate, time) = (Format::new().set_num_format("0.0%"), Format::new().set_num_format("yyyy-mm-dd hh:mm:ss"));
        Ok(Self { out, workbook, table: ("", &[]), part: 0, row: 0, rate, time })
    }

    fn next_sheet(&mut self) -> Result<(), XlsxError> {
        let (name, columns) = self.table;
        (self.part, self.row) = (self.part + 1, 0);
        let sheet = self.workbook.add_worksheet_with_constant_memory()?;
        sheet.set_name(capitalised(name) + &if self.part > 1 { format!(" {}", self.part) } else { String::new() })?;
        let heading = Format::new().set_bold().set_background_color(0xf4f5f7).set_border_bottom(FormatBorder::Thin);
        for (column, (name, width)) in (0..).zip(columns) {
            let title = capitalised(&words(name)).replace(" ms", " (ms)");
            sheet.set_column_width(column, (*width).max(title.len() as u8 + 4))?;
            sheet.write_string_with_format(0, column, title, &heading)?;
        }
        sheet.set_freeze_panes(1, 0).map(drop)
    }

    fn end_sheet(&mut self) -> Result<(), XlsxError> {
        let last_column = self.table.1.len().saturating_sub(1) as u16;
        let sheet = self.workbook.worksheets_mut().last_mut();
        sheet.map_or(Ok(()), |sheet| sheet.autofilter(0, 0, self.row, last_column).map(drop))
    }

    fn add_row(&mut self, cells: &[Cell]) -> Result<(), XlsxError> {
        if self.row + 1 == MOST_ROWS {
            self.end_sheet()?;
            self.next_sheet()?;
        }
        self.row += 1;
        let row = self.row;
        let sheet: &mut Worksheet = self.workbook.worksheets_mut().last_mut().expect("a table was started");
        for (column, cell) in (0..).zip(cells) {
            // A string cell is never read as a formula.
            match *cell {
                Cell::Empty => continue,
                Cell::Text(text) => sheet.write_string(row, column, within_limit(text)),
                Cell::Id(id) => sheet.write_string(row, column, id.to_string()),
                Cell::Count(count) => sheet.write_number(row, column, count as f64),
                Cell::Number(number) => sheet.write_number(row, column, number),
                Cell::Rate(rate) => sheet.write_number_with_format(row, column, rate, &self.rate),
                Cell::Flag(flag) => sheet.write_boolean(row, column, flag),
                Cell::Time(time) => sheet.write_number_with_format(row, column, serial(time), &self.time),
            }?;
        }
        Ok(())
    }
}

fn within_limit(text: &str) -> &str {
    let mut units = 0;
    let mut letters = text.char_indices();
    let too_far = letters.find(|(_, letter)| {
        units += letter.len_utf16();
        units > MOST_UTF16_UNITS
    });
    too_far.map_or(text, |(end, _)| &text[..end])
}

/// Days since the spreadsheets' epoch, in UTC.
fn serial(time: suitewatch_model::Time) -> f64 {
    const EPOCH: NaiveDate = NaiveDate::from_ymd_opt(1899, 12, 30).unwrap();
    (time.naive_utc() - EPOCH.and_time(chrono::NaiveTime::MIN)).num_milliseconds() as f64 / 86_400_000.0
}

impl<W: Write + Send> Sheet for Xlsx<W> {
    fn start(&mut self, name: &'static str, columns: &'static [(&'static str, u8)]) -> io::Result<()> {
        self.end_sheet().map_err(io::Error::other)?;
        (self.table, self.part) = ((name, columns), 0);
        self.next_sheet().map_err(io::Error::other)
    }

    fn row(&mut self, cells: &[Cell]) -> io::Result<()> {
        self.add_row(cells).map_err(io::Error::other)
    }

    fn finish(mut self: Box<Self>) -> io::Result<()> {
        self.end_sheet().and_then(|()| self.workbook.save_to_writer(&mut self.out)).map_err(io::Error::other)
    }
}
