//! Charts and exported documents. A chart is drawn once, as SVG, for the window and for exports. It holds no text from
//! a report, so it is safe to put into a page as it is.

mod chart;
pub mod ctrf;
pub mod document;
pub mod picture;
pub mod sheet;

pub use chart::{Canvas, Chart, Plot, Point, Theme, chart};

/// An enum's word as the JSON spells it, with spaces between its parts.
pub fn word(value: &impl serde::Serialize) -> String {
    words(serde_json::to_value(value).unwrap_or_default().as_str().unwrap_or_default())
}

fn words(camel_case: &str) -> String {
    camel_case.chars().flat_map(|c| c.is_uppercase().then_some(' ').into_iter().chain(c.to_lowercase())).collect()
}

fn capitalised(text: &str) -> String {
    text.chars().take(1).flat_map(char::to_uppercase).chain(text.chars().skip(1)).collect()
}
