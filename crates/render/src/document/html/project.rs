use maud::{Markup, html};
use suitewatch_analysis::lists::{List, Mark, TestRow};
use suitewatch_analysis::{percent, plural};
use suitewatch_model::Status;

use super::{chart, chip, diagnosis, figures, more, page, section, test_list, test_name};
use crate::document::{ErrorEntry, ProjectDocument, Tone, defect_look};

pub fn project(document: &ProjectDocument) -> String {
    let ai_figures = document.ai_figures();
    let body = html! {
        (figures(&document.figures()))
        p.muted.small.caveat { (document.caveat()) }
        @for warning in document.warnings() { p.notice data-tone="yellow" { (warning) } }
        @if document.summary.total_runs > 0 {
            div.columns {
                (chart("Success trend", "Pass rate of each recent run", &document.success_chart))
                (chart("Daily trend", "Pass rate by day", &document.daily_chart))
            }
        }
        @if document.before.is_some() { (changes(document)) }
        (tests("Broken tests", &document.broken, "Pass rate", |row| row.pass_rate))
        (tests("Flaky tests", &document.flaky, "Flake rate", |row| row.flake_rate))
        (section("Errors", &document.errors, html! { @for entry in &document.errors.items { (error(document, entry)) } }))
        (section("In quarantine", &document.quarantine, quarantine(document)))
        @if !ai_figures.is_empty() { section { h2 { "AI tooling" } (figures(&ai_figures)) } }
    };
    page(&document.heading, &document.period(), &document.headline(), &[], body)
}

fn changes(document: &ProjectDocument) -> Markup {
    html! {
        section {
            h2 { "What changed" }
            @if document.changes().next().is_none() { p.muted { "No test broke, turned flaky or recovered." } }
            div.columns {
                @for (title, tone, tests) in document.changes() {
                    div.card {
                        h3 { (chip((title, tone))) " " span.muted { (tests.total) } }
                        (test_list(tests.items.iter()))
                        (more(tests))
                    }
                }
            }
        }
    }
}

fn tests(title: &str, list: &List<TestRow>, rate_name: &str, rate: fn(&TestRow) -> Option<f64>) -> Markup {
    let table = html! {
        table {
            thead { tr { th { "Test" } th.evidence { "Evidence" } th.recent { "Recent results" } th.number { (rate_name) } } }
            tbody {
                @for row in &list.items {
                    tr {
                        td { (test_name(&row.test)) }
                        td.muted { (row.evidence) }
                        td { (strip(&row.recent)) }
                        td.number { (rate(row).map_or("–".to_owned(), percent)) }
                    }
                }
            }
        }
    };
    section(title, list, table)
}

/// A mark's height says what its colour does, for print and for those who see no colour.
fn strip(marks: &[Mark]) -> Markup {
    let failed = marks.iter().filter(|mark| mark.status == Status::Failed).count();
    html! {
        span.strip role="img" aria-label={ (failed) " of the last " (plural(marks.len(), "result")) " failed" } {
            @for mark in marks {
                i data-tone=(match mark.status {
                    Status::Failed if mark.outage => Tone::Blue,
                    Status::Failed => Tone::Red,
                    Status::Passed if mark.passed_on_retry => Tone::Yellow,
                    Status::Passed => Tone::Green,
                    _ => Tone::Grey,
                }) {}
            }
        }
    }
}

fn error(document: &ProjectDocument, entry: &ErrorEntry) -> Markup {
    let row = &entry.row;
    html! {
        article.card {
            div.top { h3 { (row.error.title) } (chip(defect_look(row.error.defect))) }
            p.muted.small {
                (document.frequency(entry)) ". Last on " (document.heading.day(row.last_seen)) ", in " bdi { (row.last_test.name) }
            }
            (diagnosis(&entry.latest))
        }
    }
}

fn quarantine(document: &ProjectDocument) -> Markup {
    html! {
        table {
            thead { tr { th { "Test" } th { "Reason" } th.recent { "Since" } } }
            tbody {
                @for row in &document.quarantine.items {
                    tr {
                        td { bdi { (row.name) } @if row.expired { " " (chip(("Expired", Tone::Red))) } }
                        td.muted { (row.entry.reason) }
                        td { (document.heading.day(row.entry.since)) }
                    }
                }
            }
        }
    }
}
