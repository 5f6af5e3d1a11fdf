//! JaCoCo XML. Its paths start at the package, since it does not name the source folder.

use suitewatch_model::Coverage;

use super::{Tally, line};
use crate::Result;
use crate::xml::{Element, Xml, opening};

pub fn recognises(head: &str) -> bool {
    opening(head, "report").is_some_and(|(root, first)| {
        let holds_coverage = first.is_some_and(|first| matches!(first.name, "sessioninfo" | "package" | "group"));
        head.contains("//JACOCO//") || root.has("name") && holds_coverage
    })
}

pub fn read(text: &str) -> Result<Coverage> {
    let (mut xml, mut tally) = (Xml::new(text), Tally::default());
    while let Some(root) = xml.root()? {
        walk(&mut xml, &root, &mut tally)?;
    }
    Ok(tally.into_coverage())
}

fn walk(xml: &mut Xml, parent: &Element, tally: &mut Tally) -> Result<()> {
    while let Some(child) = xml.child(parent)? {
        match child.name {
            "group" | "package" => walk(xml, &child, tally)?,
            "sourcefile" => {
                let mut lines = Vec::new();
                while let Some(entry) = xml.child(&child)? {
                    let [number, covered_instructions] = entry.values(["nr", "ci"]);
                    lines.extend(line(&number, &covered_instructions));
                }
                let path = format!("{}/{}", parent.value("name"), child.value("name"));
                tally.add(path.trim_start_matches('/'), lines);
            }
            _ => {}
        }
    }
    Ok(())
}
