use maud::{Markup, html};
use suitewatch_analysis::plural;

use super::{chart, chip, diagnosis, figures, more, page, section, test_list};
use crate::document::{FailureEntry, RunDocument, defect_look, label_look};

pub fn run(document: &RunDocument) -> String {
    let (run, heading) = (&document.page, &document.heading);
    let body = html! {
        (figures(&document.figures()))
        @for problem in &run.problems { p.notice data-tone="red" { (problem) } }
        @if document.groups.total > 0 {
            section {
                h2 { "Failures" }
                @for group in &document.groups.items { (failures(group)) }
                (more(&document.groups))
            }
        }
        (section("Passed on retry", &document.retried, test_list(document.retried.items.iter().map(|row| &row.test))))
        (section("Fixed", &run.fixed, test_list(run.fixed.items.iter())))
        section { (chart("Success trend", "Pass rate of the runs up to this one", &document.success_chart)) }
    };
    page(heading, &format!("Run of {}", heading.time(run.row.run.started_at)), &run.headline, &document.facts(), body)
}

fn failures(group: &FailureEntry) -> Markup {
    html! {
        article.card {
            div.top {
                (chip(label_look(group.label)))
                h3 { (group.error.as_ref().map_or(plural(group.results.total, "test"), |error| error.title.clone())) }
                @if let Some(error) = &group.error { (chip(defect_look(error.defect))) }
            }
            (test_list(group.results.items.iter().map(|row| &row.test)))
            (more(&group.results))
            (diagnosis(&group.example))
        }
    }
}
