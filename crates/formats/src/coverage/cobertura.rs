//! Cobertura XML, which coverage.py, Istanbul, Coverlet and gcovr write too.

use suitewatch_model::Coverage;

use super::{Line, Tally, line};
use crate::Result;
use crate::text::is_absolute_path;
use crate::xml::{Element, Xml, opening};

/// Clover's root has the same name.
pub fn recognises(head: &str) -> bool {
    opening(head, "coverage").is_some_and(|(root, first)| {
        root.has("line-rate") || first.is_some_and(|first| matches!(first.name, "sources" | "packages"))
    })
}

pub fn read(text: &str) -> Result<Coverage> {
    let mut reader = Reader { xml: Xml::new(text), sources: Vec::new(), tally: Tally::default() };
    while let Some(root) = reader.xml.root()? {
        reader.sources.clear();
        reader.walk(&root)?;
    }
    Ok(reader.tally.into_coverage())
}

struct Reader<'a> {
    xml: Xml<'a>,
    /// The folders that file names are relative to.
    sources: Vec<String>,
    tally: Tally,
}

impl Reader<'_> {
    fn walk(&mut self, element: &Element) -> Result<()> {
        while let Some(child) = self.xml.child(element)? {
            match child.name {
                "source" => self.sources.push(self.xml.text(&child)?.trim().to_owned()),
                "class" => {
                    let lines = self.lines(&child)?;
                    self.tally.add(&self.path(&child.value("filename")), lines);
                }
                _ => self.walk(&child)?,
            }
        }
        Ok(())
    }

    /// A class's own list holds every line, and its methods only repeat them.
    fn lines(&mut self, class: &Element) -> Result<Vec<Line>> {
        let mut lines = Vec::new();
        while let Some(list) = self.xml.child(class)? {
            while list.name == "lines"
                && let Some(entry) = self.xml.child(&list)?
            {
                let [number, hits] = entry.values(["number", "hits"]);
                lines.extend(line(&number, &hits));
            }
        }
        Ok(lines)
    }

    /// With several sources, the report does not say which one holds a file.
    fn path(&self, file: &str) -> String {
        match self.sources.as_slice() {
            [source] if !source.is_empty() && !is_absolute_path(file) => {
                format!("{}/{file}", source.trim_end_matches(['/', '\\']))
            }
            _ => file.to_owned(),
        }
    }
}
