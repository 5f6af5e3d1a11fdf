//! The tests take their commands from the manual, so that it cannot go stale.

pub const REPOSITORY: &str = env!("CARGO_MANIFEST_DIR");

/// The code blocks in one language under a heading.
pub fn code_blocks(page: &str, heading: &str, language: &str) -> Vec<String> {
    let page = std::fs::read_to_string(format!("{REPOSITORY}/docs/{page}")).unwrap();
    let section = page.split("\n##").find(|section| section.lines().next().unwrap().ends_with(heading)).unwrap();
    let fence = format!("```{language}\n");
    section.split(&fence).skip(1).map(|rest| rest.split_once("```").unwrap().0.to_owned()).collect()
}
