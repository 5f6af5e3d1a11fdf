//! Puts the lines of a TAP stream together into a tree of test points.

use std::ops::Range;

use super::line::{self, Line, Point};
use super::yaml::indent_of;
use crate::text::{cut_off, lines};
use crate::{ReadError, Result};

const MAX_DEPTH: usize = 256;

#[derive(Default)]
pub struct Document<'a> {
    pub nodes: Vec<Node<'a>>,
    /// The lines of YAML blocks and the comments, which nodes point into.
    pub notes: Vec<&'a str>,
    /// Summed over the top-level plans, since streams are often concatenated.
    pub planned: Option<usize>,
    pub bail_out: Option<&'a str>,
}

pub struct Node<'a> {
    pub point: Point<'a>,
    pub parent: Option<usize>,
    pub is_top_level: bool,
    /// Its place among the points of its level, from 1.
    pub number: usize,
    pub yaml: Range<usize>,
    pub comments_before: Range<usize>,
    pub comments_after: Range<usize>,
}

/// The points at one indentation that have no parent yet.
struct Level {
    indent: usize,
    nodes: Vec<usize>,
}

pub fn parse(text: &str) -> Result<Document<'_>> {
    let mut document = Document::default();
    let mut levels: Vec<Level> = Vec::new();
    let mut comments_start = 0;
    // Whether the latest point can still take a YAML block or comments.
    let mut is_after_point = false;
    let mut lines = lines(text).enumerate().peekable();
    while let Some((index, whole_line)) = lines.next() {
        let indent = indent_of(whole_line);
        let notes = &mut document.notes;
        match (line::parse(whole_line.trim_ascii()), document.nodes.last_mut().filter(|_| is_after_point)) {
            (Line::Point(point), _) => {
                let comments_before = comments_start..notes.len();
                (comments_start, is_after_point) = (notes.len(), true);
                document.add(point, indent, comments_before, &mut levels);
                if levels.len() > MAX_DEPTH {
                    let cause = format!("nested deeper than the limit of {MAX_DEPTH} levels");
                    return Err(ReadError::Invalid(format!("line {}: {cause}", index + 1)));
                }
            }
            (Line::YamlStart, Some(node)) => {
                let start = notes.len();
                // A block that lacks its `...` ends where the indentation does.
                let is_inside = |line: &str| indent_of(line) >= indent || line.trim_ascii().is_empty();
                let is_end = |line: &str| indent_of(line) == indent && line.trim_ascii() == "...";
                let is_next_point =
                    |line: &str| indent == 0 && matches!(line::parse(line), Line::Point(_) | Line::Plan(_));
                while let Some((_, line)) = lines.next_if(|(_, it)| is_inside(it) && !is_end(it) && !is_next_point(it))
                {
                    notes.push(line);
                }
                if lines.peek().is_none() && indent > 0 {
                    return Err(cut_off(text, "inside a YAML block"));
                }
                node.yaml = start..notes.len();
                (comments_start, is_after_point) = (notes.len(), false);
            }
            (Line::Comment(comment), _) if comment.starts_with("Subtest") => is_after_point = false,
            (Line::Comment(comment), node) => {
                notes.push(comment);
                if let Some(node) = node {
                    node.comments_after.end = notes.len();
                }
            }
            // Mocha prints the error as plain indented lines.
            (Line::Other, Some(node)) if indent > 0 && !node.point.is_ok && whole_line.trim_ascii() != "}" => {
                notes.push(whole_line);
                node.comments_after.end = notes.len();
            }
            (Line::Plan(count), _) => {
                is_after_point = false;
                if indent == 0 {
                    document.planned = Some(document.planned.unwrap_or(0).saturating_add(count));
                }
            }
            (Line::BailOut(reason), _) => {
                document.bail_out = Some(reason);
                break;
            }
            _ => {}
        }
    }
    Ok(document)
}

impl<'a> Document<'a> {
    fn add(&mut self, point: Point<'a>, indent: usize, comments_before: Range<usize>, levels: &mut Vec<Level>) {
        let index = self.nodes.len();
        while let Some(inner) = levels.pop_if(|level| level.indent > indent) {
            for child in inner.nodes {
                self.nodes[child].parent.get_or_insert(index);
            }
        }
        if levels.last().is_none_or(|level| level.indent < indent) {
            levels.push(Level { indent, nodes: Vec::new() });
        }
        let (level, outer) = levels.split_last_mut().expect("a level was just made");
        let parent = outer.last().and_then(|outer| outer.nodes.last().copied());
        let parent = parent.filter(|parent| self.nodes[*parent].point.opens_braces);
        level.nodes.push(index);
        let nothing = comments_before.end..comments_before.end;
        let (number, is_top_level, yaml) = (level.nodes.len(), indent == 0, nothing.clone());
        self.nodes.push(Node { point, parent, is_top_level, number, yaml, comments_before, comments_after: nothing });
    }
}
