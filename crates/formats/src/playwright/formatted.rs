//! Takes apart an error as Playwright prints it: the message, a code frame, then the stack. Its JSON and its JUnit
//! both carry this text, so reading it in one place makes their failures alike.

use suitewatch_model::Failure;

use crate::javascript::{is_frame_line, thrown_at};
use crate::text::{clean, trim_lines};

/// The errors in the text, of which there are several after soft assertions.
pub fn failures(text: &str) -> Vec<Failure> {
    let text = clean(text);
    let mut failures = Vec::new();
    let mut failure = Failure::default();
    let mut lines = text.lines().peekable();
    while let Some(line) = lines.next() {
        let is_stack = is_stack_line(line);
        // A frame from another file is headed by that file's name.
        let heads_frame = line.starts_with("   at ") && failure.code_frame.is_empty();
        if heads_frame && lines.peek().is_some_and(|next| next.is_empty()) {
            continue;
        }
        let part = match line {
            _ if is_stack => &mut failure.stack,
            _ if is_frame_line(line) => &mut failure.code_frame,
            "" if !failure.code_frame.is_empty() || !failure.stack.is_empty() => continue,
            _ if !failure.stack.is_empty() && line.starts_with([' ', '[']) => &mut failure.stack,
            _ => {
                if !failure.stack.is_empty() {
                    failures.push(complete(std::mem::take(&mut failure)));
                }
                &mut failure.message
            }
        };
        part.extend([line, "\n"]);
    }
    if failure != Failure::default() {
        failures.push(complete(failure));
    }
    failures
}

/// Puts an error's fields together as Playwright prints them, and reads that.
pub fn from_parts(message: &str, snippet: &str, stack: &str) -> Vec<Failure> {
    let frames = stack.find("\n    at ").map_or("", |start| &stack[start..]);
    failures(&format!("{message}\n{snippet}{frames}"))
}

fn complete(mut failure: Failure) -> Failure {
    failure.message = trim_lines(&failure.message).to_owned();
    failure.location = thrown_at(&failure.stack);
    failure
}

fn is_stack_line(line: &str) -> bool {
    line.starts_with("    at ")
}
