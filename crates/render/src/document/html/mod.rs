//! One file that needs nothing else. maud escapes all text, and the page's policy allows no script and no request.

mod project;
mod run;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use maud::{DOCTYPE, Markup, PreEscaped, html};
use suitewatch_analysis::lists::{List, TestRef};

pub use project::project;
pub use run::run;

use super::figures::Figure;
use super::{Diagnosis, Heading, Tone, left_out};

const POLICY: &str = "default-src 'none'; img-src data:; font-src data:; style-src 'unsafe-inline'";
/// The window's own colours, so that the two cannot drift apart.
const TOKENS: &str = include_str!("../../../../../ui/src/styles/tokens.css");

impl maud::Render for Tone {
    fn render_to(&self, page: &mut String) {
        page.push_str(&format!("{self:?}").to_lowercase());
    }
}

fn page(heading: &Heading, when: &str, headline: &str, facts: &[String], body: Markup) -> String {
    let font = STANDARD.encode(include_bytes!("../../../assets/inter.woff2"));
    let font = format!(
        r#"@font-face {{ font-family: "Inter Variable"; font-weight: 100 900; src: url(data:font/woff2;base64,{font}); }}"#
    );
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (heading.project) ": " (when) }
                style { (PreEscaped(font)) (PreEscaped(TOKENS)) (PreEscaped(include_str!("report.css"))) }
            }
            body {
                main {
                    header {
                        p.kicker { strong { (heading.project) } span { (when) } }
                        h1 { (headline) }
                        p.facts { @for fact in facts.iter().chain(&heading.filters) { span { (fact) } } }
                    }
                    (body)
                    footer { "Made with Suitewatch. Figures as of " (heading.time(heading.calendar.now))
                        (heading.calendar.local(heading.calendar.now).format(" UTC%:z")) "." }
                }
            }
        }
    };
    page.into_string()
}

fn figures(figures: &[Figure]) -> Markup {
    html! {
        dl.figures {
            @for figure in figures {
                div {
                    dt { (figure.label) }
                    dd { (figure.value) }
                    @if let Some((change, tone)) = &figure.change { dd.change data-tone=(tone) { (change) } }
                }
            }
        }
    }
}

/// Nothing, for an empty list.
fn section<T>(title: &str, list: &List<T>, body: Markup) -> Markup {
    html! {
        @if list.total > 0 {
            section { h2 { (title) " " span.muted { (list.total) } } (body) (more(list)) }
        }
    }
}

fn more<T>(list: &List<T>) -> Markup {
    html! { @if let Some(more) = left_out(list) { p.muted.more { (more) } } }
}

fn chip((label, tone): (&str, Tone)) -> Markup {
    html! { span.chip data-tone=(tone) { (label) } }
}

fn test_name(test: &TestRef) -> Markup {
    html! {
        div.name {
            bdi { (test.title) }
            @if let Some(variant) = &test.variant { " " (chip((variant, Tone::Grey))) }
            @if test.quarantined { " " (chip(("Quarantined", Tone::Purple))) }
            @if !test.parents.is_empty() { p.muted.small { (test.parents.join(" › ")) } }
        }
    }
}

fn test_list<'a>(tests: impl Iterator<Item = &'a TestRef>) -> Markup {
    html! { ul.tests { @for test in tests { li { (test_name(test)) } } } }
}

/// Charts hold no text from a report.
fn chart(title: &str, note: &str, svg: &str) -> Markup {
    html! {
        figure.card {
            figcaption { strong { (title) } " " span.muted.small { (note) } }
            div role="img" aria-label=(title) { (PreEscaped(svg)) }
        }
    }
}

fn diagnosis(diagnosis: &Diagnosis) -> Markup {
    let excerpt = diagnosis.excerpt();
    html! {
        div.diagnosis {
            @if !excerpt.is_empty() { pre { (excerpt) } }
            @if let Some(shot) = &diagnosis.screenshot {
                img alt="A screenshot of the failure" src={ "data:" (shot.content_type) ";base64," (STANDARD.encode(&shot.bytes)) };
            }
        }
    }
}
