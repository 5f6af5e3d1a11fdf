//! Tables as CSV, XLSX and JSON. Rows pass through one at a time, so a table can be of any length.

mod csv;
mod json;
mod xlsx;

use std::io;

use suitewatch_model::{Id, Time};

pub use csv::Csv;
pub use json::Json;
pub use xlsx::Xlsx;

pub trait Sheet {
    /// Columns are named as in the API, such as `passRate`, and each has its width in characters.
    fn start(&mut self, name: &'static str, columns: &'static [(&'static str, u8)]) -> io::Result<()>;
    fn row(&mut self, cells: &[Cell]) -> io::Result<()>;
    fn finish(self: Box<Self>) -> io::Result<()>;
}

#[derive(Clone, Copy, Debug)]
pub enum Cell<'a> {
    Empty,
    Text(&'a str),
    Id(Id),
    Count(u64),
    Number(f64),
    /// From 0 to 1.
    Rate(f64),
    Flag(bool),
    Time(Time),
}

impl<'a> Cell<'a> {
    pub fn text(text: &'a Option<String>) -> Self {
        text.as_deref().map_or(Self::Empty, Self::Text)
    }

    pub fn number(number: Option<f64>) -> Self {
        number.map_or(Self::Empty, Self::Number)
    }

    pub fn rate(rate: Option<f64>) -> Self {
        rate.map_or(Self::Empty, Self::Rate)
    }
}
